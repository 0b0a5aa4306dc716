import type { PreviewOutcome, PreviewTarget } from '../../../core/sdk/index.js';
import type { ShownContent } from '../decode/shown.js';

export interface StepRecord extends ShownContent {
  readonly topic: string;
  readonly partition?: number;
  readonly offset?: number;
  readonly timestamp?: number;
  /** As the JSON converter writes a schema. */
  readonly keySchema?: string;
  readonly valueSchema?: string;
}

/** A record after one step. Exactly one of `record`, `outcome`, `dropped` and `error` is there. */
export interface Step {
  readonly connector: string;
  /** A source's are read, transform and bytes. A sink's are bytes (if it reads the topic), converted, transform and sink. */
  readonly stage: 'read' | 'transform' | 'bytes' | 'converted' | 'sink';
  /** A transform's. */
  readonly alias?: string;
  readonly record?: StepRecord;
  readonly outcome?: PreviewOutcome;
  readonly dropped?: true;
  /** Why it is a bad record here. */
  readonly error?: string;
}

/** One record's way. Where several sinks read it, their steps follow each other. */
export interface Trace {
  readonly steps: readonly Step[];
}

export interface PreviewReport {
  readonly records: readonly Trace[];
  readonly targets: readonly (PreviewTarget & { readonly connector: string })[];
  /** What kept a connector from being previewed, such as a database that does not answer. */
  readonly problems: readonly { readonly connector: string; readonly message: string }[];
  readonly notes: readonly string[];
}
