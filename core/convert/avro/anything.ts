import { Decimal, isStruct, setField, type Struct, type Value } from '../../data/index.js';
import { entriesOf } from '../binary/structs.js';
import type { BinaryWriter } from '../binary/writer.js';
import type { Place } from '../place.js';
import { HALF_A_CHARACTER } from '../utf8.js';
import { CONFLUENT, type AvroType } from './types.js';

// A value with no schema travels as a record with one optional field for each kind of value.

const SCALARS = ['boolean', 'bytes', 'double', 'float', 'int', 'long', 'string'] as const;
const KINDS = [...SCALARS, 'array', 'map'] as const;

const optional = (name: string, type: Value): Value => ({ name, type: ['null', type], default: null });

export const ANYTHING: Struct = {
  type: 'record',
  name: 'Anything',
  namespace: CONFLUENT,
  fields: [
    ...SCALARS.map((kind) => optional(kind, kind)),
    optional('array', { type: 'array', items: 'Anything' }),
    optional('map', {
      type: 'array',
      items: {
        type: 'record',
        name: 'MapEntry',
        fields: ['key', 'value'].map((name) => ({ name, type: 'Anything' })),
      },
    }),
  ],
};

export function isAnything(type: AvroType): boolean {
  return (
    type.kind === 'record' &&
    type.name === `${CONFLUENT}.Anything` &&
    type.fields.map(({ name }) => name).join() === KINDS.join()
  );
}

export function writeAnything(out: BinaryWriter, value: Value, root: Place): void {
  const chosen = kindOf(value, root);
  for (const kind of KINDS) {
    out.zigzag(kind === chosen ? 1 : 0);
    if (kind === chosen) writeContent(out, value, kind, root);
  }
}

function kindOf(value: Value, root: Place): (typeof KINDS)[number] | undefined {
  if (value === null) return undefined;
  if (typeof value === 'boolean') return 'boolean';
  if (typeof value === 'string') return 'string';
  if (typeof value === 'number')
    return Number.isSafeInteger(value) && !Object.is(value, -0) ? 'long' : 'double';
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) === value) return 'long';
  if (typeof value === 'bigint' || value instanceof Decimal)
    return root.fail(
      'has no schema, and holds a number that no long or double can. Give it a schema, or use JsonConverter.',
    );
  if (value instanceof Uint8Array) return 'bytes';
  return Array.isArray(value) ? 'array' : 'map';
}

function writeContent(out: BinaryWriter, value: Value, kind: string, root: Place): void {
  if (typeof value === 'boolean') return out.byte(Number(value));
  if (typeof value === 'string') return void (out.sizedText(value, 2) || root.fail(HALF_A_CHARACTER));
  if (typeof value === 'number' && kind === 'double') return out.double(value);
  if (typeof value === 'number' || typeof value === 'bigint') return out.zigzag(value);
  if (value instanceof Uint8Array) return out.sizedBytes(value, 2);
  const rows = Array.isArray(value) ? value.map((item) => [item]) : [...entriesOf(value, root)];
  if (rows.length > 0) out.zigzag(rows.length);
  for (const row of rows) for (const part of row) writeAnything(out, part, root);
  out.byte(0);
}

/** The value that a decoded Anything stands for. */
export function unwrapAnything(record: Value): Value {
  const value = isStruct(record) ? (Object.values(record).find((field) => field !== null) ?? null) : null;
  if (Array.isArray(value)) return value.map(unwrapAnything);
  if (!(value instanceof Map)) return value;
  const map = new Map([...value].map(([key, item]) => [unwrapAnything(key), unwrapAnything(item)]));
  const object: Struct = {};
  for (const [key, item] of map) {
    if (typeof key !== 'string') return map;
    setField(object, key, item);
  }
  return object;
}
