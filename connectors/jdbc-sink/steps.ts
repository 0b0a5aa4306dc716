import type { Step } from './database.js';
import type { Cell } from './values/column-type.js';
import { cellText } from './values/texts.js';
import type { RowItem } from './writer.js';

/** Gathers runs of rows into statements, in their own order. A key that comes again starts another statement. */
export function stepsOf(items: readonly RowItem[], maxRows: number): Step[] {
  const steps: Step[] = [];
  const keys = new Set<Cell>();
  let step: Step | undefined;
  for (const { statement, row } of items) {
    const isKeyed = statement.verb === 'upsert' || statement.verb === 'update';
    const key = isKeyed ? keyOf(row, statement.keyCount) : null;
    if (step?.statement !== statement || step.rows.length >= maxRows || (isKeyed && keys.has(key))) {
      steps.push((step = { statement, rows: [] }));
      keys.clear();
    }
    step.rows.push(row);
    if (isKeyed) keys.add(key);
  }
  return steps;
}

function keyOf(row: readonly Cell[], keyCount: number): string {
  let key = '';
  for (let at = 0; at < keyCount; at++) key += `${cellText(row[at] ?? '')}\0`;
  return key;
}
