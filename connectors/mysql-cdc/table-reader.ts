import type { SourceContext, SourceRecord, TableReader } from '../../core/sdk/index.js';
import { ChangeEvents } from '../cdc/events.js';
import { snapshotPolicy } from '../cdc/snapshot-mode.js';
import { SnapshotQueue } from '../cdc/snapshot-queue.js';
import type { TableId } from '../cdc/table.js';
import { refuseOverridden, settledOffset, sourceTables } from '../cdc/table-reading.js';
import { listTables } from '../sql/mysql/catalog.js';
import { isBefore } from './binlog/event.js';
import type { Flavour, Settings } from './config.js';
import { Definitions } from './definitions.js';
import { Layouts } from './layouts.js';
import { positionOf } from './position.js';
import { Progress } from './progress.js';
import { SchemaChanges } from './schema-changes.js';
import { filterOf, Server } from './server.js';
import { pinTable } from './snapshot/pin.js';
import { scanTable } from './snapshot/scan.js';
import { Sources } from './sources.js';
import { adopted } from './today.js';

export async function readTables(
  settings: Settings,
  flavour: Flavour,
  context: SourceContext,
  signal: AbortSignal,
): Promise<TableReader> {
  const closing = new AbortController();
  try {
    const server = await Server.connect(settings, AbortSignal.any([signal, closing.signal]));
    const filter = filterOf(settings);
    const ids = sourceTables(
      settings,
      (await listTables(server.control)).filter((id) => filter.captures(id)),
    );
    return {
      tables: [...ids.keys()],
      async *read(table) {
        const id = ids.get(table);
        if (id) yield* rowsOf(id, server, flavour, context);
      },
      async mark() {
        const goal = snapshotPolicy(settings).streams ? await server.end() : undefined;
        return async (positions) => {
          const position = positionOf(settledOffset(settings, positions));
          if (!position || !goal) return position !== undefined;
          return (position.identity ?? server.identity) === server.identity && !isBefore(position, goal);
        };
      },
      close: async () => closing.abort(),
    };
  } catch (error) {
    closing.abort();
    throw error;
  }
}

/** A snapshot's scan, whose positions are thrown away. */
async function* rowsOf(
  id: TableId,
  server: Server,
  flavour: Flavour,
  context: SourceContext,
): AsyncGenerator<readonly SourceRecord[]> {
  const { settings, ignoresCase } = server;
  refuseOverridden(settings, id);
  const prefix = settings['topic.prefix'];
  const sources = new Sources(flavour, prefix);
  const events = new ChangeEvents(settings, { connector: flavour, sourceSchema: sources.schema }, context);
  const definitions = new Definitions(prefix, [], undefined, { ignoresCase, captures: () => true });
  const parts = { events, definitions, queue: new SnapshotQueue(prefix, []) };
  const end = await server.end();
  const capture = {
    ...{ ...parts, settings, context, server, sources },
    filter: filterOf(settings),
    schemaChanges: new SchemaChanges(settings, events, sources),
    layouts: new Layouts(server, events, context.log),
    progress: new Progress(server, { ...end, gtids: undefined, event: 0, isByGtid: false }, end, parts),
  };
  const connection = await server.session();
  try {
    await connection.query('start transaction read only', 'reading a table');
    const present = await pinTable(server, connection, id);
    if (!present) return;
    const layout = await capture.layouts.of(id, await adopted(server, present, context.log));
    const scan = { layout, pending: { id, kind: 'initial' }, mark: () => 'true' as const } as const;
    for await (const { records } of scanTable(capture, connection, scan))
      if (records.length > 0) yield records;
  } finally {
    connection.close();
  }
}
