import { otherTlsKeys, type Refusal } from '../../sdk/index.js';
import { ROLE_KEY } from '../inert.js';

const FIXED_CACHE = 'The cache of schemas has a fixed bound.';
const RETRIES = 'A registry that is down is tried again by the task, without end.';
const NO_CLASSES = 'No Java classes are made or read.';
const tls = otherTlsKeys('schema.registry.');

export const REGISTRY_INERT = {
  ...ROLE_KEY,
  ...tls.inert,
  'schemas.enable': 'This converter always keeps schemas in the registry.',
  'schemas.cache.config': FIXED_CACHE,
  'schemas.cache.size': FIXED_CACHE,
  'max.schemas.per.subject': FIXED_CACHE,
  'latest.cache.size': FIXED_CACHE,
  'missing.*': 'What the registry lacks is asked for again after five seconds.',
  'max.retries': RETRIES,
  'retries.*': RETRIES,
  'schema.reflection': NO_CLASSES,
  'specific.*': NO_CLASSES,
  'propagate.schema.tags': 'Schemas made from records have no tags.',
};

const idInPrefix = (...names: string[]): Refusal => ({
  why: "A schema's id is always in the first bytes of the key or value, never in a header. Remove this key.",
  unless: names.map((name) => `io.confluent.kafka.serializers.schema.id.${name}`),
});

export const REGISTRY_REFUSED: Readonly<Record<string, Refusal>> = {
  ...tls.refused,
  'bearer.auth.*': { why: 'OAuth is not supported. Give a token in bearer.auth.token.' },
  'context.name.strategy': {
    why: 'To use a context, end schema.registry.url with /contexts/<name>.',
    unless: ['io.confluent.kafka.serializers.context.NullContextNameStrategy'],
  },
  'key.schema.id.serializer': idInPrefix('PrefixSchemaIdSerializer'),
  'value.schema.id.serializer': idInPrefix('PrefixSchemaIdSerializer'),
  'key.schema.id.deserializer': idInPrefix('PrefixSchemaIdDeserializer', 'DualSchemaIdDeserializer'),
  'value.schema.id.deserializer': idInPrefix('PrefixSchemaIdDeserializer', 'DualSchemaIdDeserializer'),
  'use.schema.guid': { why: 'Choose the schema with use.schema.id.' },
  'use.latest.with.metadata': { why: 'Choose the schema with use.schema.id or use.latest.version.' },
  'latest.cache.ttl.sec': { why: 'Restart the task to take up a newer schema.', unless: ['-1'] },
  'rule.*': { why: 'Data contract rules, such as field encryption, are not run.' },
  'generalized.sum.type.support': {
    why: "Unions and enums have their format's own names.",
    unless: ['false'],
  },
};
