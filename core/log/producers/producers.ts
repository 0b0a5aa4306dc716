import type { Batch, BatchHeader } from '../batch/header.js';
import type { AbortedTransaction } from './aborted.js';
import { outcomeOf } from './marker.js';
import { afterBatch, type ProducerState } from './sequences.js';

/** Past this many in one partition, the longest idle are forgotten before their time. */
export const MAX_PRODUCERS = 50_000;

/** The idempotent and transactional producers of one partition, as of the end of its log. */
export class Producers {
  /** Longest idle first. */
  readonly #states: Map<number, ProducerState>;
  /** Where each open transaction starts, earliest first. */
  readonly #open: Set<number>;
  /** Transactions whose marker is written, but could still be lost in a crash. */
  #ending: { readonly firstOffset: number; readonly markerOffset: number }[] = [];

  constructor(states: ReadonlyMap<number, ProducerState> = new Map()) {
    this.#states = new Map(states);
    const starts = [...states.values()].flatMap(({ transactionStart }) => transactionStart ?? []);
    this.#open = new Set(starts.sort((a, b) => a - b));
  }

  get states(): ReadonlyMap<number, ProducerState> {
    return this.#states;
  }

  /** The start of the earliest transaction whose outcome is not yet durable. */
  get firstUnstableOffset(): number {
    return this.#ending.reduce((least, { firstOffset }) => Math.min(least, firstOffset), this.#firstOpen);
  }

  /**
   * Notes the first sequence seen from a new producer. Were that batch refused, on a full disk say,
   * the one behind it would otherwise be taken in its place, and the two would change order.
   */
  expect({ producerId, producerEpoch, baseSequence }: BatchHeader, now: number): void {
    const state = this.#states.get(producerId);
    if (state && (state.nextSequence !== undefined || state.epoch !== producerEpoch)) return;
    const { batches = [], transactionStart } = state ?? {};
    this.#set(producerId, {
      epoch: producerEpoch,
      nextSequence: baseSequence,
      batches,
      seenAt: now,
      transactionStart,
    });
  }

  /** Takes in a batch that is now in the log. If it aborts a transaction, returns the entry for the index. */
  apply(batch: Batch, now: number): AbortedTransaction | undefined {
    const { producerId, lastOffset } = batch.header;
    if (producerId < 0) return undefined;
    const before = this.#states.get(producerId);
    const after = afterBatch(before, batch.header, now);
    this.#set(producerId, after);
    const firstOffset = before?.transactionStart;
    if (after.transactionStart !== undefined) this.#open.add(after.transactionStart);
    if (after.transactionStart !== undefined || firstOffset === undefined) return undefined;

    this.#open.delete(firstOffset);
    this.#ending.push({ firstOffset, markerOffset: lastOffset });
    if (outcomeOf(batch) === 'commit') return undefined;
    return {
      producerId,
      firstOffset,
      lastOffset,
      lastStableOffset: Math.min(this.#firstOpen, lastOffset + 1),
    };
  }

  durableTo(highWatermark: number): void {
    if (this.#ending.length === 0) return;
    this.#ending = this.#ending.filter(({ markerOffset }) => markerOffset >= highWatermark);
  }

  /** Forgets the producers last seen before this time, unless they have a transaction open. */
  expire(seenBefore: number): void {
    for (const [producerId, { seenAt, transactionStart }] of this.#states) {
      if (seenAt >= seenBefore) return;
      if (transactionStart === undefined) this.#states.delete(producerId);
    }
  }

  get #firstOpen(): number {
    for (const firstOffset of this.#open) return firstOffset;
    return Infinity;
  }

  #set(producerId: number, state: ProducerState): void {
    this.#states.delete(producerId);
    this.#states.set(producerId, state);
    if (this.#states.size <= MAX_PRODUCERS) return;
    for (const [idle, { transactionStart }] of this.#states) {
      if (transactionStart === undefined) return void this.#states.delete(idle);
    }
  }
}
