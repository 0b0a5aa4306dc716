import type { ConverterDefinition } from '../sdk/index.js';
import { avroConverter } from './avro/converter.js';
import { byteArrayConverter } from './byte-array.js';
import { binaryDataConverter } from './debezium/binary-data.js';
import { cloudEventsConverter } from './debezium/cloud-events.js';
import { jsonSchemaConverter } from './json-schema/converter.js';
import { defaultConverter, jsonConverter } from './json/converter.js';
import { NUMBER_CONVERTERS } from './numbers.js';
import { protobufConverter } from './protobuf/converter.js';
import { CONVERTER_CLASSES } from './registry/format.js';
import { simpleHeaderConverter } from './simple-header.js';
import { stringConverter } from './string.js';

const DELEGATES: readonly ConverterDefinition[] = [
  jsonConverter,
  stringConverter,
  byteArrayConverter,
  avroConverter,
  protobufConverter,
  jsonSchemaConverter,
  ...NUMBER_CONVERTERS,
  cloudEventsConverter,
];

/** Kafka's ByteArrayConverter comes before Debezium's, so that the short name means Kafka's. */
export const CONVERTERS: readonly ConverterDefinition[] = [
  ...DELEGATES,
  binaryDataConverter(DELEGATES),
  simpleHeaderConverter,
];

/** For a config that names no converter: writes JSON with its schema, and reads JSON with or without one. */
export const DEFAULT_CONVERTER: ConverterDefinition = defaultConverter;

export const DEFAULT_HEADER_CONVERTER: ConverterDefinition = simpleHeaderConverter;

const insteadOfApicurio = (replacement: string): string =>
  `Use ${replacement}, with schema.registry.url ending in /apis/ccompat/v7 to keep Apicurio's registry. ` +
  "It reads Apicurio's records only if they were written in Confluent's framing (apicurio.registry.as-confluent=true).";

/** Converters that configs name and that are not built in, each with what to use instead. */
export const UNSUPPORTED_CONVERTERS: Readonly<Record<string, string>> = {
  'io.apicurio.registry.utils.converter.AvroConverter': insteadOfApicurio(CONVERTER_CLASSES.AVRO),
  'io.apicurio.registry.utils.converter.ExtJsonConverter': `Use ${CONVERTER_CLASSES.JSON} or org.apache.kafka.connect.json.JsonConverter, on new topics.`,
};
