import { type SourceBatch, stringifyJson, FatalError, type BadRecordError } from '../../core/sdk/index.js';
import { type Moment, momentOf } from '../cdc/source-block.js';
import type { Row, TableId } from '../cdc/table.js';
import type { Piece, Step } from './binlog/commits.js';
import { type BinlogEvent, EVENT, isBefore, ROWS_KINDS, type RowsKind } from './binlog/event.js';
import type { Group } from './binlog/framer.js';
import { MysqlGtids } from './binlog/gtids.js';
import { rowsOf } from './binlog/rows.js';
import type { Capture } from './capture.js';
import type { Gaps } from './gaps.js';
import type { Lookahead } from './lookahead.js';
import { countsSource } from './resume.js';
import type { Provenance } from './sources.js';
import { Statements } from './statements.js';
import { TableMaps } from './table-maps.js';
import type { RowReader } from './types/row-reader.js';

const BATCH_BYTES = 1 << 20;

/** The transaction being read. */
interface Current {
  readonly group: Group;
  /** Row events that were delivered before the task began. */
  readonly delivered: number;
  readonly isFiltered: boolean;
  rowEvents: number;
  query: string | null;
}

/** Turns committed transactions into change events, and moves the position past each. */
export class Transactions {
  /** Set when a captured table changes. */
  hasEmitted = true;
  readonly #capture: Capture;
  readonly #gaps: Gaps;
  readonly #statements: Statements;
  readonly #maps: TableMaps;
  #current: Current | undefined;
  #moment: Moment = momentOf(0);
  #source = { name: '', isFiltered: false };
  #bytes = 0;

  constructor(capture: Capture, lookahead: Lookahead, gaps: Gaps) {
    this.#capture = capture;
    this.#gaps = gaps;
    this.#statements = new Statements(capture, lookahead, gaps);
    this.#maps = new TableMaps(capture, lookahead, gaps);
  }

  /** Yields the batches that fill up meanwhile. It ends early, between transactions, once `isDone`. */
  async *read(steps: readonly Step[], isDone: () => boolean): AsyncGenerator<SourceBatch> {
    const { events, progress, settings } = this.#capture;
    for (const step of steps) {
      if (!this.#current && isDone()) return;
      if (!('group' in step)) {
        if (step.type === EVENT.previousGtids && !progress.gtids) await this.#learnGtids(step);
        if (step.type === EVENT.format) progress.fileCreated = { file: step.file, seconds: step.seconds };
        if (isBefore(progress.place, step)) progress.place = { file: step.file, pos: step.pos };
        continue;
      }
      const current = (this.#current ??= this.#begin(step));
      for (const event of step.events) {
        const kind = ROWS_KINDS.get(event.type);
        if (kind) {
          this.#rows(current, event, kind);
          if (events.isFull || this.#bytes >= BATCH_BYTES) {
            this.#bytes = 0;
            yield* progress.batches();
          }
        } else if (event.type === EVENT.tableMap) {
          if (!current.isFiltered && !this.#maps.has(event)) await this.#maps.learn(event);
          // All of a statement's maps come before its first rows.
          if (current.query !== null && this.#maps.hidesValues(event)) current.query = null;
        } else if (event.type === EVENT.rowsQuery || event.type === EVENT.annotateRows) {
          if (settings['include.query'])
            current.query = event.body.toString('utf8', event.type === EVENT.rowsQuery ? 1 : 0);
        } else {
          this.#maps.clear();
          this.hasEmitted = true;
          await this.#statements.follow(event, {
            ...this.#provenance(current, event),
            thread: null,
            query: null,
          });
        }
      }
      if (step.isLast) this.#end(current);
    }
  }

  /** Call it when a definition has changed by other means than a statement. */
  forgetTables(): void {
    this.#maps.clear();
  }

  #begin({ group }: Piece): Current {
    const { events, progress, settings } = this.#capture;
    const { gtid, micros = group.seconds * 1e6 } = group.opening;
    events.replaying = progress.event > 0;
    if (isTransaction(group))
      events.begin(
        gtid?.text ?? `file=${group.start.file},pos=${group.start.pos}`,
        Math.floor(micros / 1000),
      );
    if (gtid && gtid.source !== this.#source.name)
      this.#source = {
        name: gtid.source,
        isFiltered: settings['gtid.source.filter.dml.events'] && !countsSource(settings, gtid.source),
      };
    return {
      group,
      delivered: progress.event,
      isFiltered: gtid !== undefined && this.#source.isFiltered,
      rowEvents: 0,
      query: null,
    };
  }

  #end({ group }: Current): void {
    const { events, progress } = this.#capture;
    const { gtid, micros = group.seconds * 1e6 } = group.opening;
    events.replaying = false;
    events.commit(Math.floor(micros / 1000));
    // A set that lacks a transaction's GTID, or cannot name it, would give the wrong place on another server.
    if (!gtid) progress.gtids = undefined;
    else if (group.ending?.outcome !== 'lost') progress.gtids?.add(gtid);
    progress.place = group.ending?.place ?? progress.place;
    progress.event = 0;
    this.#maps.trim();
    this.#current = undefined;
  }

  /** A file starts with the GTIDs of the files before it, though not those that were only declared as purged. */
  async #learnGtids({ body }: BinlogEvent): Promise<void> {
    const { server, progress } = this.#capture;
    if (!server.usesGtids) return;
    const gtids = MysqlGtids.decode(body);
    const purged = await server.gtids('@@global.gtid_purged');
    if (purged instanceof MysqlGtids) gtids.addAll(purged, () => true);
    progress.gtids = gtids;
  }

  #provenance({ group, query }: Current, event: BinlogEvent): Provenance {
    const micros = group.opening.micros ?? event.seconds * 1e6;
    if (micros !== this.#moment.us) this.#moment = momentOf(micros);
    const { file, start: pos, serverId } = event;
    this.#capture.progress.latest = { seconds: event.seconds, serverId };
    return {
      file,
      pos,
      moment: this.#moment,
      snapshot: 'false',
      serverId,
      gtid: group.opening.gtid?.text ?? null,
      thread: group.thread,
      query,
    };
  }

  #rows(current: Current, event: BinlogEvent, kind: RowsKind): void {
    const { events, progress, sources } = this.#capture;
    const ordinal = current.rowEvents++;
    events.replaying = ordinal < current.delivered;
    progress.event = Math.max(current.delivered, current.rowEvents);
    if (current.isFiltered || current.group.undone.some(([from, to]) => from <= ordinal && ordinal < to))
      return;
    const reader = this.#maps.readerOf(event);
    if (!reader) return;
    const { shape } = reader.layout;
    const { id } = shape.table;
    const cursor = kind.change === 'partial update' ? undefined : rowsOf(event.body, kind);
    if (!cursor) return this.#refusePartial(id, event, kind);
    this.hasEmitted = true;
    this.#bytes += cursor.bytes.length;
    const from = this.#provenance(current, event);
    try {
      for (let index = 0; !cursor.isDone; index++) {
        const source = sources.of(id, from, index);
        const row = reader.read(cursor);
        const { fault } = reader;
        if (kind.change !== 'update') {
          if (fault) this.#reject(reader, fault, kind, row, from);
          else if (kind.change === 'insert') events.insert(shape, row, source);
          else events.delete(shape, row, source);
          continue;
        }
        const next = reader.read(cursor);
        if (reader.fault) this.#reject(reader, reader.fault, kind, next, from);
        else if (fault) {
          // The update that mends a row must arrive, though what the row held before cannot.
          this.#reject(reader, fault, kind, row, from);
          events.update(shape, null, next, source);
        } else events.update(shape, row, next, source);
      }
    } catch (cause) {
      if (!(cause instanceof RangeError)) throw cause;
      throw new FatalError(
        `The rows of ${shape.fullName} at ${from.file}:${from.pos} cannot be decoded: ${cause.message}. Reset the connector's offsets to take a new snapshot.`,
        { cause },
      );
    }
  }

  #refusePartial(id: TableId, event: BinlogEvent, { change }: RowsKind): void {
    const setting = change === 'partial update' ? "binlog_row_value_options=''" : 'binlog_row_image=FULL';
    const problem = `has a change that holds only part of a row. Have every session write with ${setting}.`;
    this.#gaps.meet(id, event, 'event.deserialization.failure.handling.mode', problem);
  }

  #reject(
    { layout }: RowReader,
    fault: BadRecordError,
    { change }: RowsKind,
    row: Row,
    { file, pos }: Provenance,
  ): void {
    const { events, context } = this.#capture;
    const { shape } = layout;
    if (!events.replaying)
      context.reject(
        fault,
        stringifyJson({ table: shape.fullName, change, file, pos, row: shape.valueOf(row) }),
      );
  }
}

/** What an XA transaction prepares is announced when it commits. */
function isTransaction({ hasBegun, ending }: Group): boolean {
  return hasBegun && ending?.outcome !== 'prepared' && ending?.outcome !== 'lost';
}
