import { isUtf8 } from 'node:buffer';
import { type StoredRecord, toBase64 } from '../../core/sdk/index.js';
import { count, size } from '../runtime/amounts.js';

export { count, size };

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

/** Names and messages can come from other people's data, and must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export function table(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map((cell) => printable(cell).replaceAll('\n', ' ')));
  const widths = cells.reduce<number[]>(
    (most, row) => row.map((cell, at) => Math.max(most[at] ?? 0, cell.length)),
    [],
  );
  return cells
    .map((row) =>
      row
        .map((cell, at) => cell.padEnd(widths[at] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n');
}

/** Prints a result for a program, or for a person. */
export function show<T>(
  options: { readonly json?: boolean },
  result: T,
  describe: (result: T) => string,
): void {
  console.log(options.json ? JSON.stringify(result, null, 2) : describe(result));
}

/** Writes to standard output at its reader's pace, and resolves to false if the reader has gone. */
export function print(content: string | Buffer): Promise<boolean> {
  const shown = process.stdout.isTTY ? printable(content.toString()) : content;
  return new Promise((resolve) => process.stdout.write(shown, (error) => resolve(!error)));
}

/** A record for printing as JSON: text as a string, and any other bytes as `{"base64": …}`. */
export function readableRecord({ offset, timestamp, key, value, headers }: StoredRecord): object {
  const readable = (bytes: Uint8Array | null): string | object | null =>
    bytes && (isUtf8(bytes) ? Buffer.from(bytes).toString() : { base64: toBase64(bytes) });
  return {
    offset,
    timestamp,
    key: readable(key),
    value: readable(value),
    headers: headers.map((header) => ({ key: header.key, value: readable(header.value) })),
  };
}
