import { BadRecordError, defineConfig, type ConverterDefinition, type Schema } from '../sdk/index.js';
import { describeValue } from './describe.js';
import { SCHEMALESS_KEYS } from './inert.js';

const OPTIONAL_BYTES: Schema = { type: 'bytes', optional: true };

export const byteArrayConverter: ConverterDefinition = {
  type: 'converter',
  roles: ['key', 'value', 'header'],
  classes: ['org.apache.kafka.connect.converters.ByteArrayConverter'],
  config: defineConfig({}, { inert: SCHEMALESS_KEYS }),
  create: (_settings, role) => ({
    serialize(_topic, _schema, value) {
      if (value === null || value instanceof Uint8Array) return value;
      throw new BadRecordError(
        `The ${role} is ${describeValue(value)}, and ByteArrayConverter takes only bytes. ` +
          `Set ${role}.converter to JsonConverter or StringConverter.`,
      );
    },
    deserialize: (_topic, bytes) => ({ schema: OPTIONAL_BYTES, value: bytes }),
  }),
};
