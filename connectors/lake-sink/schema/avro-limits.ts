import { ENUM, FIXED_SIZE, parametersUnder, UNION } from '../../../core/convert/codecs.js';
import type { Schema } from '../../../core/sdk/index.js';

/** What narrows a type in an Avro file, though Connect keeps it only in names and parameters. */
export interface AvroLimits {
  /** Undefined unless it is an enum. */
  readonly symbols: readonly string[] | undefined;
  readonly size: string | undefined;
  readonly isUnion: boolean;
}

export function avroLimits({ name, parameters }: Schema): AvroLimits {
  const isEnum = parameters?.[ENUM] !== undefined;
  return {
    symbols: isEnum ? parametersUnder(ENUM, parameters).map(([symbol]) => symbol) : undefined,
    size: parameters?.[FIXED_SIZE],
    isUnion: name === UNION,
  };
}

export function isWithinLimits(target: Schema, source: Schema): boolean {
  const [wide, narrow] = [avroLimits(target), avroLimits(source)];
  const symbols = wide.symbols && new Set(wide.symbols);
  return (
    (!symbols || narrow.symbols?.every((symbol) => symbols.has(symbol)) === true) &&
    (wide.size === undefined || wide.size === narrow.size) &&
    wide.isUnion === narrow.isUnion
  );
}
