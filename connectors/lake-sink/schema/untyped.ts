import type { PrimitiveSchema } from '../../../core/sdk/index.js';

/** Any value at all, to be stored as its exact JSON text. Formats know it by identity. */
export const ANY_JSON: PrimitiveSchema = { type: 'string', name: 'headrace.lake.Json', optional: true };

/** A field that has only ever been null, and so has no type yet. Formats know it by identity. */
export const ONLY_NULL: PrimitiveSchema = { type: 'string', name: 'headrace.lake.Null', optional: true };

/** The most digits that DuckDB, Spark, Trino and Hive read as a decimal. */
export const MAX_PRECISION = 38;

/** Half of a surrogate pair, which UTF-8 cannot encode. */
export const LONE_SURROGATE = /\p{Surrogate}/u;
