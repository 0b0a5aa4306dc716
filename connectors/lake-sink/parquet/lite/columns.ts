import {
  BadRecordError,
  DAY_MS,
  Decimal,
  fromVariableScale,
  getField,
  hasLoneSurrogate,
  isStruct,
  isVariableScaleDecimal,
  logicalType,
  stringifyJson,
  type Field,
  type PrimitiveSchema,
  type Schema,
  type Value,
} from '../../../../core/sdk/index.js';
import { misfit, nameColumns, rowFields, subject, unexpectedNull } from '../../formats/columns.js';
import { temporalText } from '../../formats/readable.js';
import { isNullable } from '../../schema/holds.js';
import { ANY_JSON } from '../../schema/untyped.js';
import type { LiteCompression, LiteField } from './library.js';

/** Roughly what the library holds for each value until its row group is written, besides text and bytes. */
const VALUE_BYTES = 160;
/** The range of a JavaScript Date. */
const MAX_DAYS = 1e8;

/** `size` gains the memory that the result will take. */
type Convert = (value: Value, size: { bytes: number }) => unknown;

interface Part {
  readonly field: LiteField;
  readonly convert: Convert;
}

interface Leaf {
  readonly type: string;
  readonly expects: string;
  /** Undefined for a value that the library would alter or refuse. */
  readonly convert: (value: Value) => unknown;
}

/** A schema as parquetjs-lite's fields, and the function that makes one of its rows or throws a BadRecordError. */
export function liteColumns(
  schema: Schema,
  compression: LiteCompression,
): { readonly fields: Readonly<Record<string, LiteField>>; readonly convert: Convert } {
  function part(schema: Schema, path: readonly string[], optional = isNullable(schema)): Part {
    const { field, convert } = present(schema, path);
    return {
      field: { ...field, optional },
      convert(value, size) {
        size.bytes += VALUE_BYTES;
        if (value === null && !optional) throw unexpectedNull(path);
        return value === null ? null : convert(value, size);
      },
    };
  }

  function present(schema: Schema, path: readonly string[]): Part {
    switch (schema.type) {
      case 'struct':
        if (isVariableScaleDecimal(schema)) return leaf(DECIMAL_TEXT, path);
        return schema.fields.length === 0 ? leaf(JSON_TEXT, path) : group(schema.fields, path);
      case 'array': {
        const item = part(schema.items, path);
        return {
          field: { type: 'LIST', fields: { list: { repeated: true, fields: { element: item.field } } } },
          convert(list, size) {
            if (!Array.isArray(list)) throw misfit(path, 'an array');
            return { list: list.map((element) => ({ element: item.convert(element, size) })) };
          },
        };
      }
      case 'map': {
        const [keys, values] = [part(schema.keys, path, false), part(schema.values, path)];
        const fields = { key: keys.field, value: values.field };
        return {
          field: { type: 'MAP', fields: { key_value: { repeated: true, fields } } },
          convert(map, size) {
            if (!(map instanceof Map) && !isStruct(map)) throw misfit(path, 'a map');
            const entries = map instanceof Map ? [...map] : Object.entries(map);
            return {
              key_value: entries.map(([key, value]) => ({
                key: keys.convert(key, size),
                value: values.convert(value, size),
              })),
            };
          },
        };
      }
      default:
        return leaf(leafOf(schema), path);
    }
  }

  function group(fields: readonly Field[], path: readonly string[]): Part {
    const members = nameColumns(fields, respell).map(({ name, column, schema }) => ({
      name,
      column,
      whenAbsent: schema.defaultValue ?? null,
      ...part(schema, [...path, name]),
    }));
    return {
      field: { fields: Object.fromEntries(members.map(({ column, field }) => [column, field])) },
      convert(struct, size) {
        if (!isStruct(struct)) throw misfit(path, 'a struct');
        const row: Record<string, unknown> = {};
        for (const { name, column, whenAbsent, convert } of members) {
          const value = getField(struct, name);
          row[column] = convert(value === undefined ? whenAbsent : value, size);
        }
        return row;
      },
    };
  }

  function leaf({ type, expects, convert }: Leaf, path: readonly string[]): Part {
    return {
      // The library orders values as JavaScript does, which would make readers skip rows that match.
      field: { type, compression, statistics: false },
      convert(value, size) {
        const result = convert(value);
        if (typeof result === 'string' || result instanceof Uint8Array) size.bytes += 3 * result.length;
        if (result !== undefined) return result;
        throw new BadRecordError(
          `${subject(path)} is not ${expects}, which is all that parquetjs-lite writes exactly. Correct the value, or remove parquet.writer.`,
        );
      },
    };
  }

  const isRow = rowFields(schema).length > 0;
  const { field, convert } = group(isRow ? rowFields(schema) : [{ name: 'value', schema }], []);
  return { fields: field.fields ?? {}, convert: isRow ? convert : (value, size) => convert({ value }, size) };
}

/** The library joins a path with commas, and keeps columns in plain objects. */
function respell(name: string): string {
  return name in Object.prototype ? `${name}_` : name.replaceAll(',', '_');
}

const text = (expects: string, convert: (value: Value) => string | undefined): Leaf => ({
  type: 'UTF8',
  expects,
  convert,
});
const JSON_TEXT = text('JSON', stringifyJson);
const DECIMAL_TEXT = text('a decimal', (value) => {
  const isNumber = value instanceof Decimal || typeof value === 'bigint' || Number.isSafeInteger(value);
  return isNumber ? stringifyJson(value) : fromVariableScale(value)?.toString();
});

/** Given as a Date, because the library refuses a count from before 1970. */
const DATE: Leaf = {
  type: 'DATE',
  expects: `a date within ${MAX_DAYS} days of 1970`,
  convert: (days) => (isInteger(days) && Math.abs(days) <= MAX_DAYS ? new Date(days * DAY_MS) : undefined),
};

function leafOf(schema: PrimitiveSchema): Leaf {
  if (schema === ANY_JSON) return JSON_TEXT;
  const logical = logicalType(schema);
  if (logical?.kind === 'decimal') return DECIMAL_TEXT;
  if (logical?.kind === 'date') return DATE;
  if (logical?.kind === 'time' && logical.unit === 'millis') return integer('TIME_MILLIS', 0, DAY_MS);
  // The library cannot write a time in microseconds, nor read any timestamp back exactly.
  const print = temporalText(schema);
  return print ? text('a count of time', print) : PRIMITIVES[schema.type];
}

const PRIMITIVES: Readonly<Record<PrimitiveSchema['type'], Leaf>> = {
  int8: integer('INT_8', -(2 ** 7), 2 ** 7 - 1),
  int16: integer('INT_16', -(2 ** 15), 2 ** 15 - 1),
  int32: integer('INT32', -(2 ** 31), 2 ** 31 - 1),
  int64: integer('INT64', Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
  float32: float('FLOAT', Math.fround),
  float64: float('DOUBLE', (value) => value),
  boolean: {
    type: 'BOOLEAN',
    expects: 'a boolean',
    convert: (value) => (typeof value === 'boolean' ? value : undefined),
  },
  string: text('well-formed Unicode text', (value) =>
    typeof value === 'string' && !hasLoneSurrogate(value) ? value : undefined,
  ),
  bytes: {
    type: 'BYTE_ARRAY',
    expects: 'bytes',
    convert: (value) => (value instanceof Uint8Array ? Buffer.from(value) : undefined),
  },
};

function integer(type: string, least: number, greatest: number): Leaf {
  return {
    type,
    expects: `an integer from ${least} to ${greatest}`,
    convert: (value) => (isInteger(value) && value >= least && value <= greatest ? value : undefined),
  };
}

function float(type: string, round: (value: number) => number): Leaf {
  return {
    type,
    expects: `a ${type.toLowerCase()} other than NaN`,
    convert(value) {
      if (typeof value !== 'number' || Number.isNaN(value)) return undefined;
      if (Number.isFinite(round(value)) !== Number.isFinite(value)) return undefined;
      // The library parses a number's text, in which zero has no sign.
      return Object.is(value, -0) ? '-0' : value;
    },
  };
}

function isInteger(value: Value): value is number {
  return Number.isInteger(value);
}
