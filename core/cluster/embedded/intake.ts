import type { Broker } from '../../broker/broker.js';
import { codecOf } from '../../broker/topic-config.js';
import { type Batch, splitBatches } from '../../log/batch/header.js';
import { DiskFullError } from '../../log/errors.js';
import type { TopicSpec } from '../client.js';
import { bytesOf, type Chunk, type TopicLimits } from '../link/link.js';

/** Resolves when it is worth trying again, or throws to give up. */
export type OnDiskFull = (error: DiskFullError) => Promise<void>;

type Written = () => Promise<void>;

/** The broker's half of a producer: writes its chunks in order, and its positions once those are durable. */
export class Intake {
  readonly #broker: Broker;
  readonly #onDiskFull: OnDiskFull;
  /** Three chains, which later appends wait on in turn. A rejection in one therefore fails all that follow. */
  #recordsWritten: Promise<unknown> = Promise.resolve();
  #positionsWritten: Promise<unknown> = Promise.resolve();
  #settled: Promise<unknown> = Promise.resolve();
  #failure: { readonly error: unknown } | undefined;

  constructor(broker: Broker, onDiskFull: OnDiskFull) {
    this.#broker = broker;
    this.#onDiskFull = onDiskFull;
  }

  async prepareTopics(
    wanted: readonly { name: string; spec: TopicSpec | undefined }[],
  ): Promise<TopicLimits[]> {
    const limits: TopicLimits[] = [];
    for (const { name, spec } of wanted) {
      const { id, partitions, settings } = await this.#broker.topicToWrite(name, spec);
      limits.push({
        name,
        id,
        partitionCount: partitions.length,
        maxBatchBytes: Math.min(settings['max.message.bytes'], settings['segment.bytes']),
        maxMessageBytes: settings['max.message.bytes'],
        compacted: settings['cleanup.policy'].includes('compact'),
        codec: settings['compression.type'] === 'producer' ? undefined : codecOf(settings),
      });
    }
    return limits;
  }

  append(records: readonly Chunk[], positions: readonly Chunk[]): Promise<void> {
    // The next append need not wait for this one's fsync, only for its write.
    const recordsWritten = this.#recordsWritten.then(() => this.#write(records));
    const recordsDurable = recordsWritten.then((durable) => durable());
    // A position stored before its records, or before earlier ones, are durable would skip them after a crash.
    const positionsWritten = Promise.all([this.#positionsWritten, recordsDurable]).then(() =>
      this.#write(positions),
    );
    const done = positionsWritten.then((durable) => durable());
    this.#recordsWritten = recordsWritten;
    this.#positionsWritten = positionsWritten;
    const noted = done.catch((error: unknown) => void (this.#failure ??= { error }));
    this.#settled = this.#settled.then(() => noted);
    return done;
  }

  /** Writes nothing more, and resolves when what was being written has settled, so that a successor reads true positions. */
  async close(reason: Error): Promise<void> {
    this.#failure ??= { error: reason };
    await this.#settled;
  }

  async #write(chunks: readonly Chunk[]): Promise<Written> {
    const results = await Promise.allSettled(chunks.map((chunk) => this.#writeChunk(chunk)));
    const written = results.map((result) => {
      if (result.status === 'rejected') throw result.reason;
      return result.value;
    });
    return async () => void (await Promise.all(written.map((durable) => durable())));
  }

  async #writeChunk(chunk: Chunk): Promise<Written> {
    const topic = this.#broker.topics.get(chunk.topic, chunk.topicId);
    const log = topic.log(chunk.partition);
    const batches = splitBatches(bytesOf(chunk));
    // One append never spans segments, so a chunk that would not fit in one goes batch by batch.
    const appends: Batch[][] =
      chunk.bytes.length > topic.settings['segment.bytes'] ? batches.map((batch) => [batch]) : [batches];
    let endOffset = 0;
    for (let next = appends.shift(); next;) {
      if (this.#failure) throw this.#failure.error;
      try {
        ({ endOffset } = await this.#broker.append(topic, chunk.partition, next));
        next = appends.shift();
      } catch (error) {
        // If the topic was deleted meanwhile, that is the error to give.
        this.#broker.topics.get(chunk.topic, chunk.topicId);
        if (!(error instanceof DiskFullError)) throw error;
        await this.#onDiskFull(error);
      }
    }
    return () => log.durable(endOffset);
  }
}
