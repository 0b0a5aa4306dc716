import { FatalError } from '../../core/sdk/index.js';
import { fullName, type TableId } from '../cdc/table.js';
import type { BinlogEvent } from './binlog/event.js';
import { rowReaderFor } from './binlog/rows.js';
import { mappedTable, readTableMap, TABLE_NUMBER_BYTES } from './binlog/table-map.js';
import type { Capture } from './capture.js';
import { isKnown, UNKNOWN } from './definitions.js';
import type { Gaps } from './gaps.js';
import type { Lookahead } from './lookahead.js';
import type { RowReader } from './types/row-reader.js';

const MAX_TABLES = 10_000;

interface Mapped {
  readonly body: Buffer;
  /** Undefined for a table that is not captured, and text for one whose rows cannot be read. */
  readonly reader: RowReader | string | undefined;
  readonly id: TableId;
}

/** The tables that row events name by number, each checked against its definition. */
export class TableMaps {
  readonly #capture: Capture;
  readonly #lookahead: Lookahead;
  readonly #gaps: Gaps;
  readonly #byNumber = new Map<number, Mapped>();

  constructor(capture: Capture, lookahead: Lookahead, gaps: Gaps) {
    this.#capture = capture;
    this.#lookahead = lookahead;
    this.#gaps = gaps;
  }

  /** Whether this very map was learnt already. A server that restarts gives its numbers to other tables. */
  has({ body }: BinlogEvent): boolean {
    return this.#byNumber.get(numberOf(body))?.body.equals(body) ?? false;
  }

  async learn(event: BinlogEvent): Promise<void> {
    const id = mappedTable(event.body);
    const reader = this.#capture.filter.captures(id) ? await this.#readerFor(id, event) : undefined;
    this.#byNumber.set(numberOf(event.body), { body: Buffer.from(event.body), reader, id });
  }

  /** Whether the statement that this map belongs to may show values that events hide. It warns if so. */
  hidesValues({ body }: BinlogEvent): boolean {
    const mapped = this.#byNumber.get(numberOf(body));
    if (!mapped?.reader || (typeof mapped.reader !== 'string' && !mapped.reader.layout.hidesValues))
      return false;
    const name = fullName(mapped.id);
    this.#capture.context.log.warnOnce(
      `query ${name}`,
      `include.query leaves out statements that write to ${name}, since they may show columns that are masked or not captured.`,
    );
    return true;
  }

  /** Undefined where a row event is to be passed over. */
  readerOf(event: BinlogEvent): RowReader | undefined {
    const mapped = this.#byNumber.get(numberOf(event.body));
    if (!mapped) {
      throw new FatalError(
        `The rows at ${event.file}:${event.start} name no table, so the stored position is inside a transaction. Set "pos" to where a transaction starts.`,
      );
    }
    if (typeof mapped.reader !== 'string') return mapped.reader;
    this.#gaps.meet(mapped.id, event, 'inconsistent.schema.handling.mode', mapped.reader);
    return undefined;
  }

  /** Call it when a definition may have changed. */
  clear(): void {
    this.#byNumber.clear();
  }

  /** Call it between transactions. */
  trim(): void {
    if (this.#byNumber.size > MAX_TABLES) this.clear();
  }

  async #readerFor(id: TableId, event: BinlogEvent, mayRecover = true): Promise<Mapped['reader']> {
    const { definitions, layouts, server, settings } = this.#capture;
    if (!isKnown(definitions.get(id))) await this.#lookahead.resolve([id], event);
    const definition = definitions.get(id);
    if (!isKnown(definition))
      return 'has rows whose definition is not known: the binlog that was read does not give it, and the table has changed since.';
    if (definition.special === 'sequence') return undefined;
    const reader = rowReaderFor(
      readTableMap(event.body),
      await layouts.of(id, definition),
      server.charsets,
      server.isMariadb,
    );
    if (typeof reader !== 'string') return reader;
    if (!mayRecover || !settings['snapshot.mode'].endsWith('recovery'))
      return `does not match its definition: ${reader}. It may have been altered with sql_log_bin=0.`;
    definitions.set(id, UNKNOWN);
    return this.#readerFor(id, event, false);
  }
}

function numberOf(body: Buffer): number {
  return body.readUIntLE(0, TABLE_NUMBER_BYTES);
}
