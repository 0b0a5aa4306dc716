import { createHash } from 'node:crypto';
import { BadRecordError, type SinkRecord, type TopicPartition } from '../../core/sdk/index.js';

/*
 * A stored format. A document's external version says which record it came from:
 *
 *   | round: 5 bits | offset: 34 bits | mark: 24 bits |
 *
 * An offset alone cannot tell a replay from a newer record of another partition, topic or life, nor from an
 * edit, which adds 1. The mark names one partition of one life, and an edit spoils it. The round is 0 until a
 * record has to replace a document of a higher version; raising it keeps the offset and mark readable.
 */
const MARK_BITS = 24n;
const MARKS = 1n << MARK_BITS;
const ROUND = MARKS << 34n;
const MAX_VERSION = (1n << 63n) - 1n;
const MAX_OFFSET = 2 ** 39 - 1;

/** Odd, so that no two partitions of a topic share a mark, and large, so that edits do not turn one into the next. */
const PARTITION_STRIDE = 0x9e3779n;

const marks = new WeakMap<TopicPartition, bigint>();

export function markOf(origin: TopicPartition): bigint {
  let mark = marks.get(origin);
  if (mark === undefined) {
    const life = createHash('sha256').update(origin.topicId).digest().readUIntBE(0, 3);
    marks.set(origin, (mark = (BigInt(life) + BigInt(origin.partition) * PARTITION_STRIDE) % MARKS));
  }
  return mark;
}

/**
 * An offset past 34 bits runs into the round. Order holds, and its replays are written rather than skipped.
 * A row that comes from its table, and has no offset, counts as the first record.
 */
export function versionOf(mark: bigint, offset: number): bigint {
  return (BigInt(Math.max(0, Math.min(offset, MAX_OFFSET))) << MARK_BITS) | mark;
}

/** The same for one partition, as a number where that is exact: it is quicker to make and to write. */
export function versioner(mark: bigint): (offset: number) => number | bigint {
  const [small, marks] = [Number(mark), Number(MARKS)];
  const limit = 2 ** 53 / marks;
  return (offset) => (offset >= 0 && offset < limit ? offset * marks + small : versionOf(mark, offset));
}

export type Resolution =
  /** The index has seen a later record of this partition for the same id. */
  | { readonly kind: 'replay' }
  /** `overrides` is true where the stored document did not come from this partition. */
  | { readonly kind: 'rewrite'; readonly version: bigint; readonly overrides: boolean };

/** What to do about a record that the server refused because it holds the higher version `stored`. */
export function resolveConflict(mark: bigint, offset: number, stored: bigint, forced = false): Resolution {
  const ours = versionOf(mark, offset);
  const overrides = stored % MARKS !== mark;
  const withinRound = stored % ROUND;
  if (!forced && !overrides && withinRound > ours) return { kind: 'replay' };
  const version = stored - withinRound + ours + (withinRound > ours ? ROUND : 0n);
  // With no round left, `external_gte` still takes the stored version itself.
  return { kind: 'rewrite', version: version > MAX_VERSION ? stored : version, overrides };
}

/** The version that the user gives in a header. Throws a BadRecordError. */
export function headerVersion({ headers }: SinkRecord, name: string): bigint {
  const value = headers.findLast(({ key }) => key === name)?.value ?? '';
  const text =
    value instanceof Uint8Array
      ? Buffer.from(value).toString()
      : typeof value === 'object'
        ? ''
        : String(value);
  if (/^\d{1,19}$/.test(text) && BigInt(text) <= MAX_VERSION) return BigInt(text);
  throw new BadRecordError(
    `header "${name}" is absent, or is not a whole number from 0 to 2^63 - 1. Give each record one. (external.version.header)`,
  );
}
