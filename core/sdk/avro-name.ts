export type NameAdjustment = 'none' | 'avro' | 'avro_unicode';

/** Debezium's ways to make a name valid for Avro. Under avro_unicode an underscore is the escape, so it is escaped too. */
export function adjustName(name: string, mode: NameAdjustment, kind: 'schema' | 'field'): string {
  if (mode === 'none') return name;
  const letter = mode === 'avro' ? /[A-Za-z_]/ : /[A-Za-z]/;
  const adjusted = name.split('').map((unit, at) => {
    const isDigit = /\d/.test(unit);
    if (letter.test(unit) || (at > 0 && (isDigit || (unit === '.' && kind === 'schema')))) return unit;
    if (mode === 'avro') return isDigit ? `_${unit}` : '_';
    const hex = unit.charCodeAt(0).toString(16);
    return `_u${hex.length <= 2 ? '00' : ''}${hex}`;
  });
  return adjusted.join('');
}
