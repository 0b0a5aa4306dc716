import {
  defineConfig,
  int64,
  type ConverterDefinition,
  type PrimitiveType,
  type Value,
} from '../sdk/index.js';
import { describeBytes, describeValue } from './describe.js';
import { floatCheck, integerCheck } from './exact-numbers.js';
import { SCHEMALESS_KEYS } from './inert.js';
import { Place } from './place.js';

/** A value in a fixed count of bytes, the most significant first. */
interface FixedForm {
  readonly name: string;
  readonly type: PrimitiveType;
  readonly size: number;
  /** Undefined for bytes that are no such value. */
  read(bytes: Buffer): Value | undefined;
  writer(place: Place): (value: Value, bytes: Buffer) => unknown;
}

function integer(name: string, type: 'int16' | 'int32' | 'int64', size: number): FixedForm {
  return {
    name,
    type,
    size,
    read: (bytes) => (size === 8 ? int64(bytes.readBigInt64BE()) : bytes.readIntBE(0, size)),
    writer(place) {
      const check = integerCheck(type, place);
      return (value, bytes) =>
        size === 8
          ? bytes.writeBigInt64BE(BigInt(check(value)))
          : bytes.writeIntBE(Number(check(value)), 0, size);
    },
  };
}

function float(name: 'Float' | 'Double', type: 'float32' | 'float64', size: number): FixedForm {
  return {
    name,
    type,
    size,
    read: (bytes) => bytes[`read${name}BE`](),
    writer(place) {
      const check = floatCheck(type, place);
      return (value, bytes) => {
        if (!Object.is(check(value), value))
          place.fail('is a number that float32 would round. Use DoubleConverter.');
        bytes[`write${name}BE`](check(value));
      };
    },
  };
}

const BOOLEAN: FixedForm = {
  name: 'Boolean',
  type: 'boolean',
  size: 1,
  read: (bytes) => [false, true][bytes.readUInt8()],
  writer: (place) => (value, bytes) =>
    typeof value === 'boolean' ? bytes.writeUInt8(Number(value)) : place.mismatch('a boolean', value),
};

function definitionOf(form: FixedForm): ConverterDefinition {
  const schema = { type: form.type, optional: true };
  return {
    type: 'converter',
    roles: ['key', 'value', 'header'],
    classes: [`org.apache.kafka.connect.converters.${form.name}Converter`],
    config: defineConfig({}, { inert: SCHEMALESS_KEYS }),
    create(_settings, role) {
      const place = new Place({ role, replaceNull: false });
      const write = form.writer(place);
      const wanted = form === BOOLEAN ? 'boolean' : 'number';
      return {
        serialize(_topic, _schema, value) {
          if (value === null) return null;
          if (describeValue(value) !== `a ${wanted}`) {
            return place.fail(
              `is ${describeValue(value)}, and ${form.name}Converter takes only a ${wanted}. ` +
                `Pick one out with the ExtractField transform, or set ${role}.converter to JsonConverter.`,
            );
          }
          const bytes = Buffer.allocUnsafe(form.size);
          write(value, bytes);
          return bytes;
        },
        deserialize(_topic, bytes) {
          const value = bytes && (bytes.length === form.size ? form.read(bytes) : undefined);
          if (bytes === null || value !== undefined) return { schema, value: value ?? null };
          return place.fail(
            `has ${bytes.length} bytes that are not the ${form.size} of ${form.name}Converter. ${describeBytes(bytes, role)}`,
          );
        },
      };
    },
  };
}

export const NUMBER_CONVERTERS = [
  integer('Short', 'int16', 2),
  integer('Integer', 'int32', 4),
  integer('Long', 'int64', 8),
  float('Float', 'float32', 4),
  float('Double', 'float64', 8),
  BOOLEAN,
].map(definitionOf);
