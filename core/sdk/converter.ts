import type { Schema, Value } from '../data/index.js';
import type { ConfigSpec } from './config/spec.js';

export interface SchemaAndValue {
  readonly schema: Schema | null;
  readonly value: Value;
}

/** Both directions throw a BadRecordError for what they cannot convert exactly. Null bytes are a null value. */
export interface Converter {
  serialize(topic: string, schema: Schema | null, value: Value): Uint8Array | null;
  deserialize(topic: string, bytes: Buffer | null): SchemaAndValue;
  /** Nothing that `serialize` has returned is in use any more, so its memory may be filled again. */
  reuseMemory?(): void;
}

/** Which half of a record a converter serves; its config keys start with `<role>.converter.`. */
export type ConverterRole = 'key' | 'value';

export interface ConverterDefinition<S = unknown> {
  readonly classes: readonly [string, ...string[]];
  readonly config: ConfigSpec<S>;
  create(settings: S, role: ConverterRole): Converter;
}
