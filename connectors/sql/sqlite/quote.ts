/** In backticks: SQLite takes a double-quoted name that matches no column for a string. */
export function quoteName(...parts: readonly string[]): string {
  return parts.map((part) => `\`${part.replaceAll('`', '``')}\``).join('.');
}

export function quoteText(text: string): string {
  return `'${text.replaceAll("'", "''").replaceAll('\0', "' || char(0) || '")}'`;
}
