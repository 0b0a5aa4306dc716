import { sleep, type SourceContext, type SourceRecord, type TableReader } from '../../core/sdk/index.js';
import { ChangeEvents } from '../cdc/events.js';
import { snapshotPolicy } from '../cdc/snapshot-mode.js';
import { momentOf } from '../cdc/source-block.js';
import type { TableId } from '../cdc/table.js';
import { refuseOverridden, settledOffset, sourceTables } from '../cdc/table-reading.js';
import type { Settings } from './config.js';
import { type Lsn, parseLsn } from './lsn.js';
import { fromOffset } from './position.js';
import { readDefinition } from './server/definition.js';
import { readPublication, wantsRoot } from './server/publication.js';
import { selectOne } from './server/session.js';
import { openSource, type Source } from './server/source.js';
import { listTables, topicTables } from './server/tables.js';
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
    const viaRoot = (await readPublication(control))?.viaRoot ?? wantsRoot(control, listed);
    const ids = sourceTables(
      settings,
      topicTables(control, listed, viaRoot).map(({ id }) => id),
    );
    return {
      tables: [...ids.keys()],
      async *read(table) {
        const id = ids.get(table);
        if (id) yield* rowsOf(id, control);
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
  id: TableId,
  { settings, context, signal }: Source<SourceContext>,
): AsyncGenerator<SourceRecord[]> {
  refuseOverridden(settings, id);
  const source = await openSource(settings, context, signal);
  try {
    const capture = { ...source, events: new ChangeEvents(settings, POSTGRES, context) };
    const definition = await readDefinition(source.sql, id);
    if (!definition) return;
    const table = await TableRead.of(capture, definition);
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
