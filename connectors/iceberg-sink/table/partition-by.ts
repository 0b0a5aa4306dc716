export interface PartitionTerm {
  readonly column: string;
  /** As a partition spec writes it, such as `day` or `bucket[16]`. */
  readonly transform: string;
}

/** Reads `region, day(at), bucket(id, 16)`. */
export function parsePartitionBy(text: string): readonly PartitionTerm[] {
  const terms = (text.match(/(?:[^,(]|\([^)]*\)?)+/g) ?? []).map((term) => term.trim());
  return terms.filter((term) => term !== '').map(parseTerm);
}

function parseTerm(term: string): PartitionTerm {
  if (!/[()]/.test(term)) return { column: term, transform: 'identity' };
  const [, unit, timeColumn] = /^(year|month|day|hour)s?\(\s*([^,]*[^,\s])\s*\)$/i.exec(term) ?? [];
  if (unit && timeColumn) return { column: timeColumn, transform: unit.toLowerCase() };
  const [, kind, column, size] =
    /^(bucket|truncate)\(\s*([^,]*[^,\s])\s*,\s*([1-9]\d{0,8})\s*\)$/i.exec(term) ?? [];
  if (kind && column) return { column, transform: `${kind.toLowerCase()}[${size}]` };
  throw new Error(
    `"${term}" is not a column, year(column), month(column), day(column), hour(column), bucket(column, count) or truncate(column, width).`,
  );
}
