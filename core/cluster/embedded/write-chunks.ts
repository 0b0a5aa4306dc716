import type { Broker } from '../../broker/broker.js';
import type { Topic } from '../../broker/topic.js';
import { type Batch, splitBatches } from '../../log/batch/header.js';
import { DiskFullError } from '../../log/errors.js';
import { bytesOf, type Chunk } from '../link/link.js';

/** Resolves when it is worth trying again, or throws to give up. */
export type OnDiskFull = (error: DiskFullError) => Promise<void>;

/** Resolves when what was written is durable. */
export type Written = () => Promise<void>;

export interface Writing {
  readonly broker: Broker;
  readonly onDiskFull: OnDiskFull;
  /** Called right before each try at an append, with no wait in between. It gives what to append, or throws to give up. */
  readonly admit: (topic: Topic, partition: number, batches: Batch[]) => Batch[];
}

/** Writes chunks of different partitions side by side. It settles only when all of them have. */
export async function writeChunks(writing: Writing, chunks: readonly Chunk[]): Promise<Written> {
  const results = await Promise.allSettled(chunks.map((chunk) => writeChunk(writing, chunk)));
  const written = results.map((result) => {
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  });
  return async () => void (await Promise.all(written.map((durable) => durable())));
}

async function writeChunk({ broker, onDiskFull, admit }: Writing, chunk: Chunk): Promise<Written> {
  const topic = broker.topics.get(chunk.topic, chunk.topicId);
  const log = topic.log(chunk.partition);
  const batches = splitBatches(bytesOf(chunk));
  // One append never spans segments, so a chunk that would not fit in one goes batch by batch.
  const appends: Batch[][] =
    chunk.bytes.length > topic.settings['segment.bytes'] ? batches.map((batch) => [batch]) : [batches];
  let endOffset = 0;
  for (let next = appends.shift(); next;) {
    const admitted = admit(topic, chunk.partition, next);
    try {
      ({ endOffset } = await broker.append(topic, chunk.partition, admitted));
      next = appends.shift();
    } catch (error) {
      // If the topic was deleted meanwhile, that is the error to give.
      broker.topics.get(chunk.topic, chunk.topicId);
      if (!(error instanceof DiskFullError)) throw error;
      await onDiskFull(error);
    }
  }
  return () => log.durable(endOffset);
}
