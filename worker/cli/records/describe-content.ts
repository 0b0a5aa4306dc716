import type { Shown, ShownContent } from '../../runtime/decode/shown.js';
import { size } from '../output.js';

export function indented(text: string, by: number): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(by));
}

/** On one line, of at most about `width` characters. */
export function brief(shown: Shown | null, width: number): string {
  if (!shown) return 'null';
  const line = shown.text.replace(/\s*\n\s*/g, ' ');
  const text = line.length > width || shown.truncated ? `${line.slice(0, width)}…` : line;
  return shown.format === 'bytes' ? `base64:${text}` : text;
}

function describe(shown: Shown | null, width: number): string {
  if (shown?.bytes === undefined) return brief(shown, width);
  const schema = shown.schemaId === undefined ? '' : ` schema ${shown.schemaId}`;
  return `${brief(shown, width)}  (${shown.format}${schema}, ${size(shown.bytes)})${shown.problem ? ` ${shown.problem}` : ''}`;
}

export function describeContent({ key, value, headers }: ShownContent, width: number): string {
  return [
    ...(key ? [`key     ${describe(key, width)}`] : []),
    `value   ${describe(value, width)}`,
    ...headers.map((header) => `header  ${header.key}: ${brief(header.value, width)}`),
  ].join('\n');
}
