import {
  BadRecordError,
  custom,
  defineConfig,
  toText,
  type ConverterDefinition,
  type Schema,
  type SettingsOf,
} from '../sdk/index.js';
import { charset } from './charset.js';
import { describeBinary, hasRegistryFraming } from './describe.js';
import { SCHEMALESS_KEYS } from './inert.js';

const OPTIONAL_STRING: Schema = { type: 'string', optional: true };

function charsetName(name: string): string {
  charset(name);
  return name;
}

const spec = defineConfig(
  { 'converter.encoding': custom({ parse: charsetName }, { default: 'UTF-8', help: 'The character set.' }) },
  { inert: SCHEMALESS_KEYS },
);

export const stringConverter: ConverterDefinition<SettingsOf<typeof spec>> = {
  type: 'converter',
  roles: ['key', 'value', 'header'],
  classes: ['org.apache.kafka.connect.storage.StringConverter'],
  config: spec,
  create({ 'converter.encoding': name }, role, { log }) {
    const encoding = charset(name);
    const setting = `${role}.converter.converter.encoding`;
    return {
      serialize(_topic, schema, value) {
        if (value === null) return null;
        const bytes = encoding.encode(toText(schema, value));
        if (bytes) return bytes;
        throw new BadRecordError(
          `The ${role} holds a character, or half of one, that ${name} cannot encode (${setting}).`,
        );
      },
      reuseMemory: () => encoding.reuseMemory?.(),
      deserialize(_topic, bytes) {
        const value = bytes && encoding.decode(bytes);
        // Such bytes are often valid text too, so nothing else would tell of the mistake.
        if (
          value &&
          role !== 'header' &&
          bytes[4] &&
          hasRegistryFraming(bytes) &&
          !/^utf.?(16|32)/i.test(name)
        )
          log.warnOnce(setting, `A ${role} is being read as text. ${describeBinary(bytes, role)}`);
        if (bytes === null || value !== undefined) return { schema: OPTIONAL_STRING, value: value ?? null };
        throw new BadRecordError(
          `The ${role} is not valid ${name} (${setting}). ${describeBinary(bytes, role)}`,
        );
      },
    };
  },
};
