import {
  BadRecordError,
  Decimal,
  defineConfig,
  defineConverter,
  getField,
  hasLoneSurrogate,
  logicalType,
  parseValueText,
  toText,
  type Schema,
  type Value,
} from '../sdk/index.js';
import { ROLE_KEY } from './inert.js';
import { decodeUtf8, HALF_A_CHARACTER } from './utf8.js';

const STRING: Schema = { type: 'string' };
/** Marks, by its identity, a header that was not text. It is written back as it came, where other bytes are base64. */
const NOT_TEXT: Schema = { type: 'bytes' };

/** As Connect's `Values.convertToString`: like JSON, but bare at the top, and with only `"` and `\` escaped. */
function headerText(schema: Schema | null, value: Value, isInside = false): string {
  if (typeof value === 'string' || value instanceof Uint8Array) {
    const text = toText(null, value);
    return isInside ? `"${text.replace(/["\\]/g, '\\$&')}"` : text;
  }
  if (typeof value !== 'object' || value === null || value instanceof Decimal) {
    const isTime = schema?.name?.startsWith('org.apache.kafka.') && logicalType(schema)?.kind === 'time';
    const text = toText(schema, value);
    return isTime && text.includes(':') ? `${text}Z` : text;
  }
  if (Array.isArray(value))
    return `[${value.map((item) => headerText(schema?.type === 'array' ? schema.items : null, item, true)).join()}]`;
  const member = (keys: Schema | null, key: Value, values: Schema | null, item: Value): string =>
    `${headerText(keys, key, true)}:${headerText(values, item, true)}`;
  if (schema?.type === 'struct' && !(value instanceof Map))
    return `{${schema.fields.map((field) => member(null, field.name, field.schema, getField(value, field.name) ?? null)).join()}}`;
  const [keys, values] = schema?.type === 'map' ? [schema.keys, schema.values] : [null, null];
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return `{${entries.map(([key, item]) => member(keys, key, values, item)).join()}}`;
}

export const simpleHeaderConverter = defineConverter({
  classes: ['org.apache.kafka.connect.storage.SimpleHeaderConverter'],
  roles: ['header'],
  config: defineConfig({}, { inert: ROLE_KEY }),
  create: () => ({
    serialize(_topic, schema, value) {
      if (value === null || (schema === NOT_TEXT && value instanceof Uint8Array)) return value;
      const text = headerText(schema, value);
      if (hasLoneSurrogate(text)) throw new BadRecordError(`A header ${HALF_A_CHARACTER}`);
      return Buffer.from(text);
    },
    deserialize(_topic, bytes) {
      if (bytes === null) return { schema: null, value: null };
      const text = decodeUtf8(bytes);
      if (text === undefined) return { schema: NOT_TEXT, value: bytes };
      // Text gets a type only if it would be written back the same.
      const typed = parseValueText(text);
      const isSame = typed.value !== null && headerText(typed.schema, typed.value) === text;
      return isSame ? typed : { schema: STRING, value: text };
    },
  }),
});
