import { parseLines } from 'dot-properties';
import type { RawConfig } from '../../../core/sdk/index.js';
import { decodeText } from './json-text.js';

/** Java reads these files as Latin-1, and editors save them as UTF-8. */
export function textOfSettings(bytes: Buffer): string {
  const text = decodeText(bytes) ?? bytes.toString('latin1');
  if (text.includes('\0')) throw new SyntaxError('is not text in UTF-8. Save it as UTF-8.');
  return text;
}

/** Java's properties syntax. Its SyntaxError never quotes the text, which may hold a secret. */
export function parseProperties(bytes: Buffer): RawConfig {
  const lines = textOfSettings(bytes).split(/\r\n?|\n/);
  const broken = lines.findIndex(
    (line) => !/^\s*[#!]/.test(line) && /\\u(?![\da-fA-F]{4})/.test(line.replaceAll('\\\\', '')),
  );
  if (broken >= 0)
    throw new SyntaxError(
      `has \\u without four hex digits on line ${broken + 1}. Write a backslash as \\\\.`,
    );
  return Object.fromEntries(
    parseLines(lines.join('\n')).flatMap((line) =>
      typeof line === 'string' ? [] : [[line[0]?.trim() ?? '', line[1] ?? '']],
    ),
  );
}

/** A warning for a value that was quoted as if for a shell. It is kept as Java keeps it, since it may be meant. */
export function quotesIn(value: string): string | undefined {
  return /^("[^"]*"|'[^']*')$/.test(value.trim())
    ? 'is in quotes, which are taken as part of the value. Remove them unless that is meant.'
    : undefined;
}
