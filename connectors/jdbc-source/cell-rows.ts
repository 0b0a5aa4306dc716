import { BadRecordError, type Struct } from '../../core/sdk/index.js';
import { cellText, type Cell, type CellReader } from '../sql/cell.js';
import { badRow } from './bad-row.js';
import type { Column, Row } from './database.js';

export interface CellColumn extends Column {
  readonly read: CellReader['read'];
}

/** Decodes a row of MySQL or SQLite: the columns, then whatever gives its place in the cursor's order. */
export function cellRowDecoder(
  columns: readonly CellColumn[],
  label: string,
): (cells: readonly (Cell | null)[]) => Row {
  // Copies of one template share a hidden class, and own every field, even one named __proto__.
  const template: Struct = Object.fromEntries(columns.map(({ name }) => [name, null]));
  return (cells) => {
    const value = { ...template };
    const place = placeOf(cells.slice(columns.length));
    let at = 0;
    for (const { name, read } of columns) {
      const cell = cells[at++] ?? null;
      try {
        if (cell !== null) value[name] = read(cell);
      } catch (error) {
        if (!(error instanceof BadRecordError)) throw error;
        const texts = cells.map((each) => (each === null ? null : cellText(each)));
        return badRow(label, columns, texts, place, `column "${name}": ${error.message}`);
      }
    }
    return { value, place };
  };
}

export function placeOf(cells: readonly (Cell | null)[]): string {
  return cells.map((cell) => (cell === null ? '' : cellText(cell))).join('\t');
}
