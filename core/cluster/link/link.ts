import type { CodecName } from '../../log/batch/compression.js';
import type { AbortedTransaction } from '../../log/producers/aborted.js';
import { recycleBatchMemory } from '../../log/batch/memory.js';
import type { TopicPartition } from '../../sdk/index.js';
import type { ConsumerEvent, ConsumerOptions, TopicSpec, TransactionStep } from '../client.js';

/** What a producer must know of a topic to encode for it. */
export interface TopicLimits {
  readonly name: string;
  readonly id: string;
  readonly partitionCount: number;
  readonly maxBatchBytes: number;
  readonly maxMessageBytes: number;
  readonly compacted: boolean;
  /** Undefined leaves it to the producer. */
  readonly codec: CodecName | undefined;
}

/** Encoded batches of one partition. Their memory is theirs alone, and moves between threads without a copy. */
export interface Chunk extends TopicPartition {
  readonly bytes: Uint8Array;
}

/** Stored batches from below the last stable offset. The reader leaves out those of aborted transactions. */
export interface ReadChunk extends Chunk {
  readonly aborted: readonly AbortedTransaction[];
}

export interface PartitionOffset extends TopicPartition {
  readonly offset: number;
}

/** A consumer's events, but with records still encoded. */
export type LinkEvent =
  | { readonly kind: 'records'; readonly chunks: readonly ReadChunk[] }
  | Exclude<ConsumerEvent, { kind: 'records' | 'idle' }>;

/** One task's line to the back end. Everything that crosses it is plain data, so it can span threads. */
export interface BrokerLink {
  /** Makes the topics that are missing. */
  prepareTopics(topics: readonly { name: string; spec: TopicSpec | undefined }[]): Promise<TopicLimits[]>;
  /** Has the ordering and the durability of `Producer.send`. */
  append(records: readonly Chunk[], positions: readonly Chunk[], step?: TransactionStep): Promise<void>;
  partitionCount(topic: string): Promise<number>;
  subscribe(options: ConsumerOptions): Promise<void>;
  /** Waits for as long as there is nothing to tell. One call at a time; the one after 'revoked' releases those partitions. */
  poll(from: readonly PartitionOffset[]): Promise<LinkEvent>;
  commit(offsets: readonly PartitionOffset[]): Promise<void>;
}

/** A Buffer arrives from another thread as a plain Uint8Array. */
export function bytesOf({ bytes }: Chunk): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Takes back the memory of chunks that the broker has finished with. */
export function recycleChunks(chunks: readonly Chunk[]): void {
  recycleBatchMemory(chunks.map(({ bytes }) => bytes));
}
