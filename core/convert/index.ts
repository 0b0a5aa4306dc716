import type { ConverterDefinition } from '../sdk/index.js';
import { byteArrayConverter } from './byte-array.js';
import { defaultConverter, jsonConverter } from './json/converter.js';
import { simpleHeaderConverter } from './simple-header.js';
import { stringConverter } from './string.js';

export const CONVERTERS: readonly ConverterDefinition[] = [
  jsonConverter,
  stringConverter,
  byteArrayConverter,
  simpleHeaderConverter,
];

/** For a config that names no converter: writes JSON with its schema, and reads JSON with or without one. */
export const DEFAULT_CONVERTER: ConverterDefinition = defaultConverter;

export const DEFAULT_HEADER_CONVERTER: ConverterDefinition = simpleHeaderConverter;
