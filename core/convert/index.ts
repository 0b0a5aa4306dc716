import type { ConverterDefinition } from '../sdk/index.js';
import { avroConverter } from './avro/converter.js';
import { byteArrayConverter } from './byte-array.js';
import { binaryDataConverter } from './debezium/binary-data.js';
import { cloudEventsConverter } from './debezium/cloud-events.js';
import { jsonSchemaConverter } from './json-schema/converter.js';
import { defaultConverter, jsonConverter } from './json/converter.js';
import { NUMBER_CONVERTERS } from './numbers.js';
import { protobufConverter } from './protobuf/converter.js';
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

export const CONVERTERS: readonly ConverterDefinition[] = [
  ...DELEGATES,
  binaryDataConverter(DELEGATES),
  simpleHeaderConverter,
];

/** For a config that names no converter: writes JSON with its schema, and reads JSON with or without one. */
export const DEFAULT_CONVERTER: ConverterDefinition = defaultConverter;

export const DEFAULT_HEADER_CONVERTER: ConverterDefinition = simpleHeaderConverter;
