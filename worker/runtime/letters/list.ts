import { decoderFor } from '../decode/browse.js';
import type { Decoder } from '../decode/decoder.js';
import type { Worker } from '../worker.js';
import { causeOf, fact, originOf, withoutContext } from './context.js';
import { compare, deadLetterTopic, type Found, idOf, Mailbox, noSuchLetter, placeOf } from './mailbox.js';
import type { Cause, Letter, LetterList } from './report.js';

const MAX_CAUSES = 200;
const NO_REASON = 'No reason was recorded.';

export interface ListRequest {
  readonly cause?: string;
  readonly all: boolean;
  readonly limit: number;
  readonly after?: string;
}

/** It reads the whole topic, and keeps only the counts and one page. */
export async function listLetters(worker: Worker, name: string, request: ListRequest): Promise<LetterList> {
  const runner = worker.connector(name);
  const past = request.after === undefined ? undefined : placeOf(request.after);
  const mailbox = await Mailbox.open(worker, runner);
  const decoder = decoderFor(worker.services, runner.setup);
  const causes = new Map<string, { -readonly [Field in keyof Cause]: Cause[Field] }>();
  const totals = { open: 0, settled: 0 };
  const letters: Letter[] = [];
  let [unexplained, ungrouped, hasMore] = [0, 0, false];
  for await (const batch of mailbox?.read() ?? []) {
    for (const found of batch) {
      const { record, state } = found;
      const [id, tally] = [causeOf(record), state === 'open' ? 'open' : 'settled'] as const;
      if (!causes.has(id) && causes.size < MAX_CAUSES) {
        const [stage, message = NO_REASON] = [fact(record, 'stage'), fact(record, 'exception.message')];
        causes.set(id, { id, stage, message, open: 0, settled: 0, first: Infinity, last: -Infinity });
      }
      const cause = causes.get(id);
      if (cause) {
        cause[tally]++;
        cause.first = Math.min(cause.first, record.timestamp);
        cause.last = Math.max(cause.last, record.timestamp);
      } else ungrouped++;
      totals[tally]++;
      if (state === 'open' && fact(record, 'stage') === undefined) unexplained++;

      if ((request.cause ?? id) !== id || (state !== 'open' && !request.all)) continue;
      if (past && compare(found, past) <= 0) continue;
      if (letters.length < request.limit) letters.push(await letterOf(found, decoder));
      else hasMore = true;
    }
  }

  const topic = deadLetterTopic(runner) ?? null;
  const sharers = unexplained > 0 ? (mailbox?.sharers ?? []) : [];
  const notes = [
    topic === null &&
      `${name} keeps no dead letters. Set errors.tolerance=all and errors.deadletterqueue.topic.name.`,
    unexplained > 0 &&
      'Some letters do not say why they were set aside. A replay finds their records in the topic, and gives the reason ' +
        'for each that is still bad. Set errors.deadletterqueue.context.headers.enable=true for later ones.',
    sharers.length > 0 &&
      `Those may belong to ${sharers.join(' or ')}, whose dead letters go to the same topic.`,
    ungrouped > 0 &&
      `Only the first ${MAX_CAUSES} causes are shown. Letters with other causes: ${ungrouped}.`,
    runner.type === 'source' && totals.open > 0 && SOURCE_ADVICE,
  ].filter((note) => typeof note === 'string');
  return {
    topic,
    replayable: runner.type === 'sink',
    ...totals,
    causes: [...causes.values()].sort((a, b) => b.open - a.open),
    letters,
    next: hasMore ? letters.at(-1)?.id : undefined,
    notes,
  };
}

export const SOURCE_ADVICE =
  "A source's dead letters cannot be replayed, since they never had a place in a topic to tell what is newer. " +
  'Mend the cause, have the source read them again (update the row, or give the line or the job anew), and dismiss them.';

export async function showLetter(worker: Worker, name: string, id: string): Promise<Letter> {
  const [runner, place] = [worker.connector(name), placeOf(id)];
  const mailbox = await Mailbox.open(worker, runner);
  for await (const [found] of mailbox?.read(place, place) ?? [])
    if (found) return letterOf(found, decoderFor(worker.services, runner.setup));
  throw noSuchLetter(name, id);
}

async function letterOf(found: Found, decoder: Decoder): Promise<Letter> {
  const { record, state } = found;
  const origin = originOf(record);
  return {
    id: idOf(found),
    cause: causeOf(record),
    state,
    timestamp: record.timestamp,
    stage: fact(record, 'stage'),
    message: fact(record, 'exception.message'),
    origin,
    ...(await decoder.content(origin?.topic ?? '', withoutContext(record))),
  };
}
