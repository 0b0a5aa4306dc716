export interface RecordHeader {
  readonly key: string;
  readonly value: Uint8Array | null;
}

export interface NewRecord {
  readonly timestamp: number;
  readonly key: Uint8Array | null;
  readonly value: Uint8Array | null;
  readonly headers: readonly RecordHeader[];
}

export interface LogRecord extends NewRecord {
  readonly offset: number;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
}
