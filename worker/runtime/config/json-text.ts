import { parse } from 'lossless-json';
import { messageOf, parseJson, type Value } from '../../../core/sdk/index.js';

export function encodingOf(bytes: Uint8Array): 'utf-8' | 'utf-16le' | 'utf-16be' {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  return bytes[0] === 0xfe && bytes[1] === 0xff ? 'utf-16be' : 'utf-8';
}

/** UTF-8, or UTF-16 with a byte-order mark. Undefined for anything else. */
export function decodeText(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

/** Reads JSON that a person wrote. Its SyntaxError gives the line and column, and never quotes the text, which may hold a secret. */
export function parseJsonDocument(bytes: Uint8Array): Value {
  const text = decodeText(bytes);
  if (text === undefined) throw new SyntaxError('is not text in UTF-8. Save it as UTF-8.');
  try {
    return parseJson(text);
  } catch (error) {
    throw new SyntaxError(
      `is not valid JSON: ${error instanceof RangeError ? error.message : locate(text)}.`,
      { cause: error },
    );
  }
}

/** JSON.parse does not always say where it stopped; this reader does. */
function locate(text: string): string {
  try {
    parse(text, null, { onDuplicateKey: () => undefined });
  } catch (error) {
    const [, what, position] = /^(.*) at position (\d+)$/s.exec(messageOf(error)) ?? [];
    const lines = text.slice(0, Number(position)).split(/\r\n?|\n/);
    if (what)
      return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}: ${what.replace(/ but got .*|(?<=^Invalid \w+( character)?) '.*/s, '')}`;
  }
  return 'it cannot be read';
}
