const CONTROLS: Readonly<Record<string, string>> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** One field of COPY's text format, as the server writes it. */
export function unescapeField(field: string): string | null {
  return field === '\\N' ? null : field.replace(/\\([^])/g, (_, char: string) => CONTROLS[char] ?? char);
}

export function splitLine(line: string): (string | null)[] {
  const fields = line.split('\t');
  return line.includes('\\')
    ? fields.map((field) => (field.includes('\\') ? unescapeField(field) : field))
    : fields;
}
