import type { Connection, Submittable } from 'pg';
import type { TextRow } from '../../sql/postgres/exchange.js';
import type { Command } from './statements.js';

const COPY_DONE = Buffer.from([0x63, 0, 0, 0, 4]);

/**
 * Several commands and the data of their COPYs, sent at once, so that the server works through them while this thread
 * encodes the next batch. After an error the server drops the data that is left. `pg` makes the `handle…` calls.
 */
export class Script implements Submittable {
  /** Of the last command that returned a result set. */
  rows: TextRow[] = [];
  /** The rows that each command touched. */
  readonly counts: number[] = [];
  readonly #sql: string;
  #data: Buffer[];
  readonly #onEnd: (error?: unknown) => void;

  constructor(commands: Iterable<Command>, onEnd: (error?: unknown) => void) {
    const statements: string[] = [];
    this.#data = [];
    for (const { sql, data } of commands) {
      statements.push(sql);
      if (data !== undefined) this.#data.push(data, COPY_DONE);
    }
    this.#sql = statements.join(';\n');
    this.#onEnd = onEnd;
  }

  submit(connection: Connection): void {
    connection.stream.cork();
    connection.query(this.#sql);
    for (const message of this.#data) connection.stream.write(message);
    connection.stream.uncork();
    this.#data = [];
  }

  handleRowDescription(): void {
    this.rows = [];
  }

  handleDataRow({ fields }: { fields: TextRow }): void {
    this.rows.push(fields);
  }

  handleCopyInResponse(): void {
    // The data is already on its way.
  }

  handleCommandComplete({ text }: { text: string }): void {
    this.counts.push(Number(text.slice(text.lastIndexOf(' '))));
  }

  handleReadyForQuery(): void {
    this.#onEnd();
  }

  handleError(error: unknown): void {
    this.#onEnd(error);
  }
}
