/** A key or a value for a person to read. It is always text, so that no JSON parser rounds a 64-bit number in it. */
export interface Shown {
  /** `text` is JSON for the first four, and base64 for 'bytes'. */
  readonly format: 'json' | 'avro' | 'protobuf' | 'json-schema' | 'text' | 'bytes';
  readonly text: string;
  /** Its size in the topic, where it has one. */
  readonly bytes?: number;
  readonly schemaId?: number;
  /** `text` is only the beginning. */
  readonly truncated?: boolean;
  /** Why bytes that name a schema could not be read with it. */
  readonly problem?: string;
}

export interface ShownContent {
  readonly key: Shown | null;
  readonly value: Shown | null;
  readonly headers: readonly { readonly key: string; readonly value: Shown | null }[];
}

export interface DecodedRecord extends ShownContent {
  readonly offset: number;
  readonly timestamp: number;
}

export interface DecodedPage {
  readonly records: readonly DecodedRecord[];
  readonly nextOffset: number;
}
