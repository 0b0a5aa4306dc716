import { isDeepStrictEqual } from 'node:util';
import type {
  Mark,
  PositionMap,
  SourceContext,
  SourcePosition,
  SourceTable,
  TableReader,
} from '../../core/sdk/index.js';
import type { Settings } from './config.js';
import { type Ceiling, qualifiedName, type Relation, type Scan } from './database.js';
import { openDatabase } from './dialects.js';
import { Planner } from './plan.js';
import { fromOffset, storedOffset } from './positions.js';
import { toRecords } from './records.js';
import { relationsIn } from './shares.js';
import { selectTables, topicOf } from './tables.js';

/** A ceiling lies below the clock by the column's precision, which may be a second. */
const PRECISION_MS = 1100;
/** A bulk source has no position, so all that can be done is to let a poll go by, if one is due soon. */
const MAX_BULK_WAIT_MS = 30_000;

export async function readTables(
  settings: Settings,
  context: SourceContext,
  signal: AbortSignal,
): Promise<TableReader> {
  const control = await openDatabase(settings, signal);
  const relations = new Map<SourceTable, Relation>();
  try {
    const found: Relation[] =
      settings.query === undefined
        ? selectTables(await control.tables(), settings, context.log).map((table) => ({
            kind: 'table',
            table,
          }))
        : relationsIn({}, settings);
    for (const relation of found) {
      const name = relation.kind === 'query' ? 'query' : qualifiedName(relation.table);
      relations.set({ name, topic: topicOf(relation, settings) }, relation);
    }
  } catch (error) {
    control.close();
    throw error;
  }
  return {
    tables: [...relations.keys()],
    async *read(table) {
      const relation = relations.get(table);
      if (!relation) return;
      // A read that is left early spoils its connection.
      const database = await openDatabase(settings, signal);
      try {
        const plan = await new Planner(database, relation, wholly(settings), context.log).refresh();
        for await (const rows of plan.scan.rows()) yield toRecords(rows, table.topic, plan, context);
      } finally {
        database.close();
      }
    },
    async mark(tables) {
      const wanted = tables.flatMap((table) => relations.get(table) ?? []);
      return markOf(wanted, settings, context, signal);
    },
    close: async () => control.close(),
  };
}

/** With a cursor, the suffix is only the size of a page. In one statement it would cut the table short. */
function wholly(settings: Settings): Settings {
  return settings.mode === 'bulk' ? settings : { ...settings, mode: 'bulk', 'query.suffix': undefined };
}

/** It is passed when a poll from the stored position up to a ceiling above the marked moment would find nothing. */
function markOf(
  relations: readonly Relation[],
  settings: Settings,
  context: SourceContext,
  signal: AbortSignal,
): Mark {
  const intervalMs = settings['poll.interval.ms'];
  const isBulk = settings.mode === 'bulk';
  const timedMs =
    settings.mode === 'incrementing' ? 0 : settings['timestamp.delay.interval.ms'] + PRECISION_MS;
  const dueAt =
    performance.now() + (!isBulk ? timedMs : 2 * intervalMs > MAX_BULK_WAIT_MS ? 0 : 2 * intervalMs);
  const owed = new Map(relations.map((relation): [Relation, Ceiling | undefined] => [relation, undefined]));
  return async (positions) => {
    if (performance.now() < dueAt) return false;
    if (isBulk) return true;
    const database = await openDatabase(settings, signal);
    try {
      const scans = new Map<Relation, Scan>();
      for (const [relation, noted] of owed) {
        const { scan } = await new Planner(database, relation, settings, context.log).refresh();
        const ceiling = noted ?? (await scan.ceiling());
        if (ceiling) owed.set(relation, ceiling);
        scans.set(relation, scan);
      }
      const millis = settings['timestamp.initial'] ?? 0;
      const initial = { id: BigInt(settings['incrementing.initial'] ?? -1), micros: BigInt(millis) * 1000n };
      for (const [relation, scan] of scans) {
        const ceiling = owed.get(relation);
        const offset = storedOffset(relation, settings, {
          ...context,
          position: (of) => offsetIn(positions, of),
        });
        const after = fromOffset(offset ?? {}, initial, relation);
        for await (const rows of ceiling ? scan.rows({ after, ceiling }) : [])
          if (rows.length > 0) return false;
        owed.delete(relation);
      }
      return true;
    } finally {
      database.close();
    }
  };
}

function offsetIn(positions: readonly SourcePosition[], wanted: PositionMap): PositionMap | undefined {
  return (
    positions.find(({ partition }) => isDeepStrictEqual({ ...partition }, { ...wanted }))?.offset ?? undefined
  );
}
