import { namedSchema } from '../../cdc/field-types.js';
import { OPTIONAL_STRING, STRING } from '../../cdc/source-block.js';
import type { Codec, CodecOptions } from './codec.js';

/** Reads `"a"=>"1", "b"=>NULL`. */
function parseHstore(text: string): Map<string, string | null> {
  const pairs = new Map<string, string | null>();
  let at = 0;
  const quoted = (): string => {
    let result = '';
    let from = ++at;
    for (; at < text.length && text[at] !== '"'; at++) {
      if (text[at] !== '\\') continue;
      result += text.slice(from, at);
      from = ++at;
    }
    return result + text.slice(from, at++);
  };
  while (at < text.length) {
    const key = quoted();
    at += '=>'.length;
    const isNull = text[at] !== '"';
    pairs.set(key, isNull ? null : quoted());
    at += isNull ? 'NULL, '.length : ', '.length;
  }
  return pairs;
}

export function hstoreCodec({ settings }: CodecOptions): Codec {
  if (settings['hstore.handling.mode'] === 'map')
    return { schema: { type: 'map', keys: STRING, values: OPTIONAL_STRING }, convert: parseHstore, zero: '' };
  const convert = (text: string): string =>
    `{${Array.from(parseHstore(text), ([key, value]) => `${JSON.stringify(key)}:${JSON.stringify(value)}`).join()}}`;
  return { schema: namedSchema('string', 'io.debezium.data.Json'), convert, zero: '' };
}
