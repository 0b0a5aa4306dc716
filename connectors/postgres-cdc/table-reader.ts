import {
  FatalError,
  sleep,
  type SourceContext,
  type SourceRecord,
  type TableReader,
} from '../../core/sdk/index.js';
import { ChangeEvents } from '../cdc/events.js';
import { snapshotPolicy } from '../cdc/snapshot-mode.js';
import { momentOf } from '../cdc/source-block.js';
import { fullName } from '../cdc/table.js';
import { refuseOverridden, settledOffset, sourceTables } from '../cdc/table-reading.js';
import type { Settings } from './config.js';
import { type Lsn, parseLsn } from './lsn.js';
import { fromOffset } from './position.js';
import { readDefinition } from './server/definition.js';
import { type Publication, readPublication, wantsRoot } from './server/publication.js';
import { select, selectOne } from './server/session.js';
import { openSource, type Source } from './server/source.js';
import { ancestorsOf, type ListedTable, listTables, topicTables } from './server/tables.js';
import { currentLsn } from './server/visibility.js';
import { blockLimits, TableRead } from './snapshot/table-read.js';
import { POSTGRES, sourceBlock } from './source-block.js';

/** An asynchronous commit is flushed within three times wal_writer_delay, which is 200 ms unless it was changed. */
const FLUSH_WAIT = { tries: 10, ms: 100 };

export async function readTables(
  settings: Settings,
  context: SourceContext,
  signal: AbortSignal,
): Promise<TableReader> {
  const control = await openSource(settings, context, signal);
  try {
    const listed = await listTables(control);
    const publication = await readPublication(control);
    const captured = topicTables(control, listed, publication?.viaRoot ?? wantsRoot(control, listed));
    const ids = sourceTables(
      settings,
      captured.map(({ id }) => id),
    );
    return {
      tables: [...ids.keys()],
      async *read(table) {
        const found = captured.find(({ id }) => id === ids.get(table));
        if (found) yield* rowsOf(found, publication, control);
      },
      async mark() {
        const goal = snapshotPolicy(settings).streams ? await flushedLsn(control) : 0;
        return async (positions) => {
          const offset = settledOffset(settings, positions);
          return offset !== undefined && fromOffset(offset).resumeAt >= goal;
        };
      },
      close: async () => control.sql.close(),
    };
  } catch (error) {
    control.sql.close();
    throw error;
  }
}

/** On a connection of its own, which a read that is left early spoils. */
async function* rowsOf(
  listed: ListedTable,
  publication: Publication | undefined,
  { settings, context, signal }: Source<SourceContext>,
): AsyncGenerator<SourceRecord[]> {
  const { id } = listed;
  refuseOverridden(settings, id);
  const source = await openSource(settings, context, signal);
  try {
    const capture = { ...source, events: new ChangeEvents(settings, POSTGRES, context) };
    const definition = await readDefinition(source.sql, id);
    if (!definition) return;
    const table = await TableRead.of(capture, definition);
    if (publication) await refuseNarrowed(source, publication, listed, table.usedColumns);
    const origin = { time: momentOf(Date.now() * 1000), txId: null, lastCommit: null, xmin: null };
    const block = sourceBlock(settings, origin, id, await currentLsn(source), 'true');
    const copy = table.copySql({ id, kind: 'initial' });
    for await (const { lines } of source.sql.copyOut(copy, blockLimits(capture), table.doing)) {
      for (const line of lines) table.emit(line, block);
      yield capture.events.take();
    }
  } finally {
    source.sql.close();
  }
}

/** A repair or a rebuild would pass on what the publication holds back. */
async function refuseNarrowed(
  { sql }: Source,
  publication: Publication,
  table: ListedTable,
  used: readonly string[],
): Promise<void> {
  const name = fullName(table.id);
  const oids = [table, ...ancestorsOf(table)].map(({ oid }) => oid);
  if (oids.some((oid) => publication.withRowFilter.has(oid)))
    throw new FatalError(`The publication sends only some rows of ${name}, so it is not read whole.`);
  const narrowed = oids.filter((oid) => publication.withColumnList.has(oid));
  if (narrowed.length === 0) return;
  const unsent = await select(
    sql,
    `select attname from pg_publication_rel join pg_attribute on attrelid = prrelid
     where prpubid = ${publication.oid} and prrelid in (${narrowed.join()}) and attnum <> all(prattrs::int2[])`,
    'reading the publication',
  );
  const held = used.filter((column) => unsent.some(({ attname }) => attname === column));
  if (held.length === 0) return;
  throw new FatalError(
    `The publication holds back ${held.join(', ')} of ${name}, so it is not read whole. Leave the same columns out with column.exclude.list.`,
  );
}

/** A place that the stream will reach, past every commit that can be seen now. */
async function flushedLsn(source: Source): Promise<Lsn> {
  if (source.server.isStandby) return currentLsn(source);
  const read = async (which: string): Promise<Lsn> =>
    parseLsn(
      (await selectOne(source.sql, `select pg_current_wal_${which}_lsn() as lsn`, 'reading the WAL position'))
        .lsn ?? '',
    );
  const inserted = await read('insert');
  for (let tries = FLUSH_WAIT.tries; ; tries--) {
    const flushed = await read('flush');
    if (flushed >= inserted || tries === 0) return flushed;
    await sleep(FLUSH_WAIT.ms, source.signal);
  }
}
