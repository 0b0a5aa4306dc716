import {
  boolean,
  choice,
  custom,
  defineConfig,
  messageOf,
  parseJson,
  type Converter,
  type ConverterDefinition,
  type ConverterRole,
  type Schema,
  type SettingsOf,
} from '../../sdk/index.js';
import { ROLE_KEY } from '../inert.js';
import { JsonReader, type Expected } from './reader.js';
import { schemaFromJson } from './schema-reader.js';
import { JsonWriter } from './writer.js';

function parseSchema(text: string): Schema {
  try {
    return schemaFromJson(parseJson(text), 'value');
  } catch (cause) {
    throw new Error(`is not a Connect schema in JSON. ${messageOf(cause)}`, { cause });
  }
}

const SCHEMAS_HELP = 'Whether each record is {"schema": ..., "payload": ...} rather than plain JSON.';

export const DECIMAL_FORMAT = choice(['BASE64', 'NUMERIC'], {
  default: 'BASE64',
  help: 'How decimals are written. Both forms are read.',
});

const shared = {
  'decimal.format': DECIMAL_FORMAT,
  'replace.null.with.default': boolean({
    default: false,
    help: "Whether a null takes its schema's default value.",
  }),
  'schema.content': custom<Schema, { optional: true; help: string }>(
    { parse: parseSchema },
    { optional: true, help: 'A schema in JSON. Records are then read as plain JSON of that schema.' },
  ),
};

const inert = { ...ROLE_KEY, 'schemas.cache.size': 'The cache of schemas has a fixed bound.' };

const jsonSpec = defineConfig(
  { 'schemas.enable': boolean({ default: true, help: SCHEMAS_HELP }), ...shared },
  { inert },
);

const defaultSpec = defineConfig(
  {
    'schemas.enable': boolean({
      optional: true,
      help: `${SCHEMAS_HELP} Left out, schemas are written and both forms are read.`,
    }),
    ...shared,
  },
  { inert },
);

type Settings = SettingsOf<typeof defaultSpec>;

function expected({ 'schemas.enable': enabled, 'schema.content': schema }: Settings): Expected {
  if (enabled === false) return 'plain';
  return schema ?? (enabled ? 'envelope' : 'either');
}

function create(settings: Settings, role: ConverterRole): Converter {
  const rules = {
    role,
    numericDecimals: settings['decimal.format'] === 'NUMERIC',
    replaceNull: settings['replace.null.with.default'],
  };
  const writer = new JsonWriter(rules, settings['schemas.enable'] ?? true);
  const reader = new JsonReader(rules, expected(settings));
  return {
    serialize: (_topic, schema, value) => writer.write(schema, value),
    deserialize: (_topic, bytes) => reader.read(bytes),
    reuseMemory: () => writer.reuseMemory(),
  };
}

const identity = {
  type: 'converter',
  classes: ['org.apache.kafka.connect.json.JsonConverter'],
  roles: ['key', 'value', 'header'],
} as const;

export const jsonConverter: ConverterDefinition<Settings> = { ...identity, config: jsonSpec, create };
export const defaultConverter: ConverterDefinition<Settings> = { ...identity, config: defaultSpec, create };
