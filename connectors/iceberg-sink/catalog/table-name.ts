/** Names become folders and parts of URLs, and with dynamic routing they come from records. */
export function tableNameProblem(name: string): string | undefined {
  const isSound = (part: string): boolean =>
    part !== '' && Buffer.byteLength(part) <= 255 && !/[/\\:\p{Cc}\p{Surrogate}]/u.test(part);
  return name.length <= 1000 && name.split('.').every(isSound)
    ? undefined
    : 'is not a table name. Write namespace.table, with no empty or overlong part, slash, colon or control character.';
}

export function splitTableName(name: string): { namespace: string[]; table: string } {
  const namespace = name.split('.');
  return { table: namespace.pop() ?? '', namespace };
}
