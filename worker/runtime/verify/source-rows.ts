import type { Cells, Effect, StoredRecord } from '../../../core/sdk/index.js';
import type { Keying } from './row-effects.js';
import type { Lane, Scope } from './scope.js';
import type { RowBatch, SourceTables } from './source-tables.js';

export interface KeyedRow {
  readonly lane: Lane;
  readonly stored: StoredRecord;
  readonly target: string;
  readonly key: string;
  /** Without those that tell of the event rather than of the row. */
  readonly cells: Cells;
}

/** The source's rows, as the sink would store them. */
export async function* keyedRows(
  scope: Scope,
  tables: SourceTables,
  keying: Keying,
  lanes: readonly Lane[],
): AsyncGenerator<KeyedRow[]> {
  const volatile = new Set<string>();
  for await (const batch of tables.rows(lanes)) {
    if (batch.twin) {
      const [one, other] = await twinEffects(scope, keying, batch);
      if (one?.kind === 'write' && other?.kind === 'write')
        for (const [name, text] of one.cells) if (other.cells.get(name) !== text) volatile.add(name);
      continue;
    }
    const { records } = await scope.convert(batch.lane.origin, batch.records);
    const effects = await keying.effects(records);
    tables.lostRows += batch.records.length - effects.filter(({ kind }) => kind === 'write').length;
    yield records.flatMap(({ stored }, at) => {
      const effect = effects[at];
      if (effect?.kind !== 'write') return [];
      const cells =
        volatile.size === 0
          ? effect.cells
          : new Map([...effect.cells].filter(([name]) => !volatile.has(name)));
      return { lane: batch.lane, stored, target: effect.target, key: effect.key, cells };
    });
  }
}

/** False where the destination files a record under its offset or its time, so that a row does not say where it is. */
export async function keysFollowRows(scope: Scope, tables: SourceTables, keying: Keying): Promise<boolean> {
  let follow = true;
  for await (const batch of tables.rows(await scope.lanes(), { sample: true })) {
    const [one, other] = batch.twin ? await twinEffects(scope, keying, batch) : [];
    if (one?.kind === 'write' && other?.kind === 'write')
      follow &&= one.key === other.key && one.target === other.target;
  }
  return follow;
}

async function twinEffects(
  scope: Scope,
  keying: Keying,
  { lane, records, twin }: RowBatch,
): Promise<Effect[]> {
  const elsewhere = { ...lane.origin, partition: lane.origin.partition + 1 };
  const one = await scope.convert(lane.origin, records);
  const other = await scope.convert(elsewhere, twin ? [{ ...twin, offset: 1 }] : []);
  return keying.effects([...one.records, ...other.records]);
}
