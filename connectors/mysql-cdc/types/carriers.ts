import { BadRecordError, Decimal, decimalSchema, type Schema, type Value } from '../../../core/sdk/index.js';
import { binaryField, decimalField, type LossReport, namedSchema } from '../../cdc/field-types.js';
import type { TextDecoder } from '../../sql/mysql/charsets.js';
import type { Settings } from '../config.js';
import { type ColumnDefinition, GEOMETRY_TYPES, INTEGER_BYTES } from '../ddl/definition.js';
import { FIXED_TYPES } from './addresses.js';
import { geometryCarrier } from './geometry.js';
import type { Carrier, Intake } from './intake.js';
import { binaryJsonText, compactJson } from './json.js';
import { calendarCarrier, timeCarrier } from './temporal.js';

const MAX_INT64 = 2n ** 63n - 1n;
const AS_IT_IS: Intake = { takes: 'integer', convert: (value) => value };

function bytesIntake(convert: (bytes: Buffer, start: number, end: number) => Value): Intake {
  return { takes: 'bytes', convert };
}

/** `decode` is for the character set that the column's text arrives in. */
export function carrierOf(
  column: ColumnDefinition,
  decode: TextDecoder,
  settings: Settings,
  onLoss: LossReport,
): Carrier {
  const { type, length = 0, scale } = column;
  if (INTEGER_BYTES.has(type)) return integerCarrier(column, settings);
  if (GEOMETRY_TYPES.includes(type)) return geometryCarrier(type);
  const fixed = FIXED_TYPES.get(type);
  if (fixed) {
    const logged = bytesIntake((bytes, start, end) => fixed.text(padded(bytes, start, end, fixed.bytes)));
    return { schema: { type: 'string' }, selected: bytesIntake(decode), logged };
  }
  switch (type) {
    case 'decimal': {
      const { schema, convert } = decimalField(
        settings['decimal.handling.mode'],
        { precision: length, scale },
        onLoss,
      );
      // A query returns a ZEROFILL column with its zeros.
      const unfilled = (text: string): Value => convert(text.replace(/^0+(?=\d)/, ''));
      return { schema, selected: { takes: 'digits', convert: column.zerofill ? unfilled : convert } };
    }
    case 'float':
    case 'double': {
      const schema: Schema = { type: type === 'float' && scale === undefined ? 'float32' : 'float64' };
      return {
        schema,
        selected: { takes: 'float', convert: type === 'float' ? Math.fround : (value) => value },
      };
    }
    case 'year':
      return { schema: namedSchema('int32', 'io.debezium.time.Year'), selected: AS_IT_IS };
    case 'date':
    case 'datetime':
    case 'timestamp':
      return calendarCarrier(column, settings, onLoss);
    case 'time':
      return timeCarrier(column, settings, onLoss);
    case 'bit':
      return bitCarrier(length);
    case 'enum':
    case 'set':
      return labelCarrier(column, decode);
    case 'json':
      return {
        schema: namedSchema('string', 'io.debezium.data.Json'),
        selected: bytesIntake(compactJson),
        logged: bytesIntake(binaryJsonText),
      };
    case 'vector':
      return {
        schema: {
          type: 'array',
          items: { type: 'float32' },
          name: 'io.debezium.data.FloatVector',
          version: 1,
        },
        selected: bytesIntake((bytes, start, end) =>
          Array.from({ length: (end - start) / 4 }, (_, at) => bytes.readFloatLE(start + at * 4)),
        ),
      };
    default: {
      if (column.charset !== undefined) return { schema: { type: 'string' }, selected: bytesIntake(decode) };
      const { schema, convert } = binaryField(settings['binary.handling.mode']);
      const least = type === 'binary' ? length : 0;
      return {
        schema,
        selected: bytesIntake((bytes, start, end) => convert(padded(bytes, start, end, least))),
      };
    }
  }
}

/** The binlog leaves out the zeros that end a value of fixed length. */
function padded(bytes: Buffer, start: number, end: number, length: number): Buffer {
  const value = bytes.subarray(start, end);
  return value.length >= length ? value : Buffer.concat([value], length);
}

function integerCarrier({ type, unsigned }: ColumnDefinition, settings: Settings): Carrier {
  const bits = (INTEGER_BYTES.get(type) ?? 8) * 8 + (unsigned ? 1 : 0);
  if (bits <= 64)
    return { schema: { type: bits <= 16 ? 'int16' : bits <= 32 ? 'int32' : 'int64' }, selected: AS_IT_IS };
  if (settings['bigint.unsigned.handling.mode'] === 'precise')
    return {
      schema: decimalSchema(0, 20),
      selected: { takes: 'integer', convert: (value) => new Decimal(BigInt(value), 0) },
    };
  const convert = (value: number | bigint): Value => {
    if (typeof value === 'number' || value <= MAX_INT64) return value;
    throw new BadRecordError('is too large for an int64. Set bigint.unsigned.handling.mode=precise.');
  };
  return { schema: { type: 'int64' }, selected: { takes: 'integer', convert } };
}

function bitCarrier(length: number): Carrier {
  if (length === 1)
    return { schema: { type: 'boolean' }, selected: bytesIntake((bytes, start) => bytes[start] === 1) };
  return {
    schema: { ...namedSchema('bytes', 'io.debezium.data.Bits'), parameters: { length: String(length) } },
    selected: bytesIntake((bytes, start, end) => Buffer.from(bytes.subarray(start, end)).reverse()),
  };
}

function labelCarrier({ type, labels = [] }: ColumnDefinition, decode: TextDecoder): Carrier {
  const allowed = labels.map((label) => label.replaceAll(',', '\\,')).join();
  const schema = {
    ...namedSchema('string', `io.debezium.data.${type === 'enum' ? 'Enum' : 'EnumSet'}`),
    parameters: { allowed },
  };
  const unlisted = (): never => {
    throw new BadRecordError(
      'is not among the labels of the definition held. Take a snapshot of the table, which reads its definition again.',
    );
  };
  const member = (index: number | bigint): string =>
    index === 0 ? '' : (labels[Number(index) - 1] ?? unlisted());
  const members = (bits: number | bigint): string => {
    const digits = bits.toString(2);
    const chosen = [];
    for (let at = 0; at < digits.length; at++)
      if (digits[digits.length - 1 - at] === '1') chosen.push(labels[at] ?? unlisted());
    return chosen.join();
  };
  return {
    schema,
    selected: bytesIntake(decode),
    logged: { takes: 'integer', convert: type === 'enum' ? member : members },
  };
}
