import { slotId } from '../../../core/cluster/assignment.js';
import { RefusedError } from '../../../core/cluster/cluster.js';
import { sleep } from '../../../core/sdk/index.js';
import { type Errand, type Outcome, packRecord, unpackRecord } from '../errands/errand.js';
import { sendErrand } from '../errands/send.js';
import type { Worker } from '../worker.js';
import type { Place } from './ledger.js';
import { SOURCE_ADVICE } from './list.js';
import { type Found, idOf, Mailbox, noSuchLetter } from './mailbox.js';
import { findOriginals, type Original } from './origins.js';
import type { LetterState, ReplayReport, ReplayRequest } from './report.js';

/** Each errand reads its partition from the oldest of its records on, so they are few and large. */
const ROUND_BYTES = 4 * 2 ** 20;
const LETTER_BYTES = 200;
/** No round begins later, so that the request is answered in time. */
const REQUEST_MS = 30_000;
const PATIENCE_MS = 20_000;
const RETRY_MS = 250;
const MAX_LISTED = 100;

const STILL_OPEN = {
  unsure:
    'A later record may have had the same key, and is gone from the topic or cannot be read with this config. Force the replay to write it anyway.',
  ahead: 'The sink has yet to reach the record again, and will then try it by itself.',
};

type Fate = Exclude<LetterState, 'open' | 'dismissed'> | { readonly reason: string };

/** Has a sink write its open letters. Each is settled only once the sink has made it durable. */
export async function replayLetters(
  worker: Worker,
  name: string,
  request: ReplayRequest,
): Promise<ReplayReport> {
  if (worker.connector(name).type === 'source') throw new RefusedError('invalid', SOURCE_ADVICE);
  const mailbox = await openFor(worker, name, request);
  const left: { id: string; reason: string }[] = [];
  const report = { written: 0, superseded: 0, filtered: 0, stillOpen: 0, left };
  if (!mailbox) return report;
  const deadline = performance.now() + REQUEST_MS;
  for await (const round of rounds(mailbox.select(request))) {
    for await (const fates of deliver(mailbox, round, request.force ?? false)) {
      const settled: [Place, LetterState][] = [];
      for (const [letter, fate] of fates) {
        report[typeof fate === 'string' ? fate : 'stillOpen']++;
        if (typeof fate === 'string') settled.push([letter, fate]);
        else if (left.length < MAX_LISTED) left.push({ id: idOf(letter), ...fate });
      }
      await mailbox.ledger.settle(settled);
    }
    const last = round.at(-1);
    if (last && performance.now() > deadline) return { ...report, next: idOf(last) };
  }
  return report;
}

/** Closes open letters without writing them. */
export async function dismissLetters(
  worker: Worker,
  name: string,
  request: ReplayRequest,
): Promise<{ dismissed: number }> {
  const mailbox = await openFor(worker, name, request);
  let dismissed = 0;
  for await (const round of mailbox ? rounds(mailbox.select(request)) : []) {
    await mailbox?.ledger.settle(round.map((letter) => [letter, 'dismissed']));
    dismissed += round.length;
  }
  return { dismissed };
}

async function openFor(worker: Worker, name: string, { ids }: ReplayRequest): Promise<Mailbox | undefined> {
  await worker.services.configs.catchUp();
  const mailbox = await Mailbox.open(worker, worker.connector(name));
  if (!mailbox && ids?.[0] !== undefined) throw noSuchLetter(name, ids[0]);
  await mailbox?.ledger.prune();
  return mailbox;
}

async function* rounds(batches: AsyncIterable<Found[]>): AsyncGenerator<Found[]> {
  let [round, bytes] = [new Array<Found>(), 0];
  for await (const batch of batches) {
    for (const letter of batch) {
      // Copied, so that a few letters do not keep many fetches in memory.
      const record = unpackRecord(packRecord(letter.record));
      round.push({ ...letter, record });
      const parts = [record.key, record.value, ...record.headers.map(({ value }) => value)];
      bytes += parts.reduce((sum, part) => sum + (part?.length ?? 0), LETTER_BYTES);
      if (bytes < ROUND_BYTES) continue;
      yield round;
      [round, bytes] = [[], 0];
    }
  }
  if (round.length > 0) yield round;
}

/** Gives the fates of a partition's letters as soon as they are known. */
async function* deliver(
  mailbox: Mailbox,
  round: readonly Found[],
  force: boolean,
): AsyncGenerator<[Found, Fate][]> {
  const bySlot = new Map<string, [Found, Original][]>();
  const stranded: [Found, Fate][] = [];
  for (const [letter, original] of await findOriginals(mailbox, round, force)) {
    if (typeof original === 'string') stranded.push([letter, { reason: original }]);
    else if (!bySlot.get(slotId(original))?.push([letter, original]))
      bySlot.set(slotId(original), [[letter, original]]);
  }
  yield stranded;
  for (const pairs of bySlot.values()) {
    const [[, first] = []] = pairs;
    if (!first) continue;
    // After a crash a record may have two letters. It is written once.
    const distinct = new Map(pairs.map(([, { record }]) => [record.offset, record]));
    const records = [...distinct.values()].sort((a, b) => a.offset - b.offset);
    const { topic, partition, topicId } = first;
    const outcomes = await sendPatiently(mailbox, { topic, partition, topicId, records, force });
    const byOffset = new Map(records.map(({ offset }, at) => [offset, outcomes[at]]));
    yield pairs.map(([letter, { record }]) => [letter, fateOf(byOffset.get(record.offset))]);
  }
}

function fateOf(outcome: Outcome = { kind: 'ahead' }): Fate {
  if (outcome.kind === 'refused') return { reason: outcome.reason };
  return outcome.kind === 'unsure' || outcome.kind === 'ahead'
    ? { reason: STILL_OPEN[outcome.kind] }
    : outcome.kind;
}

/** A replay tends to follow a change of config, after which the task is still starting. */
async function sendPatiently(
  { worker, runner: { name } }: Mailbox,
  errand: Errand,
): Promise<readonly Outcome[]> {
  for (const deadline = performance.now() + PATIENCE_MS; ; await sleep(RETRY_MS, worker.services.closing)) {
    try {
      return await sendErrand(worker, name, errand);
    } catch (error) {
      const runner = worker.connector(name);
      const mayStart =
        worker.isRunning &&
        !worker.services.closing.aborted &&
        runner.stored.target === 'RUNNING' &&
        runner.status().tasks.some(({ state }) => state !== 'FAILED');
      const mayPass = error instanceof RefusedError && error.kind === 'unavailable';
      if (!mayPass || !mayStart || performance.now() > deadline) throw error;
    }
  }
}
