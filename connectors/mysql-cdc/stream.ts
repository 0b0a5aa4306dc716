import { randomInt } from 'node:crypto';
import { type SourceBatch, TransientError } from '../../core/sdk/index.js';
import { Heartbeat } from '../cdc/heartbeat.js';
import { obeySignal } from '../cdc/signals.js';
import { Commits } from './binlog/commits.js';
import { Dump } from './binlog/dump.js';
import type { Capture } from './capture.js';
import { Gaps } from './gaps.js';
import type { Lookahead } from './lookahead.js';
import { IncrementalSnapshots } from './snapshot/incremental.js';
import { Transactions } from './transactions.js';

/** Reads the binlog from the position, with a range of any snapshot that is owed between its transactions. */
export async function* stream(
  capture: Capture,
  lookahead: Lookahead,
  signal: AbortSignal,
): AsyncGenerator<SourceBatch> {
  const { settings, context, server, events, queue, definitions, progress } = capture;
  const transactions = new Transactions(capture, lookahead, new Gaps(capture));
  const snapshots = new IncrementalSnapshots(capture, lookahead, transactions, signal);
  const commits = new Commits(server);
  const heartbeat = new Heartbeat(settings);
  const isDone = (): boolean => context.once && !progress.isInBacklog && !queue.next('incremental');
  events.onSignal = (row) =>
    obeySignal(row, { settings, queue, tables: definitions.tables(), log: context.log });

  const dump = await Dump.open(
    server,
    progress.origin,
    settings['database.server.id'] ?? randomInt(2 ** 30, 2 ** 31),
  );
  context.log.info(
    `Reading the binlog from ${'beyond' in progress.origin ? `GTIDs "${progress.origin.beyond.toString()}"` : `${progress.place.file}:${progress.place.pos}`}.`,
  );
  while (!(commits.isBetween && isDone())) {
    const arrived = await dump.take(commits.isBetween && snapshots.isReady ? 0 : heartbeat.dueInMs);
    if (!arrived)
      throw new TransientError('The server stopped sending its binlog, as it does when it shuts down.');
    for await (const steps of commits.sift(arrived)) yield* transactions.read(steps, isDone);

    const beat = heartbeat.take();
    if (beat) {
      events.add(beat);
      const action = settings['heartbeat.action.query'];
      if (action) await server.control.query(action, 'running heartbeat.action.query');
    }
    yield* progress.batchesDue();
    if (commits.isBetween && snapshots.isReady) yield* snapshots.readRange();
  }
  yield* progress.batches();
}
