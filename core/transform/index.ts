import type { PredicateDefinition, TransformDefinition } from '../sdk/index.js';
import { cast } from './apache/cast.js';
import { extractField } from './apache/extract-field.js';
import { filter, hasHeaderKey, recordIsTombstone, topicNameMatches } from './apache/filter.js';
import { flatten } from './apache/flatten.js';
import { dropHeaders, headerFrom, insertHeader } from './apache/headers.js';
import { hoistField } from './apache/hoist-field.js';
import { insertField } from './apache/insert-field.js';
import { maskField } from './apache/mask-field.js';
import { replaceField } from './apache/replace-field.js';
import { regexRouter, timestampRouter } from './apache/routers.js';
import { setSchemaMetadata } from './apache/set-schema-metadata.js';
import { timestampConverter } from './apache/timestamp-converter.js';
import { valueToKey } from './apache/value-to-key.js';
import { drop, tombstoneHandler } from './confluent/drop.js';
import { extractTopic } from './confluent/extract-topic.js';
import { conditionFilter } from './confluent/filter.js';
import { messageTimestampRouter } from './confluent/message-timestamp-router.js';
import { DEBEZIUM_TRANSFORMS } from './debezium/index.js';

export const TRANSFORMS: readonly TransformDefinition[] = [
  ...cast,
  dropHeaders,
  ...extractField,
  filter,
  ...flatten,
  ...headerFrom,
  ...hoistField,
  ...insertField,
  insertHeader,
  ...maskField,
  regexRouter,
  ...replaceField,
  ...setSchemaMetadata,
  ...timestampConverter,
  timestampRouter,
  valueToKey,
  ...drop,
  ...extractTopic,
  ...conditionFilter,
  messageTimestampRouter,
  tombstoneHandler,
  ...DEBEZIUM_TRANSFORMS,
];

export const PREDICATES: readonly PredicateDefinition[] = [hasHeaderKey, recordIsTombstone, topicNameMatches];
