/** Iceberg's types, as its JSON. A primitive is its name, such as `long` or `decimal(9, 2)`. */
export type Type = string | StructType | ListType | MapType;

export type Column = { id: number; name: string; required: boolean; type: Type; doc?: string };
export type StructType = { type: 'struct'; fields: Column[] };
export type ListType = { type: 'list'; 'element-id': number; element: Type; 'element-required': boolean };
export type MapType = {
  type: 'map';
  'key-id': number;
  key: Type;
  'value-id': number;
  value: Type;
  'value-required': boolean;
};
export type TableSchema = StructType & { 'schema-id': number; 'identifier-field-ids'?: number[] };

export function decimalOf(type: string): { precision: number; scale: number } | undefined {
  const match = /^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(type);
  return match ? { precision: Number(match[1]), scale: Number(match[2]) } : undefined;
}

export function fixedLengthOf(type: string): number | undefined {
  const match = /^fixed\[\s*(\d+)\s*\]$/.exec(type);
  return match ? Number(match[1]) : undefined;
}

export const nameOfType = (type: Type): string => (typeof type === 'string' ? type : type.type);

/** A list's element and a map's key and value count as columns too. */
export function membersOf(type: Type): Column[] {
  if (typeof type === 'string') return [];
  if (type.type === 'struct') return type.fields;
  if (type.type === 'list')
    return [
      { id: type['element-id'], name: 'element', required: type['element-required'], type: type.element },
    ];
  return [
    { id: type['key-id'], name: 'key', required: true, type: type.key },
    { id: type['value-id'], name: 'value', required: type['value-required'], type: type.value },
  ];
}

export interface PlacedColumn extends Column {
  readonly path: readonly string[];
  /** Whether it is inside a list or a map. */
  readonly isRepeated: boolean;
}

/** Every column at every depth. */
export function columnsOf(type: Type, parent: readonly string[] = [], inRepeated = false): PlacedColumn[] {
  const isRepeated = inRepeated || nameOfType(type) !== 'struct';
  return membersOf(type).flatMap((column) => {
    const path = [...parent, column.name];
    return [{ ...column, path, isRepeated }, ...columnsOf(column.type, path, isRepeated)];
  });
}

export function highestId(type: Type): number {
  return columnsOf(type).reduce((highest, { id }) => Math.max(highest, id), 0);
}
