import { Decimal, type Entry, isStruct, parseJson } from '../../../core/sdk/index.js';
import type { Column, Syntax, TextRow } from '../database.js';
import { type Cell, holdsNumbers } from '../values/column-type.js';

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;

/** What `Syntax.textOf` gave, as JSON. A key is the JSON of its columns, with commas between. */
function cellJson(text: string | null, { type }: Column, syntax: Syntax): string {
  if (text === null) return 'null';
  const cell = syntax.fromText(text, type);
  if (typeof cell === 'object') return `{"hex":"${cell.toString('hex')}"}`;
  const shown = String(cell);
  if (!(typeof cell !== 'string' || holdsNumbers(type)) || !JSON_NUMBER.test(shown))
    return JSON.stringify(shown);
  // To a database, 1.50 is 1.5.
  return shown.endsWith('0') && /^-?\d+\.\d+$/.test(shown) ? shown.replace(/\.?0+$/, '') : shown;
}

export function entryOf(
  row: TextRow,
  columns: readonly Column[],
  keyNames: readonly string[],
  syntax: Syntax,
): Entry {
  const cells = new Map<string, string>();
  columns.forEach((column, at) => cells.set(column.name, cellJson(row[at] ?? null, column, syntax)));
  return { key: keyNames.map((name) => cells.get(name)).join(','), cells };
}

export function keyCells(key: string): Cell[] {
  const parts = parseJson(`[${key}]`);
  return (Array.isArray(parts) ? parts : []).map((part): Cell => {
    if (isStruct(part)) return Buffer.from(typeof part.hex === 'string' ? part.hex : '', 'hex');
    if (part instanceof Decimal) return part.toString();
    if (typeof part === 'number') return Number.isSafeInteger(part) ? BigInt(part) : part;
    return typeof part === 'string' || typeof part === 'bigint' ? part : null;
  });
}
