import { BadRecordError } from '../../../core/sdk/index.js';
import { UnreadableFile } from '../errors.js';
import type { RecordLines } from '../record-lines.js';

/** A string, which ends with its line if it is not closed, or a bracket. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|[{}[\]]/g;
const STRING_OR_SPACE = /("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g;

/** The text of each JSON value that starts on this line. The last may go on over more lines. */
export function valuesFrom(first: string, lines: RecordLines, file: string): string[] | 'unfinished' {
  const texts: string[] = [];
  const open: string[] = [];
  let pending = '';
  for (let line = first, previous = ''; ;) {
    let from = 0;
    for (const { 0: token, index } of line.matchAll(TOKEN)) {
      if (token === '{' || token === '[') open.push(token);
      else if ((token === '}' || token === ']') && open.pop() && open.length === 0) {
        texts.push(pending + line.slice(from, index + 1));
        [pending, from] = ['', index + 1];
      }
    }
    pending += `${line.slice(from)}\n`;
    if (open.length === 0) return pending.trim() === '' ? texts : [...texts, pending];

    previous = line.trimEnd().at(-1) ?? previous;
    const next = lines.take();
    if (next === undefined && (lines.stop === 'more' || lines.stop === 'pause')) return 'unfinished';
    if (next === undefined && lines.stop === 'bound') {
      throw new UnreadableFile(
        `The JSON value at line ${lines.first} of ${file} is longer than max.line.bytes, or is not valid text (file.charset).`,
      );
    }
    const mayNest = previous === ':' || previous === '[' || (previous === ',' && open.at(-1) === '[');
    if (next === undefined || (next.startsWith('{') && !mayNest)) {
      if (next !== undefined) lines.keep(lines.last - lines.first);
      throw new BadRecordError('the JSON value is cut short.');
    }
    line = next;
  }
}

/** Valid JSON without its spaces. Numbers and the order of keys stay as they were written. */
export function compact(text: string): string {
  return text.replace(STRING_OR_SPACE, '$1');
}
