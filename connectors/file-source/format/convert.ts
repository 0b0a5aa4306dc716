import {
  BadRecordError,
  Decimal,
  getField,
  int64,
  isStruct,
  logicalType,
  type Schema,
  setField,
  stringifyJson,
  type Struct,
  type Value,
} from '../../../core/sdk/index.js';
import { type DecimalMark, plainNumber } from './numbers.js';
import { type TimeOptions, timeParser } from './times.js';

export interface Spelling extends TimeOptions {
  readonly mark: DecimalMark;
}

/** Takes a cell's text or a JSON value. Its errors continue a sentence that starts with the field's name. */
export type Convert = (input: Value | undefined) => Value;

type ConvertPresent = (input: Value) => Value;

const BITS = { int8: 8, int16: 16, int32: 32, int64: 64 };
const BOOLEANS = new Map(
  Object.entries({ true: true, yes: true, 1: true, false: false, no: false, 0: false }),
);
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

function fail(problem: string): never {
  throw new BadRecordError(problem);
}

export function converterOf(schema: Schema, spelling: Spelling): Convert {
  const convert = presentConverter(schema, spelling);
  const absent = schema.optional ? null : schema.defaultValue;
  const isText = schema.type === 'string';
  return (given) => {
    const input = !isText && typeof given === 'string' ? given.trim() || null : given;
    if (input !== null && input !== undefined) return convert(input);
    return absent === undefined ? fail('has no value, and is not optional in value.schema.') : absent;
  };
}

/** The same, with the field's name in its errors. */
export function fieldConverter(name: string, schema: Schema, spelling: Spelling): Convert {
  const convert = converterOf(schema, spelling);
  return (input) => {
    try {
      return convert(input);
    } catch (error) {
      throw error instanceof BadRecordError ? new BadRecordError(`"${name}" ${error.message}`) : error;
    }
  };
}

function presentConverter(schema: Schema, spelling: Spelling): ConvertPresent {
  // No program writes the whole number 1 as 1.000.
  const mark = spelling.mark === 'likely point' && schema.type in BITS ? 'unknown' : spelling.mark;
  const digits = (input: Value): string =>
    typeof input === 'string' ? plainNumber(input, mark) : plainNumber(stringifyJson(input), 'point');
  const logical = logicalType(schema);
  if (logical?.kind === 'decimal') {
    const { scale } = logical;
    return (input) =>
      exact(digits(input)).withScale(scale) ??
      fail(`has more than the ${scale} decimal places of its scale in value.schema.`);
  }
  switch (schema.type) {
    case 'string':
      return (input) => (typeof input === 'string' ? input : stringifyJson(input));
    case 'boolean':
      return (input) =>
        BOOLEANS.get(typeof input === 'string' ? input.toLowerCase() : stringifyJson(input)) ??
        fail('is neither true nor false.');
    case 'bytes':
      return (input) =>
        typeof input === 'string' && BASE64.test(input)
          ? Buffer.from(input, 'base64')
          : fail('is not base64.');
    case 'float32':
    case 'float64':
      return (input) => {
        if (input === 'NaN' || input === 'Infinity' || input === '-Infinity') return Number(input);
        const number = schema.type === 'float32' ? Math.fround(Number(digits(input))) : Number(digits(input));
        return Number.isFinite(number) ? number : fail(`is too large for ${schema.type.toUpperCase()}.`);
      };
    case 'array': {
      const item = converterOf(schema.items, spelling);
      return (input) => (Array.isArray(input) ? input.map((each) => item(each)) : fail('is not an array.'));
    }
    case 'map': {
      const [key, value] = [converterOf(schema.keys, spelling), converterOf(schema.values, spelling)];
      return (input) => new Map(Object.entries(object(input)).map(([k, v]) => [key(k), value(v)]));
    }
    case 'struct': {
      const fields = schema.fields.map(({ name, schema }) => ({
        name,
        convert: fieldConverter(name, schema, spelling),
      }));
      return (input) => {
        const [source, struct]: [Struct, Struct] = [object(input), {}];
        for (const { name, convert } of fields) setField(struct, name, convert(getField(source, name)));
        return struct;
      };
    }
    default: {
      const { type } = schema;
      const time = logical && timeParser(logical, spelling);
      return (input) => {
        if (time && typeof input === 'string') return time(input);
        return integer(digits(input), type);
      };
    }
  }
}

function object(input: Value): Struct {
  return isStruct(input) ? input : fail('is not a JSON object.');
}

function exact(text: string): Decimal {
  try {
    return Decimal.parse(text);
  } catch {
    return fail('has too many digits.');
  }
}

function integer(text: string, type: keyof typeof BITS): number | bigint {
  const number = exact(text);
  // A spreadsheet saves 1234567890123456 as 1.23457E+15.
  if (number.scale < 0)
    fail('has an exponent in place of its last digits. Save the column as text or whole numbers.');
  const whole = number.withScale(0)?.unscaled ?? fail('is not a whole number.');
  return BigInt.asIntN(BITS[type], whole) === whole
    ? int64(whole)
    : fail(`is too large for ${type.toUpperCase()}.`);
}
