import type { Operation } from './operation.js';
import { errorType, isPassing, reasonOf, textAt, type Reply } from './reply.js';
import { markOf, resolveConflict } from './version.js';

export interface Answered {
  readonly operation: Operation;
  readonly reply: Reply;
}

/** What remains to be done after a bulk request. */
export interface Triage {
  /** To send again, in this order. */
  readonly again: Operation[];
  /** Documents that the server will never take. */
  readonly malformed: Answered[];
  /** One of the answers that call for a wait before `again`. */
  busy: Reply | undefined;
  /** An answer that is no fault of its document, and will not pass. */
  fatal: Answered | undefined;
  replays: number;
  overrides: number;
}

type Verdict =
  | { readonly kind: 'done' | 'replay' | 'busy' | 'malformed' | 'fatal' }
  | { readonly kind: 'rewrite'; readonly version: bigint; readonly overrides: boolean };

function judge({ operation, reply }: Answered): Verdict {
  const type = errorType(reply);
  if (type === '' && (reply.status < 300 || (reply.status === 404 && operation.action === 'delete'))) {
    return { kind: 'done' };
  }
  if (isPassing(reply) || type === 'index_not_found_exception') return { kind: 'busy' };
  if (reply.status === 409) {
    // An upsert that met another writer.
    if (operation.version === undefined) return { kind: 'busy' };
    // Nothing else shows the version of a deleted document. The id comes first in the text, so read its end.
    const stored = /current version \[(\d+)\][^[]*\[\d+\]$/.exec(textAt(reply.body, 'error', 'reason'))?.[1];
    if (stored === undefined) return { kind: 'fatal' };
    return resolveConflict(markOf(operation.origin), operation.stored.offset, BigInt(stored));
  }
  const faultsIndex =
    /^(?:invalid_index_name|routing_missing|document_source_missing)_exception$/.test(type) ||
    (type === 'illegal_argument_exception' &&
      /in data streams|no write index|pipeline with id/.test(reasonOf(reply)));
  return { kind: reply.status === 400 && !faultsIndex ? 'malformed' : 'fatal' };
}

/** Sorts the answers to one request, so that sending `again` leaves each document as its last record would. */
export function triage(answers: readonly Answered[]): Triage {
  const result: Triage = {
    again: [],
    malformed: [],
    busy: undefined,
    fatal: undefined,
    replays: 0,
    overrides: 0,
  };
  const judged = answers.map((answer) => ({
    answer,
    verdict: judge(answer),
    document: `${answer.operation.index}/${answer.operation.id}`,
  }));

  /** For each document, the last operation that has settled all of it. Earlier ones no longer matter. */
  const settledAt = new Map<string, number>();
  judged.forEach(({ answer, verdict, document }, at) => {
    const isSettled = verdict.kind === 'done' || verdict.kind === 'replay';
    if (isSettled && answer.operation.action !== 'update') settledAt.set(document, at);
  });

  const resent = new Set<string>();
  judged.forEach(({ answer, verdict, document }, at) => {
    const { operation, reply } = answer;
    if (verdict.kind === 'malformed') result.malformed.push(answer);
    else if (verdict.kind === 'fatal') result.fatal ??= answer;
    else if (verdict.kind === 'replay') result.replays++;
    // An upsert that overtook a failed one is merged again after it.
    else if (verdict.kind === 'done' ? resent.has(document) : at > (settledAt.get(document) ?? -1)) {
      resent.add(document);
      result.again.push(verdict.kind === 'rewrite' ? { ...operation, version: verdict.version } : operation);
      if (verdict.kind === 'busy') result.busy ??= reply;
      if (verdict.kind === 'rewrite' && verdict.overrides) result.overrides++;
    }
  });
  return result;
}
