import type { Format } from '../format.js';
import { sortedJson } from '../sorted.js';
import { breakingChanges } from './changes.js';
import { type JsonDocument, parseJsonSchema } from './document.js';

/** Drops the spacing and nothing else, so that numbers and the order of properties stay as written. */
const compact = (json: string): string => json.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g, '$1');

export const jsonSchema: Format<JsonDocument> = {
  parse: parseJsonSchema,
  spell(document, normalize) {
    const text = normalize ? sortedJson(document.root) : compact(document.text);
    return { text, identity: text };
  },
  problems: breakingChanges,
};
