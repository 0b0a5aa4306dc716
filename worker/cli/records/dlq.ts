import type { Letter, LetterList, ReplayReport } from '../../runtime/letters/report.js';
import { type ApiOptions, withApi } from '../api.js';
import { EXIT, UsageError } from '../exit.js';
import { count, plural, printable, show, table } from '../output.js';
import { brief, describeContent } from './describe-content.js';

export interface DlqOptions extends ApiOptions {
  readonly cause?: string;
  readonly all?: boolean;
  readonly limit?: number;
  readonly after?: string;
  readonly force?: boolean;
}

const MAX_LEFT = 100;

const route = (name: string, ...rest: string[]): string[] => ['connectors', name, 'dead-letters', ...rest];

export function list(name: string, options: DlqOptions): Promise<void> {
  const { cause = '', after = '', all, limit } = options;
  const query = new URLSearchParams({
    cause,
    after,
    state: all ? 'all' : 'open',
    limit: String(limit),
  }).toString();
  return withApi(options, async (api) =>
    show(options, await api<LetterList>('GET', route(name), { query }), describeList),
  );
}

export function showOne(name: string, id: string, options: DlqOptions): Promise<void> {
  return withApi(options, async (api) =>
    show(options, await api<Letter>('GET', route(name, id)), describeLetter),
  );
}

export function replay(name: string, ids: readonly string[], options: DlqOptions): Promise<void> {
  if (options.dataDir !== undefined)
    throw new UsageError("A replay is the work of the sink's tasks. Start the worker, and give --url.");
  const request = { ids: ids.length > 0 ? ids : undefined, cause: options.cause, force: options.force };
  return withApi(options, async (api) => {
    let total: ReplayReport = { written: 0, superseded: 0, filtered: 0, stillOpen: 0, left: [] };
    do {
      const part = await api<ReplayReport>('POST', route(name, 'replay'), {
        body: { ...request, after: total.next },
      });
      total = {
        written: total.written + part.written,
        superseded: total.superseded + part.superseded,
        filtered: total.filtered + part.filtered,
        stillOpen: total.stillOpen + part.stillOpen,
        left: [...total.left, ...part.left].slice(0, MAX_LEFT),
        next: part.next,
      };
    } while (total.next !== undefined);
    show(options, total, describeReplay);
    if (total.stillOpen > 0) process.exitCode = EXIT.failed;
  });
}

export function dismiss(name: string, ids: readonly string[], options: DlqOptions): Promise<void> {
  const { cause, all = false } = options;
  if (all === (ids.length > 0 || cause !== undefined))
    throw new UsageError('Give either ids or a --cause, or else --all.');
  const body = { ids: ids.length > 0 ? ids : undefined, cause };
  return withApi(options, async (api) =>
    show(
      options,
      await api<{ dismissed: number }>('POST', route(name, 'dismiss'), { body }),
      ({ dismissed }) => `Dismissed ${plural(dismissed, 'dead letter')}.`,
    ),
  );
}

function placeOf({ origin }: Letter): string {
  return origin?.offset === undefined
    ? (origin?.topic ?? '')
    : `${origin.topic}-${origin.partition} offset ${origin.offset}`;
}

function describeList({ topic, open, settled, causes, letters, next, notes }: LetterList): string {
  const byCause = causes.map((each) => [
    each.id,
    count(each.open),
    count(each.settled),
    each.stage ?? '',
    each.message.slice(0, 200),
  ]);
  const rows = letters.map((each) => [
    each.id,
    each.cause,
    each.state,
    placeOf(each),
    brief(each.key, 24),
    brief(each.value, 60),
  ]);
  const parts = [
    topic !== null && `${topic}: ${count(open)} open, ${count(settled)} settled.`,
    causes.length > 0 && table([['CAUSE', 'OPEN', 'SETTLED', 'STAGE', 'MESSAGE'], ...byCause]),
    rows.length > 0 && table([['LETTER', 'CAUSE', 'STATE', 'RECORD', 'KEY', 'VALUE'], ...rows]),
    next !== undefined && `For more, add --after ${next}`,
    ...notes,
  ];
  return printable(parts.filter(Boolean).join('\n\n'));
}

function describeLetter(letter: Letter): string {
  const { id, state, cause, stage, message, timestamp } = letter;
  const lines = [
    `letter  ${id}, ${state}`,
    `cause   ${cause}${stage === undefined ? '' : ` at ${stage}`}: ${message ?? 'No reason was recorded.'}`,
    letter.origin && `record  ${placeOf(letter)}`,
    `time    ${new Date(timestamp).toJSON() ?? timestamp}`,
    describeContent(letter, Infinity),
  ];
  return printable(lines.filter(Boolean).join('\n'));
}

function describeReplay({ written, superseded, filtered, stillOpen, left }: ReplayReport): string {
  const summary = `${count(written)} written, ${count(superseded)} superseded by a newer record, ${count(filtered)} dropped by a transform, ${count(stillOpen)} still open.`;
  return left.length === 0
    ? summary
    : `${summary}\n\n${table([['LETTER', 'WHY'], ...left.map(({ id, reason }) => [id, reason])])}`;
}
