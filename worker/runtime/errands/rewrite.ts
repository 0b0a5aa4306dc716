import { isDeepStrictEqual } from 'node:util';
import { slotId } from '../../../core/cluster/assignment.js';
import {
  type Destination,
  type Effect,
  NO_OFFSET,
  NoKeyError,
  type Rejection,
  type SinkRecord,
  type StoredRecord,
  type TopicPartition,
} from '../../../core/sdk/index.js';
import type { SinkPipeline } from '../tasks/sink-pipeline.js';
import { type Errand, type Outcome, unpackRecord } from './errand.js';
import { readRange, type TopicLog } from './topic-log.js';

export interface Means {
  readonly log: TopicLog;
  readonly pipeline: SinkPipeline;
  readonly redact: (message: string) => string;
  /** Says what a key is. Without it, a key is a record's own, byte for byte. */
  readonly destination: Destination | undefined;
}

interface Candidate {
  readonly record: SinkRecord;
  readonly target: string | undefined;
  /** The first offset that may supersede it. */
  readonly since: number;
}

/** One errand's records, and what has become of each so far. */
export class Rewrite {
  readonly #errand: Errand;
  readonly #partition: TopicPartition;
  readonly #means: Means;
  readonly #stored: readonly StoredRecord[];
  readonly #own: ReadonlySet<StoredRecord>;
  readonly #settled = new Map<StoredRecord, Outcome>();
  readonly #candidates = new Map<string, Candidate[]>();
  /** By their own keys, the records that are in doubt if a later one with that key cannot be placed. */
  readonly #wary = new Map<string, StoredRecord[]>();
  /** By offset, the records that are in doubt unless they are still in the topic. Compaction takes one only for a later one, which may be a delete that is gone too. */
  readonly #unseen = new Map<number, StoredRecord>();
  #records: readonly SinkRecord[] = [];
  #checkedTo = Infinity;

  constructor(errand: Errand, partition: TopicPartition, means: Means) {
    this.#errand = errand;
    this.#partition = partition;
    this.#means = means;
    this.#stored = errand.records.map(unpackRecord);
    this.#own = new Set(this.#stored);
  }

  /** Those that nothing has spoken against. */
  get wanted(): SinkRecord[] {
    return this.#records.filter(({ stored }) => !this.#settled.has(stored));
  }

  get outcomes(): Outcome[] {
    return this.#stored.map((stored) => this.#settled.get(stored) ?? { kind: 'written' });
  }

  /** False for a record that is not one of the errand's. A sink may hand back a copy. */
  refuse({ origin, stored }: Rejection['record'], reason: string): boolean {
    if (slotId(origin) !== slotId(this.#partition)) return false;
    const own = this.#own.has(stored)
      ? stored
      : this.#stored.find(
          (each) => each.offset === stored.offset && isDeepStrictEqual(each.value, stored.value),
        );
    if (own) this.#settled.set(own, { kind: 'refused', reason });
    return own !== undefined;
  }

  async convert(): Promise<void> {
    const { records, rejections } = await this.#means.pipeline.convert(this.#partition, this.#stored);
    const passed = new Set(records.map(({ stored }) => stored));
    const reasons = new Map(rejections.map(({ content, error }) => [content, error.message]));
    for (const stored of this.#stored) {
      const reason = reasons.get(stored);
      if (reason !== undefined)
        this.#settled.set(stored, { kind: 'refused', reason: this.#means.redact(reason) });
      else if (!passed.has(stored)) this.#settled.set(stored, { kind: 'filtered' });
    }
    this.#records = records;
    const effects = await this.#effects(records);
    records.forEach((record, at) => {
      const effect = effects?.[at];
      // The task may yet take what cannot be placed now, as by adding a column: the record's own key stands in.
      const id = (effect && idOf(effect)) ?? this.#ownKey(record.stored);
      if (id === undefined) return;
      const since = this.#errand.since ?? record.stored.offset + 1;
      const target = effect && 'target' in effect ? effect.target : undefined;
      const alike = this.#candidates.get(id) ?? [];
      alike.push({ record, target, since });
      this.#candidates.set(id, alike);
      this.#checkedTo = Math.min(this.#checkedTo, since);
      const own =
        this.#errand.force || this.#errand.since !== undefined ? undefined : this.#ownKey(record.stored);
      if (own === undefined) return;
      if (!this.#wary.get(own)?.push(record.stored)) this.#wary.set(own, [record.stored]);
      if (record.stored.offset === NO_OFFSET) return;
      this.#unseen.set(record.stored.offset, record.stored);
      this.#checkedTo = Math.min(this.#checkedTo, record.stored.offset);
    });
  }

  /** Reads on, to find the records that supersede ours. */
  async checkUpTo(offset: number): Promise<void> {
    const { log, pipeline } = this.#means;
    const from = this.#checkedTo;
    if (from >= offset) return;
    let start = await log.startOffset(this.#partition);
    for await (const batch of readRange(log, this.#partition, Math.max(from, start), offset)) {
      const { records } = await pipeline.convert(this.#partition, batch);
      const effects = await this.#effects(records);
      records.forEach(({ stored }, at) => this.#meet(stored, effects?.[at]));
      if (this.#wary.size === 0) continue;
      const placed = new Set(
        records.flatMap(({ stored }, at) =>
          ['none', 'refused'].includes(effects?.[at]?.kind ?? '') ? [] : stored,
        ),
      );
      for (const later of batch) {
        this.#unseen.delete(later.offset);
        if (!placed.has(later)) this.#doubt(later);
      }
    }
    this.#checkedTo = offset;
    start = await log.startOffset(this.#partition);
    for (const [at, stored] of this.#unseen)
      if (at >= start && at < offset && !this.#settled.has(stored))
        this.#settled.set(stored, { kind: 'unsure' });
    if (this.#errand.force || from >= start) return;
    for (const { record, since } of [...this.#candidates.values()].flat())
      if (since < start && !this.#settled.has(record.stored))
        this.#settled.set(record.stored, { kind: 'unsure' });
  }

  leaveOutFrom(offset: number): void {
    for (const { stored } of this.wanted)
      if (stored.offset !== NO_OFFSET && stored.offset >= offset)
        this.#settled.set(stored, { kind: 'ahead' });
  }

  #meet(later: StoredRecord, effect: Effect | undefined): void {
    const ids = [effect && idOf(effect), this.#ownKey(later)];
    const rivals =
      effect?.kind === 'truncate'
        ? [...this.#candidates.values()]
            .flat()
            .filter(({ target }) => (target ?? effect.target) === effect.target)
        : ids.flatMap((id) => (id === undefined ? [] : (this.#candidates.get(id) ?? [])));
    for (const { record, since } of rivals)
      if (later.offset >= since) this.#settled.set(record.stored, { kind: 'superseded', by: later.offset });
  }

  /** What this config refuses or drops, an earlier one may have written. */
  #doubt(later: StoredRecord): void {
    for (const stored of this.#wary.get(this.#ownKey(later) ?? '') ?? [])
      if (later.offset > stored.offset && !this.#settled.has(stored))
        this.#settled.set(stored, { kind: 'unsure' });
  }

  /** In files, no record takes another's place. */
  #ownKey({ key }: StoredRecord): string | undefined {
    return key && this.#means.destination?.kind !== 'files' ? `\0${key.toString('latin1')}` : undefined;
  }

  /** A topic at a time, since each may lead to another table, and only some of those may have keys. */
  async #effects(records: readonly SinkRecord[]): Promise<(Effect | undefined)[] | undefined> {
    const { destination } = this.#means;
    if (destination?.kind !== 'keyed') return undefined;
    const found = new Map<SinkRecord, Effect | undefined>();
    for (const topic of new Set(records.map((record) => record.topic))) {
      const own = records.filter((record) => record.topic === topic);
      const effects = await destination.effects(own).catch((error: unknown) => {
        if (error instanceof NoKeyError) return [];
        throw error;
      });
      own.forEach((record, at) => found.set(record, effects[at]));
    }
    return records.map((record) => found.get(record));
  }
}

function idOf(effect: Effect): string | undefined {
  return 'key' in effect ? `${effect.target}\0${effect.key}` : undefined;
}
