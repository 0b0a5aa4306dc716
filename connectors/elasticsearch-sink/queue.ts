import type { Batch } from './batch.js';
import type { BulkSender } from './bulk.js';
import type { Settings } from './config.js';
import type { KeptValues } from './kept-values.js';
import { Lane } from './lane.js';
import type { Operation } from './operation.js';

/** For all of a task's requests, waiting and under way. */
const MAX_BUFFERED_BYTES = 64 * 1024 * 1024;

/**
 * Spreads operations over lanes by id. Requests overlap, yet a document is in at most one of them, so neither a
 * retry nor a rewrite can overtake a later record of its key.
 */
export class Queue {
  readonly #lanes: readonly Lane[];
  #stopped: { readonly error: unknown } | undefined;

  constructor(sender: BulkSender, kept: KeptValues, settings: Settings, onFailure: () => void) {
    // A lane holds two requests.
    const perSide = Math.max(1, Math.floor(settings['max.buffered.records'] / 2));
    const maxRecords = Math.min(settings['batch.size'], perSide);
    const length = Math.min(settings['max.in.flight.requests'], Math.floor(perSide / maxRecords));
    const wantedBytes = settings['bulk.size.bytes'] < 0 ? Infinity : settings['bulk.size.bytes'];
    const maxBytes = Math.min(wantedBytes, MAX_BUFFERED_BYTES / (2 * length));
    const options = {
      maxRecords,
      lingerMs: settings['linger.ms'],
      maxBytes: () => Math.min(maxBytes, sender.maxBytes),
      deliver: async (batch: Batch) => {
        try {
          if (this.#stopped) return;
          if (!batch.hasReads) return await sender.deliverBatch(batch);
          for await (const part of kept.complete(batch.operations())) await sender.deliver(part);
        } catch (error) {
          if (this.#stopped) return;
          this.#stopped = { error };
          onFailure();
        }
      },
    };
    this.#lanes = Array.from({ length }, () => new Lane(options));
  }

  /** Gives a promise only when the operation has to wait for room; await it before adding another. */
  add(operation: Operation): Promise<void> | undefined {
    const lane = this.#lanes[hash(operation.id) % this.#lanes.length];
    if (!lane) throw new RangeError('a queue has at least one lane');
    if (lane.add(operation)) return undefined;
    return lane.makeRoom().then(() => {
      this.throwIfFailed();
      lane.add(operation);
    });
  }

  /** For an operation that takes values from another document, which may be in another lane. */
  async addAlone(operation: Operation): Promise<void> {
    await this.drain();
    await this.add(operation);
    await this.drain();
  }

  /** Resolves when everything that was added has been delivered. */
  async drain(): Promise<void> {
    await Promise.all(this.#lanes.map((lane) => lane.drain()));
    this.throwIfFailed();
  }

  throwIfFailed(): void {
    if (this.#stopped) throw this.#stopped.error;
  }

  /** Drops what is waiting, and resolves when the requests under way have ended. */
  async close(): Promise<void> {
    this.#stopped ??= { error: new Error('the task is closed') };
    await Promise.all(this.#lanes.map((lane) => lane.drain()));
  }
}

/** FNV-1a, cut to a small integer. */
function hash(id: string): number {
  let state = 0x811c9dc5;
  for (let at = 0; at < id.length; at++) state = Math.imul(state ^ id.charCodeAt(at), 0x01000193);
  return state >>> 2;
}
