/** Something that a sink would make, or find and use: a table, an index, a file. */
export interface PreviewTarget {
  /** A noun for a person: 'table', 'index', 'file'. */
  readonly kind: string;
  /** For a file, its whole path. */
  readonly name: string;
  /** Undefined where that was not looked up. */
  readonly exists?: boolean;
  /** What it would be made or altered with: SQL, a mapping as JSON, a file's schema. */
  readonly definition?: string;
}

export type PreviewOutcome =
  /** `action` is a verb such as 'upsert' or 'delete'; `content` is the row or document as text. */
  | { readonly action: string; readonly target: string; readonly key?: string; readonly content?: string }
  /** Why the sink would pass over the record. */
  | { readonly skipped: string }
  /** The message of the BadRecordError that it would get. */
  | { readonly refused: string };

/** Plain data, since it crosses threads and is served as JSON. */
export interface SinkPreview {
  readonly targets: readonly PreviewTarget[];
  /** One for each record, in their order. */
  readonly outcomes: readonly PreviewOutcome[];
}
