import type { Schema, Value } from '../data/index.js';
import type { ConfigSpec } from './config/spec.js';
import type { RegistryAccess } from './registry.js';
import type { StepContext } from './transform.js';

export interface SchemaAndValue {
  readonly schema: Schema | null;
  readonly value: Value;
  /** For a value with no schema, where the converter has it: its JSON in UTF-8, on one line and with no name twice. */
  readonly json?: Uint8Array;
}

/**
 * Both directions throw a BadRecordError for what they cannot convert exactly, and NotReady when they must
 * fetch something first. Null bytes are a null value.
 */
export interface Converter {
  serialize(topic: string, schema: Schema | null, value: Value): Uint8Array | null;
  deserialize(topic: string, bytes: Buffer | null): SchemaAndValue;
  /** Nothing that `serialize` has returned is in use any more, so its memory may be filled again. */
  reuseMemory?(): void;
}

/** Which part of a record a converter serves; its config keys start with `<role>.converter.`. */
export type ConverterRole = 'key' | 'value' | 'header';

export interface ConverterContext extends StepContext {
  readonly registry: RegistryAccess;
}

export interface ConverterDefinition<S = unknown> {
  readonly type: 'converter';
  readonly classes: readonly [string, ...string[]];
  /** Left out, keys and values. */
  readonly roles?: readonly ConverterRole[];
  readonly config: ConfigSpec<S>;
  /** The main thread loads every definition, so one that needs a large library imports it here. */
  create(settings: S, role: ConverterRole, context: ConverterContext): Converter | Promise<Converter>;
}

export function defineConverter<S>(definition: Omit<ConverterDefinition<S>, 'type'>): ConverterDefinition<S> {
  return { type: 'converter', ...definition };
}
