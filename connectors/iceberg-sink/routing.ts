import {
  BadRecordError,
  getField,
  isStruct,
  PatternLimitError,
  perName,
  type SinkRecord,
  toText,
  type Value,
} from '../../core/sdk/index.js';
import type { Catalog, Table } from './catalog/catalog.js';
import { tableNameProblem } from './catalog/table-name.js';
import type { Settings } from './config.js';
import { UnsupportedTable } from './table/metadata.js';

/** The tables of a record, of which a tombstone has none, or why it cannot be told. */
export type Router = (record: SinkRecord) => readonly string[] | BadRecordError;

export function router(settings: Settings): Router {
  const tables = settings['iceberg.tables'];
  const path = settings['iceberg.tables.route-field']?.split('.');
  if (!path) return ({ value }) => (value === null ? [] : (tables ?? []));

  const patterns = new Map(settings['iceberg.table.<table>.route-regex']);
  const tablesFor = perName((text): ReturnType<Router> => {
    if (!tables) return namedTable(text.toLowerCase(), settings);
    try {
      return tables.filter((table) => patterns.get(table)?.test(text));
    } catch (error) {
      if (error instanceof PatternLimitError) return new BadRecordError(error.message);
      throw error;
    }
  });
  return ({ value }) => {
    const route = path.reduce(memberOf, value);
    return route === null ? [] : tablesFor(toText(null, route));
  };
}

function memberOf(value: Value, name: string): Value {
  return (value instanceof Map ? value.get(name) : isStruct(value) ? getField(value, name) : null) ?? null;
}

function namedTable(name: string, settings: Settings): ReturnType<Router> {
  const lacksNamespace = settings['iceberg.catalog.type'] === 'rest' && !name.includes('.');
  const problem =
    tableNameProblem(name) ?? (lacksNamespace ? 'has no namespace. Write namespace.table.' : undefined);
  return problem
    ? new BadRecordError(`its route field, ${JSON.stringify(name.slice(0, 100))}, ${problem}`)
    : [name];
}

/** Each table's records, in order. `refused` gets those that cannot be routed. */
export function byTable(
  records: readonly SinkRecord[],
  route: Router,
  refused: Map<SinkRecord, BadRecordError>,
): { tables: Map<string, SinkRecord[]>; tombstones: number; unrouted: number } {
  const tables = new Map<string, SinkRecord[]>();
  const skipped = { tombstones: 0, unrouted: 0 };
  for (const record of records) {
    const names = route(record);
    if (names instanceof BadRecordError) refused.set(record, names);
    else if (names.length === 0) skipped[record.value === null ? 'tombstones' : 'unrouted']++;
    else {
      for (const name of names) {
        const routed = tables.get(name);
        if (routed) routed.push(record);
        else tables.set(name, [record]);
      }
    }
  }
  return { tables, ...skipped };
}

/** Every existing table that the connector may have written to. With dynamic routing, that is the whole catalog. */
export async function* tablesOf(catalog: Catalog, settings: Settings): AsyncIterable<Table> {
  for await (const name of settings['iceberg.tables'] ?? catalog.tables()) {
    const table = await catalog.load(name).catch((error: unknown) => {
      if (settings['iceberg.tables'] || !(error instanceof UnsupportedTable)) throw error;
    });
    if (table) yield table;
  }
}
