import type { Connection, FieldDef, Submittable } from 'pg';
import { FatalError } from '../../../core/sdk/index.js';

export type TextRow = readonly (string | null)[];

export interface BlockLimits {
  readonly rows: number;
  readonly bytes: number;
}

/** Under V8's limit for a string, with room for the row's encoded form. */
const MAX_ROW_BYTES = 256 * 2 ** 20;

/**
 * One simple query and its answer, through the `handle…` calls that `pg` makes on a Submittable.
 * COPY rows gather in blocks, and the socket is paused while one waits. Rows read further ahead would live through
 * garbage collections, where the socket's buffer holds them for nothing.
 */
export class Exchange implements Submittable {
  /** Of the last statement that returned a result set. */
  fields: readonly FieldDef[] = [];
  rows: TextRow[] = [];
  outcome: { readonly kind: 'running' | 'done' } | { readonly kind: 'failed'; readonly error: unknown } = {
    kind: 'running',
  };
  /** Called when a block is ready or the outcome is known. */
  onProgress: () => void = () => undefined;

  readonly #sql: string;
  readonly #limits: BlockLimits;
  readonly #single: boolean;
  readonly #ready: string[][] = [];
  #filling: { lines: string[]; bytes: number } = { lines: [], bytes: 0 };
  #connection: Connection | undefined;

  /** With `single`, the server refuses SQL that holds more than one statement. */
  constructor(sql: string, limits: BlockLimits = { rows: 1, bytes: 1 }, single = false) {
    this.#single = single;
    this.#sql = sql;
    this.#limits = limits;
  }

  takeBlock(): string[] | undefined {
    const lines = this.#ready.shift();
    if (this.#ready.length === 0) this.#connection?.stream.resume();
    return lines;
  }

  submit(connection: Connection): void {
    this.#connection = connection;
    if (!this.#single) return connection.query(this.#sql);
    connection.parse({ name: '', text: this.#sql, types: [] }, true);
    connection.bind({}, true);
    connection.execute({}, true);
    connection.sync();
  }

  handleRowDescription({ fields }: { fields: FieldDef[] }): void {
    this.fields = fields;
    this.rows = [];
  }

  handleDataRow({ fields }: { fields: TextRow }): void {
    this.rows.push(fields);
  }

  /** The server sends one message a row. */
  handleCopyData({ chunk }: { chunk: Buffer }): void {
    if (this.outcome.kind !== 'running') return;
    if (chunk.length > MAX_ROW_BYTES) {
      return this.handleError(
        new FatalError('A row is over 256 MiB. Leave its large column out with a query.'),
      );
    }
    this.addRow(chunk.toString('utf8', 0, chunk.length - 1), chunk.length);
  }

  addRow(line: string, bytes: number): void {
    if (this.outcome.kind !== 'running') return;
    if (this.#filling.bytes + bytes > this.#limits.bytes) this.#seal();
    this.#filling.bytes += bytes;
    if (this.#filling.lines.push(line) >= this.#limits.rows) this.#seal();
  }

  handleCommandComplete(): void {
    this.#seal();
  }

  handleEmptyQuery(): void {
    this.rows = [];
  }

  handleReadyForQuery(): void {
    if (this.outcome.kind === 'running') this.outcome = { kind: 'done' };
    this.#end();
  }

  handleError(error: unknown): void {
    if (this.outcome.kind === 'running') this.outcome = { kind: 'failed', error };
    this.#end();
  }

  /** A reader may leave blocks untaken, and the next exchange must find the socket open. */
  #end(): void {
    this.#connection?.stream.resume();
    this.onProgress();
  }

  #seal(): void {
    if (this.#filling.lines.length === 0) return;
    this.#ready.push(this.#filling.lines);
    this.#filling = { lines: [], bytes: 0 };
    this.#connection?.stream.pause();
    this.onProgress();
  }
}
