import type { FlushReason, Offsets, SinkContext, TopicPartition } from '../../core/sdk/index.js';
import { nameOf, type Operation } from './operation.js';
import type { Queue } from './queue.js';

/** In a topic of one partition the create is sure to come, though the source may have to start again first. */
const SURE_WAIT_MS = 60_000;
/** Otherwise it has probably gone to another partition. */
const UNSURE_WAIT_MS = 2000;

interface Waiting {
  /** Of the first delete, which a tombstone or a source's replay may repeat. */
  readonly offset: number;
  delete: Operation;
  /** Set by the first flush that finds it waiting. */
  due?: number;
}

/**
 * Holds back the delete of a key change until its create is written, and commits nothing from that delete on.
 * The create may lack values that only the old document has, so a restart must find either that or the new one.
 */
export class KeyChanges {
  readonly #queue: Queue;
  readonly #context: SinkContext;
  readonly #waiting = new Map<TopicPartition, Waiting>();
  #timer: NodeJS.Timeout | undefined;

  constructor(queue: Queue, context: SinkContext) {
    this.#queue = queue;
    this.#context = context;
  }

  /** As the queue's `add`. */
  add(operation: Operation): Promise<void> | undefined {
    const waiting = this.#waiting.get(operation.origin);
    if (waiting) return this.#addBehind(waiting, operation);
    const { origin, stored, moves, reads } = operation;
    if (moves) return void this.#waiting.set(origin, { offset: stored.offset, delete: operation });
    if (reads?.former === undefined) return this.#queue.add(operation);
    // Its delete is in another partition, so the former key may be another row's by now.
    return this.#queue.add({ ...operation, reads: { ...reads, former: undefined } });
  }

  /** Passes on the deletes that have waited long enough, and gives the offsets that are safe once the queue drains. */
  async release(delivered: Offsets, reason: FlushReason): Promise<Offsets> {
    clearTimeout(this.#timer);
    const safe = new Map(delivered);
    let next = Infinity;
    for (const [origin, waiting] of this.#waiting) {
      waiting.due ??= performance.now() + (await this.#patience(origin));
      if (waiting.due <= performance.now()) {
        this.#waiting.delete(origin);
        await this.#queue.add(waiting.delete);
        continue;
      }
      if (safe.has(origin)) safe.set(origin, waiting.offset);
      if (reason !== 'interval' && safe.has(origin)) this.#waiting.delete(origin);
      else next = Math.min(next, waiting.due);
    }
    if (next < Infinity)
      this.#timer = setTimeout(() => this.#context.requestFlush(), next - performance.now()).unref();
    return safe;
  }

  close(): void {
    clearTimeout(this.#timer);
  }

  async #addBehind(waiting: Waiting, operation: Operation): Promise<void> {
    const former = operation.reads?.former;
    const isSameDocument = nameOf(operation) === nameOf(waiting.delete);
    if (isSameDocument && operation.action === 'delete') return void (waiting.delete = operation);
    this.#waiting.delete(operation.origin);
    const takesValues = !isSameDocument && former !== undefined && nameOf(former) === nameOf(waiting.delete);
    if (takesValues) await this.#queue.addAlone(operation);
    await this.#queue.add(waiting.delete);
    if (!takesValues) await this.add(operation);
  }

  async #patience({ topic }: TopicPartition): Promise<number> {
    return (await this.#context.partitionCount?.(topic)) === 1 ? SURE_WAIT_MS : UNSURE_WAIT_MS;
  }
}
