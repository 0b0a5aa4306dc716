import { FatalError, parseJson, type RawConfig, type Value } from '../../core/sdk/index.js';
import type { Settings } from './config.js';
import type { Relation, Table } from './database.js';
import { userSql } from './user-sql.js';

/** Deals tables to tasks in turn. A share is JSON because a name may hold any character. */
export function dealTables(tables: readonly Table[], maxTasks: number): RawConfig[] {
  const count = Math.min(maxTasks, tables.length);
  return Array.from({ length: count }, (_, task) => {
    const hand = tables.filter((_table, at) => at % count === task);
    return {
      tables: JSON.stringify(hand.map((table) => [table.database, table.schema, table.name, table.type])),
    };
  });
}

export function relationsIn(share: RawConfig, settings: Settings): Relation[] {
  const sql = userSql(settings, 'query');
  if (sql !== undefined) return [{ kind: 'query', sql }];
  return listIn(parseJson(share.tables ?? 'null')).map((entry) => {
    const [database = '', schema = '', name = '', type = ''] = listIn(entry).filter(
      (part) => typeof part === 'string',
    );
    return { kind: 'table', table: { database, schema, name, type } };
  });
}

function listIn(value: Value): Value[] {
  if (Array.isArray(value)) return value;
  throw new FatalError("The task's list of tables is unreadable. Restart the connector.");
}
