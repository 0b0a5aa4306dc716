import type { SourceRecord } from '../data/index.js';
import type { SourcePosition } from './source.js';

export interface SourceTable {
  readonly name: string;
  /** Where its records go, before any transform. */
  readonly topic: string;
}

/** Whether a source whose stored positions are these has sent all that it is going to of what came before a mark. */
export type Mark = (positions: readonly SourcePosition[]) => Promise<boolean>;

/**
 * A source's tables as they are now. It makes no slot, publication or lock, and moves no position, so the source's tasks
 * may be running. Calls come one at a time; an iterable may be left early. `close` is last, after errors too.
 */
export interface TableReader {
  readonly tables: readonly SourceTable[];
  /** Each row once, about a megabyte at a time, as the record that a snapshot or a first poll would make of it. */
  read(table: SourceTable): AsyncIterable<readonly SourceRecord[]>;
  /** Notes the present moment in the database, for these tables. */
  mark(tables: readonly SourceTable[]): Promise<Mark>;
  close(): Promise<void>;
}
