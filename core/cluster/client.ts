import type { Header, RawConfig, StoredRecord, TopicPartition } from '../sdk/index.js';

/**
 * How a task reaches topics, on whichever thread it runs. Records cross this seam serialised, and its
 * errors are the SDK's kinds.
 */
export interface TopicClient {
  producer(options: ProducerOptions): Producer;
  consumer(options: ConsumerOptions): Promise<Consumer>;
}

export interface SerializedRecord {
  readonly topic: string;
  readonly partition?: number;
  readonly timestamp: number;
  readonly key: Uint8Array | null;
  readonly value: Uint8Array | null;
  readonly headers: readonly Header[];
}

export interface TopicSpec {
  /** Left out, the cluster's default. */
  readonly partitions?: number;
  readonly config?: RawConfig;
}

/** Chooses a partition, from 0 to `partitionCount` - 1, for a record that names none. */
export type Partitioner = (record: SerializedRecord, partitionCount: number) => number;

export interface ProducerOptions {
  /** Called once for each topic. Left out, Kafka's default. */
  readonly partitioner?: () => Partitioner;
  /** How to make a topic that is missing. Undefined leaves that to the cluster's own setting. */
  readonly topicSpec?: (topic: string) => TopicSpec | undefined;
}

export interface Producer {
  /**
   * Resolves when the records and then the positions are durable. Calls may overlap and keep their order:
   * positions are stored only once this call's records and all earlier ones are durable, and once one
   * call has failed all later ones fail. While the disk is at its limit, a call waits.
   */
  send(records: readonly SerializedRecord[], positions?: readonly SerializedRecord[]): Promise<void>;
  /** Resolves when the bytes of every record sent so far may be overwritten. */
  copied(): Promise<void>;
}

/** Topics by name, or by a Java regular expression that matches the whole name. A pattern never matches an internal topic. */
export type Subscription = { readonly topics: readonly string[] } | { readonly pattern: string };

export interface ConsumerOptions {
  readonly group: string;
  readonly clientId: string;
  readonly subscription: Subscription;
  /** How many members are starting together, so that the first need not take everything only to give it up. */
  readonly expectedMembers: number;
}

export interface Gained {
  readonly partition: TopicPartition;
  readonly committed: number | undefined;
  /** The last commit was not a task's own: someone has moved the group's offset. */
  readonly wasReset: boolean;
  readonly startOffset: number;
  readonly endOffset: number;
}

export interface Fetched {
  readonly partition: TopicPartition;
  readonly records: readonly StoredRecord[];
  /** Past the last record, and past any gap after it. */
  readonly nextOffset: number;
}

export type ConsumerEvent =
  | { readonly kind: 'idle' }
  | { readonly kind: 'records'; readonly fetched: readonly Fetched[] }
  /** Each is read once `seek` has said from where. Empty for a member that joined and got nothing. */
  | { readonly kind: 'gained'; readonly partitions: readonly Gained[] }
  /** No more is read from these. Commit what is safe; the next poll hands them on. */
  | { readonly kind: 'revoked'; readonly partitions: readonly TopicPartition[] }
  | {
      readonly kind: 'out-of-range';
      readonly partition: TopicPartition;
      readonly offset: number;
      readonly startOffset: number;
      readonly endOffset: number;
    };

/** A member of a consumer group. If the group drops it, every call throws a TransientError. */
export interface Consumer {
  /** Gives 'idle' when the time is up or the signal aborts. */
  poll(maxWaitMs: number, signal: AbortSignal): Promise<ConsumerEvent>;
  seek(partition: TopicPartition, offset: number): void;
  /** Resolves when the offsets are durable. */
  commit(offsets: ReadonlyMap<TopicPartition, number>): Promise<void>;
}
