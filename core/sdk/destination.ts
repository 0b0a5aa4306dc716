import type { SinkRecord, TopicPartition } from '../data/index.js';

/**
 * A row or a document, by column or field. Two values that the destination holds as the same have the same text,
 * whether they come from a record or from the destination. Where a write merges nested objects, name each leaf by its path.
 */
export type Cells = ReadonlyMap<string, string>;

export interface Entry {
  /** Tells it from every other entry of its target. People see it, and `lookUp` and `remove` get it back. */
  readonly key: string;
  readonly cells: Cells;
}

/** What writing one record does. A target is a table or an index, by the name that the sink writes to. */
export type Effect =
  | (Entry & {
      readonly kind: 'write';
      readonly target: string;
      /** The stored cells that outlive this write: those named, or all that `cells` lacks. Left out, none. */
      readonly keeps?: readonly string[] | 'rest';
    })
  | { readonly kind: 'delete'; readonly target: string; readonly key: string }
  | { readonly kind: 'truncate'; readonly target: string }
  /** The sink passes over it. */
  | { readonly kind: 'none' }
  /** The sink would throw a BadRecordError with this message. */
  | { readonly kind: 'refused'; readonly reason: string };

/**
 * A destination in which a key's last record decides what is stored. Tasks may be writing to it meanwhile.
 * The runtime makes one call at a time, reads an iterable to its end or leaves it before the next call, and calls
 * `close` last, after errors too. Only `remove` changes anything.
 */
export interface KeyedDestination {
  readonly kind: 'keyed';
  /** One effect for each record, in their order. It makes no table or index. */
  effects(records: readonly SinkRecord[]): Promise<Effect[]>;
  /** Every entry once, in any order, about a megabyte at a time, with all that was flushed before the call. None if the target is missing. */
  scan(target: string): AsyncIterable<readonly Entry[]>;
  /** Those of at most 1,000 keys that are there at this moment. */
  lookUp(target: string, keys: readonly string[]): Promise<Entry[]>;
  /** Removes at most 1,000 entries, durably. A record that a task writes for one of the keys afterwards must still land. */
  remove(target: string, keys: readonly string[]): Promise<void>;
  close(): Promise<void>;
}

/** One commit of one partition: the files that hold its offsets `from` up to, but not including, `to`. */
export interface FileCommit {
  readonly from: number;
  readonly to: number;
  readonly files: readonly string[];
}

export interface FileDifference {
  readonly kind: 'missing' | 'different' | 'extra';
  readonly file: string;
  /** How many records it concerns, where that is known. */
  readonly records?: number;
  /** Their offsets, or the first 1,000 of them, where those are known. */
  readonly offsets?: readonly number[];
  readonly detail?: string;
}

/** Reads a commit's records from the topic anew at each call: converted and transformed, in order, without its dead letters. */
export type CommitRecords = () => AsyncIterable<readonly SinkRecord[]>;

/**
 * A destination that holds records by offset, in files that never change once committed. Tasks may be adding files
 * meanwhile. Calls come one at a time, but `check` and `restore` come between the steps of `commits`. `close` is last.
 */
export interface FileDestination<Commit extends FileCommit = FileCommit> {
  readonly kind: 'files';
  /** The commits of this life of the partition, oldest first. A commit that a live task is still publishing is left out. */
  commits(partition: TopicPartition): AsyncIterable<Commit>;
  /**
   * Compares a commit's files with its records. `records` is undefined where retention or compaction may have taken
   * some of them: then check what the commit itself tells, such as that each file is there and whole.
   */
  check(commit: Commit, records: CommitRecords | undefined): Promise<FileDifference[]>;
  /** Writes these files of the commit again, so that readers see each whole or not at all, and no record twice. */
  restore?(commit: Commit, files: readonly string[], records: CommitRecords): Promise<void>;
  /** Whether the sink passes over a record, so that no commit need cover it. */
  skips?(record: SinkRecord): boolean;
  /** Files that readers would take for this partition's, and that no commit names, nor will. */
  strays?(partition: TopicPartition): AsyncIterable<string>;
  /** Removes a file that `strays` gave. */
  remove?(file: string): Promise<void>;
  close(): Promise<void>;
}

export type Destination = KeyedDestination | FileDestination;
