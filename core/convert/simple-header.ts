import { isUtf8 } from 'node:buffer';
import { defineConfig, defineConverter, type Schema, toText } from '../sdk/index.js';

const STRING: Schema = { type: 'string' };
const BYTES: Schema = { type: 'bytes' };

export const simpleHeaderConverter = defineConverter({
  classes: ['org.apache.kafka.connect.storage.SimpleHeaderConverter'],
  roles: ['header'],
  config: defineConfig({}),
  create: () => ({
    serialize: (_topic, schema, value) => (value === null ? null : Buffer.from(toText(schema, value))),
    deserialize(_topic, bytes) {
      if (bytes === null) return { schema: null, value: null };
      return isUtf8(bytes) ? { schema: STRING, value: bytes.toString() } : { schema: BYTES, value: bytes };
    },
  }),
});
