import {
  Decimal,
  fromVariableScale,
  isoType,
  logicalType,
  stringifyJson,
  type PrimitiveSchema,
  type Value,
} from '../../../core/sdk/index.js';
import { decimalDigits } from '../formats/columns.js';
import { ANY_JSON, MAX_PRECISION, ONLY_NULL } from '../schema/untyped.js';
import { type PlainValues, putInt64 } from './plain-values.js';
import { DATE, isoText, time, timestamp } from './temporal-types.js';
import type { LeafElement, SchemaElement } from './metadata.js';

/** How one kind of value is declared and stored. */
export interface LeafType {
  readonly element: Omit<LeafElement, 'name'>;
  /** Ends the sentence "the value is not …". */
  readonly expects: string;
  /** False for a value that the column cannot hold exactly. */
  readonly put: (out: PlainValues, value: Value) => boolean;
}

type Annotation = Pick<SchemaElement, 'converted_type' | 'logical_type'>;

export const STRING = {
  type: 'BYTE_ARRAY',
  converted_type: 'UTF8',
  logical_type: { type: 'STRING' },
} as const;

export function leafType(schema: PrimitiveSchema): LeafType {
  if (schema === ANY_JSON) return JSON_TEXT;
  if (schema === ONLY_NULL) return NULL;
  const iso = isoType(schema);
  if (iso) return isoText(iso);
  const logical = logicalType(schema);
  switch (logical?.kind) {
    case 'decimal':
      return decimalType(logical, (precision) => (precision <= 18 ? 8 : 16));
    case 'date':
      return DATE;
    case 'time':
      return time(logical.unit);
    case 'timestamp':
      // Debezium's timestamps are readings of a clock in no stated zone; Connect's are instants.
      return timestamp(logical.unit, schema.name?.startsWith('io.debezium.') !== true);
    case undefined:
      return PRIMITIVES[schema.type];
  }
}

export const JSON_TEXT: LeafType = {
  element: { type: 'BYTE_ARRAY', converted_type: 'JSON', logical_type: { type: 'JSON' } },
  expects: 'JSON',
  put: (out, value) => out.text(stringifyJson(value)),
};

/** For a decimal with no fixed scale, or a wider one than readers take: they round it, or refuse the file. */
export const DECIMAL_TEXT: LeafType = {
  element: STRING,
  expects: 'a decimal',
  put(out, value) {
    const number = value instanceof Decimal ? value : fromVariableScale(value);
    return number !== undefined && out.text(number.toString());
  },
};

const NULL: LeafType = {
  element: { type: 'INT32', logical_type: { type: 'NULL' } },
  expects: 'null',
  put: () => false,
};

const PRIMITIVES: Record<PrimitiveSchema['type'], LeafType> = {
  int8: int32('an int8', 8, { converted_type: 'INT_8' }),
  int16: int32('an int16', 16, { converted_type: 'INT_16' }),
  int32: int32('an int32', 32, {}),
  int64: { element: { type: 'INT64' }, expects: 'an int64', put: putInt64 },
  float32: {
    element: { type: 'FLOAT' },
    expects: 'a float32',
    put(out, value) {
      if (typeof value !== 'number') return false;
      out.float32(value);
      return Number.isFinite(Math.fround(value)) === Number.isFinite(value);
    },
  },
  float64: {
    element: { type: 'DOUBLE' },
    expects: 'a float64',
    put(out, value) {
      if (typeof value !== 'number') return false;
      out.float64(value);
      return true;
    },
  },
  boolean: {
    element: { type: 'BOOLEAN' },
    expects: 'a boolean',
    put(out, value) {
      if (typeof value !== 'boolean') return false;
      out.byte(value ? 1 : 0);
      return true;
    },
  },
  string: {
    element: STRING,
    expects: 'well-formed Unicode text',
    put: (out, value) => typeof value === 'string' && out.text(value),
  },
  bytes: {
    element: { type: 'BYTE_ARRAY' },
    expects: 'bytes',
    put(out, value) {
      if (!(value instanceof Uint8Array)) return false;
      out.bytes(value);
      return true;
    },
  },
};

function int32(expects: string, bits: number, annotation: Annotation): LeafType {
  const spare = 32 - bits;
  return {
    element: { type: 'INT32', ...annotation },
    expects,
    put(out, value) {
      if (typeof value !== 'number' || (value << spare) >> spare !== value) return false;
      out.int32(value);
      return true;
    },
  };
}

/** `widthOf` gives the bytes that a number of so many digits is stored in. */
export function decimalType(
  declared: Parameters<typeof decimalDigits>[0],
  widthOf: (precision: number) => number,
): LeafType {
  const digits = decimalDigits(declared, MAX_PRECISION);
  if (!digits || digits.precision > MAX_PRECISION) return DECIMAL_TEXT;

  const { precision, scale } = digits;
  const greatest = 10n ** BigInt(precision) - 1n;
  const least = -greatest;
  const width = widthOf(precision);
  return {
    element: {
      ...(width > 8
        ? { type: 'FIXED_LEN_BYTE_ARRAY', type_length: width }
        : { type: width === 8 ? 'INT64' : 'INT32' }),
      converted_type: 'DECIMAL',
      logical_type: { type: 'DECIMAL', precision, scale },
      precision,
      scale,
    },
    expects: `a number that fits DECIMAL(${precision}, ${scale})`,
    put(out, value) {
      const unscaled = asDecimal(value)?.withScale(scale)?.unscaled;
      if (unscaled === undefined || unscaled > greatest || unscaled < least) return false;
      if (width > 8) out.wideInteger(unscaled, width);
      else if (width === 8) out.int64(unscaled);
      else out.int32(Number(unscaled));
      return true;
    },
  };
}

function asDecimal(value: Value): Decimal | undefined {
  if (value instanceof Decimal) return value;
  const isInteger = typeof value === 'bigint' || (typeof value === 'number' && Number.isSafeInteger(value));
  return isInteger ? new Decimal(BigInt(value), 0) : undefined;
}
