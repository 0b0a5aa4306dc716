import { parseJson, type Schema, type Value } from '../../data/index.js';
import { buildDecoder, type Decoder } from './decoder.js';
import type { Place } from '../place.js';
import { buildScanner, type Scanner } from './scanner.js';
import { schemaFromJson } from './schema-reader.js';

export const MAX_CACHED_SCHEMAS = 1000;
const MAX_CACHED_CHARACTERS = 8 * 1024 * 1024;

/** A schema, with the means to read its payloads. */
export interface Known {
  readonly schema: Schema | null;
  readonly scan: Scanner;
  readonly decode: Decoder;
}

export const SCHEMALESS: Known = { schema: null, scan: parseJson, decode: (json: Value) => json };

export function know(schema: Schema, root: Place): Known {
  return { schema, scan: buildScanner(schema, root), decode: buildDecoder(schema, root) };
}

/** Gives the same Schema object for the same text, which is what lets sinks cache by a schema's identity. */
export class SchemaCache {
  readonly #root: Place;
  /** In order of last use. */
  readonly #known = new Map<string, Known>();
  #characters = 0;

  constructor(root: Place) {
    this.#root = root;
  }

  get(text: string): Known {
    const known = this.#known.get(text) ?? this.#learn(text);
    if (!this.#known.delete(text)) this.#makeRoom(text.length);
    this.#known.set(text, known);
    return known;
  }

  #learn(text: string): Known {
    const json = parseJson(text);
    return json === null ? SCHEMALESS : know(schemaFromJson(json, this.#root.rules.role), this.#root);
  }

  #makeRoom(characters: number): void {
    this.#characters += characters;
    for (const oldest of this.#known.keys()) {
      if (this.#known.size < MAX_CACHED_SCHEMAS && this.#characters <= MAX_CACHED_CHARACTERS) return;
      this.#known.delete(oldest);
      this.#characters -= oldest.length;
    }
  }
}
