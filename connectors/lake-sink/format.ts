import type { Schema, Value } from '../../core/sdk/index.js';

/** The bytes that all of a task's encoders hold. Each adds what it allocates and takes away what it lets go. */
export interface MemoryMeter {
  bytes: number;
}

/** Turns values of one schema into the bytes of one file. It does no I/O. */
export interface FileEncoder {
  /** What `drain` would let go. */
  readonly bufferedBytes: number;
  /** An estimate of what stays in memory until `finish`, which the meter does not count. */
  readonly retainedBytes: number;
  /** Keeps no reference to the value. Throws a BadRecordError, leaving no trace, if it cannot be stored exactly. */
  append(value: Value): void;
  /** Throws what `append` would, and adds nothing to the file. */
  check(value: Value): void;
  /** The file's next bytes. It lets go of all that the meter counts. */
  drain(): Uint8Array[];
  /** The file's last bytes. */
  finish(): Uint8Array[];
}

/** A finished file, wherever it is kept. */
export interface ByteSource {
  readonly size: number;
  /** Exactly these bytes, which lie within the file. */
  read(start: number, length: number): Promise<Buffer>;
}

export interface FileContents {
  /** Null where the file declares none. */
  readonly schema: Schema | null;
  /** Undefined where only reading the rows would tell. */
  readonly count: number | undefined;
  /** The rows in order, a bounded number at a time. It can be iterated once. */
  readonly batches: AsyncIterable<Value[]>;
}

/** A file that is cut short, damaged or of another format. The message completes "the file ...". */
export class UnreadableFile extends Error {}

export interface Format {
  /** With the dot, and with `.gz` where the whole file is compressed. */
  readonly extension: string;
  /** What Confluent's S3 sink puts before Parquet's extension, such as `.snappy`. */
  readonly codecExtension?: string;
  /** If not, nothing need be inferred for records with no schema: open their file with ANY_JSON. */
  readonly needsSchema: boolean;
  /** A file states its rows' schema name, which may be all that tells two kinds of event apart. */
  readonly keepsName?: boolean;
  /** Throws a BadRecordError for a schema that the format cannot express. */
  open(schema: Schema, memory: MemoryMeter): FileEncoder;
}
