import { parseJson, type Value } from '../../data/index.js';
import { describeBinary, hasRegistryFraming, looksBinary } from '../describe.js';
import { decodeUtf8, HALF_A_CHARACTER } from '../utf8.js';
import type { Place } from '../place.js';
import { escapesLoneSurrogate } from './strings.js';

/** Parses a whole key or value, or throws a BadRecordError that says what it looks like instead of JSON. */
export function parseDocument(bytes: Buffer, root: Place): Value {
  const { role } = root.rules;
  const text = decodeUtf8(bytes);
  if (text === undefined || hasRegistryFraming(bytes)) {
    return root.fail(`is not JSON in UTF-8. ${describeBinary(bytes, role)}`);
  }
  let json: Value;
  try {
    json = parseJson(text.startsWith('\uFEFF') ? text.slice(1) : text);
  } catch (error) {
    if (error instanceof RangeError) return root.fail(`is past a limit: ${error.message}.`);
    if (looksBinary(text)) return root.fail(`is not JSON. ${describeBinary(bytes, role)}`);
    return root.fail(
      `${describeText(text, error)} To read it as text, set ${role}.converter=org.apache.kafka.connect.storage.StringConverter.`,
    );
  }
  return escapesLoneSurrogate(text) ? root.fail(HALF_A_CHARACTER) : json;
}

function describeText(text: string, error: unknown): string {
  if (text.trim() === '') return 'is empty, which is not JSON.';
  if (!/^\s*[{["]/.test(text)) return 'is not JSON: it looks like plain text.';
  // The parser's own message quotes the record.
  const [, position] = /at position (\d+)/.exec(String(error)) ?? [];
  return `starts like JSON but is malformed or cut short${position ? `, at character ${Number(position) + 1}` : ''}.`;
}
