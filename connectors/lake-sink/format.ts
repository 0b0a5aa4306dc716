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
  /** The file's next bytes. */
  drain(): Uint8Array[];
  /** The file's last bytes. */
  finish(): Uint8Array[];
}

export interface Format {
  readonly extension: string;
  /** Throws a BadRecordError for a schema that the format cannot express. */
  open(schema: Schema, memory: MemoryMeter): FileEncoder;
}
