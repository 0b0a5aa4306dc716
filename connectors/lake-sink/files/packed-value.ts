import { Decimal, setField, type Struct, toBase64, type Value } from '../../../core/sdk/index.js';

/** What JSON would alter is a list that starts with a tag, and so is a list itself. */
type Packed =
  | null
  | boolean
  | number
  | string
  | { [field: string]: Packed }
  | ['number' | 'bigint' | 'bytes', string]
  | ['decimal', string, number]
  | ['list', Packed[]]
  | ['map', [Packed, Packed][]];

/** One line of text from which `unpackRows` gives back exactly these values. Only this process ever reads it. */
export function packRows(rows: Value[]): string {
  return JSON.stringify(rows.map(pack));
}

export function unpackRows(line: string): Value[] {
  return (JSON.parse(line) as Packed[]).map(unpack);
}

function pack(value: Value): Packed {
  if (typeof value === 'bigint') return ['bigint', String(value)];
  if (typeof value === 'number' && Object.is(value, -0)) return ['number', '-0'];
  if (typeof value === 'number' && !Number.isFinite(value)) return ['number', String(value)];
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return ['list', value.map(pack)];
  if (value instanceof Uint8Array) return ['bytes', toBase64(value)];
  if (value instanceof Decimal) return ['decimal', String(value.unscaled), value.scale];
  if (value instanceof Map) return ['map', [...value].map(([key, item]) => [pack(key), pack(item)])];
  const fields: Record<string, Packed> = {};
  for (const name in value) setField(fields, name, pack(value[name] ?? null));
  return fields;
}

function unpack(packed: Packed): Value {
  if (typeof packed !== 'object' || packed === null) return packed;
  if (!Array.isArray(packed)) {
    const struct: Struct = {};
    for (const name in packed) setField(struct, name, unpack(packed[name] ?? null));
    return struct;
  }
  switch (packed[0]) {
    case 'number':
      return Number(packed[1]);
    case 'bigint':
      return BigInt(packed[1]);
    case 'bytes':
      return Buffer.from(packed[1], 'base64');
    case 'decimal':
      return new Decimal(BigInt(packed[1]), packed[2]);
    case 'list':
      return packed[1].map(unpack);
    case 'map':
      return new Map(packed[1].map(([key, item]) => [unpack(key), unpack(item)]));
  }
}
