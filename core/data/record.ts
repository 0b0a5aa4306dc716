import type { Schema } from './schema.js';
import type { Value } from './value.js';

/** A header as its topic holds it. */
export interface Header {
  readonly key: string;
  readonly value: Uint8Array | null;
}

/** A header as connectors and transforms see it. */
export interface TypedHeader {
  readonly key: string;
  readonly schema: Schema | null;
  readonly value: Value;
}

interface Content {
  readonly topic: string;
  readonly key: Value;
  readonly keySchema: Schema | null;
  /** Null is a tombstone. */
  readonly value: Value;
  readonly valueSchema: Schema | null;
}

export interface SourceRecord extends Content {
  /** Left out, the key decides; without a key, batches take turns. */
  readonly partition?: number;
  /** Milliseconds since the epoch. Left out, the time of sending. */
  readonly timestamp?: number;
  readonly headers?: readonly TypedHeader[];
}

/**
 * One partition in one life of a topic: a topic made again under the same name has another id, and its
 * offsets start again. A task gets the same object for as long as it owns the partition, so it can key a Map.
 */
export interface TopicPartition {
  readonly topic: string;
  /** 22 characters of URL-safe base64. */
  readonly topicId: string;
  readonly partition: number;
}

/** A record as its topic holds it. */
export interface StoredRecord {
  readonly offset: number;
  readonly timestamp: number;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers: readonly Header[];
}

/** `topic` names the destination and may have been changed on the way; `origin` and `stored` never are. */
export interface SinkRecord extends Content {
  readonly timestamp: number;
  readonly headers: readonly TypedHeader[];
  readonly origin: TopicPartition;
  /** Its bytes are views of a whole fetch, which stays in memory while any of them is held. */
  readonly stored: StoredRecord;
  /** What the converter gave, if no transform followed. While its `value` is this record's, a sink may write its `json`. */
  readonly converted?: { readonly value: Value; readonly json?: Uint8Array };
}
