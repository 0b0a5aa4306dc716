import type { ConnectorContext, RawConfig } from '../../core/sdk/index.js';
import type { Settings } from './config.js';
import type { Relation } from './database.js';
import { openDatabase } from './dialects.js';
import { Planner } from './plan.js';
import { dealTables, relationsIn } from './shares.js';
import { selectTables } from './tables.js';

export async function split(
  settings: Settings,
  maxTasks: number,
  { log }: ConnectorContext,
  signal: AbortSignal,
): Promise<RawConfig[]> {
  if (settings.query !== undefined) return [{}];
  const database = await openDatabase(settings, signal);
  try {
    return dealTables(selectTables(await database.tables(), settings, log), maxTasks);
  } finally {
    database.close();
  }
}

/** Plans every feed as its task would, and reads no row. */
export async function check(
  settings: Settings,
  { log }: ConnectorContext,
  signal: AbortSignal,
): Promise<void> {
  const database = await openDatabase(settings, signal);
  try {
    const relations: Relation[] =
      settings.query === undefined
        ? selectTables(await database.tables(), settings, log).map((table) => ({ kind: 'table', table }))
        : relationsIn({}, settings);
    for (const relation of relations) await new Planner(database, relation, settings, log).refresh();
  } finally {
    database.close();
  }
}
