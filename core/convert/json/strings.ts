import type { Place } from '../place.js';
import { HALF_A_CHARACTER } from '../utf8.js';

// eslint-disable-next-line no-control-regex -- control characters are what JSON escapes
const NEEDS_ESCAPE = /["\\\x00-\x1f\ud800-\udfff]/;
const MAY_DIFFER = /\\u|[\ud800-\udfff]/;
const ESCAPE_OR_SURROGATE = /\\u[0-9a-f]{4}|\\.|[\ud800-\udfff]/g;
/** Takes each escape whole, so that `\\ud800` is not mistaken for one. The group is an unpaired surrogate. */
const ESCAPES = /\\ud[89ab]..\\ud[c-f]..|\\(ud[89a-f]..)|\\./gi;

export function quote(text: string, place: Place): string {
  return NEEDS_ESCAPE.test(text) ? escapeAsKafka(JSON.stringify(text), place) : `"${text}"`;
}

/**
 * Respells JavaScript's JSON as Kafka's: escapes in capitals, and emoji as escaped pairs. It matters because
 * a key's bytes choose its partition.
 */
export function escapeAsKafka(json: string, place: Place): string {
  if (!MAY_DIFFER.test(json)) return json;
  return json.replace(ESCAPE_OR_SURROGATE, (found) => {
    if (found.length === 2) return found;
    if (found.startsWith('\\ud')) return place.fail(HALF_A_CHARACTER);
    return `\\u${(found.length === 1 ? found.charCodeAt(0).toString(16) : found.slice(2)).toUpperCase()}`;
  });
}

export function escapesLoneSurrogate(json: string): boolean {
  if (!json.includes('\\u')) return false;
  for (const [, lone] of json.matchAll(ESCAPES)) if (lone) return true;
  return false;
}
