import {
  Decimal,
  infinitySign,
  int64,
  isoType,
  logicalType,
  type PrimitiveSchema,
  type Schema,
  type TimeUnit,
} from '../../../core/sdk/index.js';
import type { MemoryMeter } from '../format.js';
import { DEFAULT_ROW_GROUP_BYTES, type FormatSettings } from '../formats/config.js';
import { ANY_JSON, ONLY_NULL } from '../schema/untyped.js';
import { CODECS } from './codecs.js';
import type { Column } from './column.js';
import { ParquetEncoder } from './encoder.js';
import { decimalType, JSON_TEXT, leafType, STRING, type LeafType } from './leaf-types.js';
import { FIELD_ID } from './shred.js';
import { boundBytes } from './statistics.js';
import { INFINITE_UNITS, time, timestamp } from './temporal-types.js';

const FIXED_LENGTH = 'headrace.lake.fixed.length';
const UUID_TEXT = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** An instant, in microseconds. */
export const TIMESTAMPTZ_SCHEMA: PrimitiveSchema = { type: 'int64', name: 'headrace.lake.Timestamptz' };
/** Its values are text, or 16 bytes. */
export const UUID_SCHEMA: PrimitiveSchema = { type: 'string', name: 'headrace.lake.Uuid' };

export function fixedSchema(length: number): PrimitiveSchema {
  return { type: 'bytes', parameters: { [FIXED_LENGTH]: String(length) } };
}

/** For each field, list item, map key and map value: Iceberg finds a column by its id, not by its name. */
export function withFieldId<S extends Schema>(schema: S, id: number): S {
  return { ...schema, parameters: { ...schema.parameters, [FIELD_ID]: String(id) } };
}

/** Writes Parquet with only the physical types that Iceberg's specification allows. */
export function icebergEncoder(
  schema: Schema,
  options: { readonly codec: FormatSettings['parquet.codec']; readonly rowGroupBytes?: number | undefined },
  memory: MemoryMeter,
): ParquetEncoder {
  const { codec, rowGroupBytes = DEFAULT_ROW_GROUP_BYTES } = options;
  return new ParquetEncoder(
    schema,
    { codec: CODECS[codec], dictionaries: true, rowGroupBytes, leafType: icebergType },
    memory,
  );
}

export interface ColumnMetrics {
  readonly fieldId: number;
  readonly bytes: number;
  /** Nulls and NaN included. */
  readonly values: number;
  readonly nulls: number;
  /** Only for floats and doubles. */
  readonly nans: number | undefined;
  /** In Iceberg's single-value form. There are none inside a list or a map. */
  readonly lower: Uint8Array | undefined;
  readonly upper: Uint8Array | undefined;
}

/** What a manifest says of a file. It is complete once the encoder has finished. */
export function icebergMetrics(encoder: ParquetEncoder): {
  splitOffsets: number[];
  columns: ColumnMetrics[];
} {
  return {
    splitOffsets: encoder.rowGroups.map((group) => Number(group.file_offset)),
    columns: encoder.columns.flatMap((column) => {
      const { field_id: fieldId, type } = column.element;
      const { slots, nulls, bytes, range } = column.totals;
      const nans = type === 'FLOAT' || type === 'DOUBLE' ? range.nans : undefined;
      const [lower, upper] = [singleValue(column, false), singleValue(column, true)];
      return fieldId === undefined ? [] : [{ fieldId, bytes, values: slots, nulls, nans, lower, upper }];
    }),
  };
}

function singleValue({ element, place, totals }: Column, isMax: boolean): Uint8Array | undefined {
  if (place.repetition > 0) return undefined;
  const bound = isMax ? totals.range.max : totals.range.min;
  const isDecimal = element.converted_type === 'DECIMAL' && typeof bound === 'bigint';
  return isDecimal ? new Decimal(bound, 0).toBytes() : boundBytes(bound, element, isMax);
}

function icebergType(schema: PrimitiveSchema): LeafType {
  if (schema.name === ANY_JSON.name || schema.name === ONLY_NULL.name)
    return { ...JSON_TEXT, element: STRING };
  if (schema.name === TIMESTAMPTZ_SCHEMA.name) return timestamp('micros', true);
  if (schema.name === UUID_SCHEMA.name) return UUID;
  const length = schema.parameters?.[FIXED_LENGTH];
  if (length !== undefined) return fixed(Number(length));
  if (isoType(schema)?.kind === 'time') return { ...leafType(schema), element: time('micros').element };
  if (schema.type === 'int8' || schema.type === 'int16')
    return { ...leafType(schema), element: { type: 'INT32' } };
  const logical = logicalType(schema);
  switch (logical?.kind) {
    case 'decimal':
      return decimalType(logical, decimalWidth);
    case 'time':
      return fromUnit(logical.unit, time('micros'));
    case 'timestamp':
      return fromUnit(logical.unit, timestamp('micros', schema.name?.startsWith('io.debezium.') !== true));
    default:
      return leafType(schema);
  }
}

function decimalWidth(precision: number): number {
  if (precision <= 18) return precision <= 9 ? 4 : 8;
  return new Decimal(10n ** BigInt(precision) - 1n, 0).toBytes().length;
}

function fromUnit(unit: TimeUnit, micros: LeafType): LeafType {
  if (unit === 'micros') return micros;
  return {
    element: micros.element,
    expects: `${micros.expects} once it is converted from ${unit}`,
    put(out, value) {
      if (typeof value !== 'bigint' && !(typeof value === 'number' && Number.isSafeInteger(value)))
        return false;
      if (unit === 'millis' && typeof value === 'number' && Number.isSafeInteger(value * 1000))
        return micros.put(out, value * 1000);
      const sign = infinitySign(unit, value);
      if (sign) return micros.put(out, BigInt(sign) * INFINITE_UNITS);
      const count = BigInt(value);
      if (unit === 'millis') return micros.put(out, count * 1000n);
      return count % 1000n === 0n && micros.put(out, int64(count / 1000n));
    },
  };
}

function fixed(length: number): LeafType {
  return {
    element: { type: 'FIXED_LEN_BYTE_ARRAY', type_length: length },
    expects: `${length} bytes`,
    put(out, value) {
      if (!(value instanceof Uint8Array) || value.length !== length) return false;
      out.copy(value, 0, length);
      return true;
    },
  };
}

const SIXTEEN_BYTES = fixed(16);

const UUID: LeafType = {
  element: { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, logical_type: { type: 'UUID' } },
  expects: 'a UUID',
  put(out, value) {
    const isText = typeof value === 'string' && UUID_TEXT.test(value);
    return SIXTEEN_BYTES.put(out, isText ? Buffer.from(value.replaceAll('-', ''), 'hex') : value);
  },
};
