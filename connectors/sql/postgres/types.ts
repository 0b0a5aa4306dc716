import { BadRecordError } from '../../../core/sdk/index.js';
import type { ColumnReader, LossReport, TypeMapping } from '../column.js';
import { arrayElements } from './array-text.js';
import { numericReader, readInteger } from './numeric-types.js';
import { dateReader, timeReader, timestampReader } from './time-types.js';

export const OID = {
  bool: 16,
  bytea: 17,
  int8: 20,
  int2: 21,
  int4: 23,
  oid: 26,
  float4: 700,
  float8: 701,
  money: 790,
  date: 1082,
  time: 1083,
  timestamp: 1114,
  timestamptz: 1184,
  bit: 1560,
  numeric: 1700,
} as const;

/** A type with its domains resolved. For an array, `oid` and `modifier` are the element's. */
export interface PostgresType {
  readonly oid: number;
  readonly modifier: number;
  readonly array: boolean;
}

export function columnReader(type: PostgresType, mapping: TypeMapping, lost: LossReport): ColumnReader {
  const scalar = scalarReader(type, mapping, lost);
  return type.array ? arrayReader(scalar) : scalar;
}

/** A type with no counterpart in Connect arrives as its text, which Postgres can read back. */
function scalarReader({ oid, modifier }: PostgresType, mapping: TypeMapping, lost: LossReport): ColumnReader {
  if (oid === OID.bit && modifier === 1) return { schema: { type: 'boolean' }, read: (text) => text === '1' };
  switch (oid) {
    case OID.bool:
      return { schema: { type: 'boolean' }, read: (text) => text === 't' };
    case OID.int2:
      return { schema: { type: 'int16' }, read: Number };
    case OID.int4:
      return { schema: { type: 'int32' }, read: Number };
    case OID.int8:
    case OID.oid:
      return { schema: { type: 'int64' }, read: readInteger };
    case OID.float4:
      return { schema: { type: 'float32' }, read: (text) => Math.fround(Number(text)) };
    case OID.float8:
      return { schema: { type: 'float64' }, read: Number };
    case OID.numeric:
      return numericReader(modifier, mapping, lost);
    case OID.money:
      return { ...numericReader(-1, mapping, lost), cast: 'numeric' };
    case OID.bytea:
      return { schema: { type: 'bytes' }, read: (text) => Buffer.from(text.slice(2), 'hex') };
    case OID.date:
      return dateReader;
    case OID.time:
      return timeReader(mapping, lost);
    case OID.timestamp:
    case OID.timestamptz:
      return timestampReader(oid === OID.timestamptz, mapping, lost);
    default:
      return { schema: { type: 'string' }, read: (text) => text };
  }
}

function arrayReader({ schema, cast, read }: ColumnReader): ColumnReader {
  return {
    schema: { type: 'array', items: { ...schema, optional: true } },
    cast: cast && `${cast}[]`,
    read: (text) => plainElements(text).map((element) => (element === null ? null : read(element))),
  };
}

function plainElements(text: string): (string | null)[] {
  if (text.startsWith('[') || text.startsWith('{{')) {
    throw new BadRecordError(
      'the array has several dimensions or does not start at 1. Cast the column to text in a query.',
    );
  }
  return arrayElements(text);
}
