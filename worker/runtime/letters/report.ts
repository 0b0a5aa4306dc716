import type { ShownContent } from '../decode/shown.js';

/** A letter is open until a replay settles it, or a person dismisses it. */
export type LetterState = 'open' | 'written' | 'superseded' | 'filtered' | 'dismissed';

export interface Letter extends ShownContent {
  /** `PARTITION:OFFSET` in the dead-letter topic. */
  readonly id: string;
  /** The id of its cause. */
  readonly cause: string;
  readonly state: LetterState;
  readonly timestamp: number;
  /** The rest comes from its context headers, which `headers` leaves out. */
  readonly stage?: string;
  readonly message?: string;
  /** Where a sink read it, or where a source was sending it. */
  readonly origin?: { readonly topic: string; readonly partition?: number; readonly offset?: number };
}

/** The letters whose messages differ only in numbers and quoted values. */
export interface Cause {
  readonly id: string;
  readonly stage?: string;
  /** That of its first letter. */
  readonly message: string;
  readonly open: number;
  readonly settled: number;
  /** The least and the greatest timestamp of its records. */
  readonly first: number;
  readonly last: number;
}

export interface LetterList {
  /** Null if the connector names no dead-letter topic. */
  readonly topic: string | null;
  /** False for a source. */
  readonly replayable: boolean;
  readonly open: number;
  readonly settled: number;
  /** All of them, whatever was asked for; those with the most open letters come first. */
  readonly causes: readonly Cause[];
  /** One page of those that were asked for, by partition and offset. */
  readonly letters: readonly Letter[];
  /** Send it as `after` for the next page. */
  readonly next?: string;
  readonly notes: readonly string[];
}

/** Which open letters to replay: all of them, unless `cause` or `ids` narrows that. */
export interface ReplayRequest {
  readonly cause?: string;
  readonly ids?: readonly string[];
  /** Writes records although later ones, which may have had the same key, have expired. */
  readonly force?: boolean;
  readonly after?: string;
}

export interface ReplayReport {
  /** These three are settled. */
  readonly written: number;
  readonly superseded: number;
  readonly filtered: number;
  readonly stillOpen: number;
  /** The first hundred of those that are still open. */
  readonly left: readonly { readonly id: string; readonly reason: string }[];
  /** There are more than one request has time for. Send the request again, with this as `after`. */
  readonly next?: string;
}
