import { FatalError } from '../../../core/sdk/index.js';
import { Cursor } from '../../sql/mysql/cursor.js';
import { type BinlogEvent, EVENT, type Place, ROWS_KINDS } from './event.js';
import { type Opening, readOpening } from './gtid-event.js';
import { isQuery, statementBytes, threadOf } from './query-event.js';

/** `lost` is a transaction that the binlog breaks off, which its server did not commit. */
export type Outcome = 'committed' | 'prepared' | 'xa committed' | 'xa rolled back' | 'lost';

const MAX_SAVEPOINTS = 100_000;
const CONTROL = /^(?:COMMIT$|ROLLBACK$|(?:SAVEPOINT|ROLLBACK TO|XA (?:START|END|COMMIT|ROLLBACK)) )/;
const BEGIN = Buffer.from('BEGIN');

/** One transaction, or one statement that stands alone. */
export class Group {
  /** The events that hold changes, since they were last taken, and their size. */
  events: BinlogEvent[] = [];
  bytes = 0;
  /** Runs of its row events, by their count from 0, that were rolled back and logged all the same. */
  undone: (readonly [from: number, to: number])[] = [];
  hasBegun: boolean;
  isXa: boolean;
  xid = '';
  thread: number | null = null;
  ending: { readonly outcome: Outcome; readonly place: Place } | undefined;
  #rowEvents = 0;
  #savepoints: Map<string, number> | undefined;

  constructor(
    readonly start: Place,
    readonly seconds: number,
    readonly opening: Opening,
  ) {
    this.hasBegun = opening.begins ?? false;
    this.isXa = opening.isXa ?? false;
  }

  add(event: BinlogEvent): void {
    this.events.push(event);
    this.bytes += event.body.length;
    if (ROWS_KINDS.has(event.type)) this.#rowEvents++;
  }

  take(): BinlogEvent[] {
    const { events } = this;
    this.events = [];
    this.bytes = 0;
    return events;
  }

  savepoint(name: string): void {
    const savepoints = (this.#savepoints ??= new Map<string, number>());
    savepoints.delete(name);
    savepoints.set(name, this.#rowEvents);
    if (savepoints.size > MAX_SAVEPOINTS)
      this.#savepoints = new Map([['', 0], ...[...savepoints].slice(-MAX_SAVEPOINTS / 2)]);
  }

  /** A savepoint that was set before the transaction's first change is not logged. The empty name marks some as forgotten. */
  rollBack(savepoint?: string): void {
    const from = savepoint === undefined ? 0 : this.#savepoints?.get(savepoint);
    if (from === undefined && this.#savepoints?.has('')) {
      throw new FatalError(
        `The transaction at ${this.start.file}:${this.start.pos} rolls back past more than ${MAX_SAVEPOINTS / 2} savepoints, which cannot be followed. Reset the connector's offsets to take a new snapshot.`,
      );
    }
    while ((this.undone.at(-1)?.[0] ?? -1) >= (from ?? 0)) this.undone.pop();
    this.undone.push([from ?? 0, this.#rowEvents]);
  }
}

/** Finds where each group of events starts and ends. */
export class Framer {
  open: Group | undefined;

  /** Returns the group that this event ends, if any. */
  push(event: BinlogEvent): Group | undefined {
    const { type } = event;
    switch (type) {
      case EVENT.gtid:
      case EVENT.anonymousGtid:
      case EVENT.taggedGtid:
      case EVENT.mariadbGtid: {
        const start = { file: event.file, pos: event.start };
        const broken = this.#end('lost', start);
        this.open = new Group(start, event.seconds, readOpening(event));
        return broken;
      }
      case EVENT.rotate:
        return this.#end('lost', event);
      case EVENT.xid:
        return this.#end('committed', event);
      case EVENT.xaPrepare:
        this.#group(event).xid = preparedXid(event.body);
        return this.#end(event.body[0] === 1 ? 'committed' : 'prepared', event);
      default:
        if (isQuery(event)) return this.#query(event);
        if (
          type === EVENT.tableMap ||
          ROWS_KINDS.has(type) ||
          type === EVENT.rowsQuery ||
          type === EVENT.annotateRows
        )
          this.#group(event).add(event);
        return undefined;
    }
  }

  #query(event: BinlogEvent): Group | undefined {
    const group = this.#group(event);
    const bytes = statementBytes(event);
    const isBegin = bytes.equals(BEGIN);
    const text = isBegin ? '' : bytes.toString('utf8', 0, 1024);
    const control = isBegin ? 'BEGIN' : CONTROL.exec(text)?.[0];
    const subject = (): string => comparable(text.slice(control?.length));
    switch (control) {
      case 'BEGIN':
      case 'XA START ':
        group.hasBegun = true;
        group.isXa = !isBegin;
        group.thread = threadOf(event);
        return undefined;
      case 'SAVEPOINT ':
        return void group.savepoint(subject());
      case 'ROLLBACK TO ':
        return void group.rollBack(subject());
      case 'ROLLBACK':
        group.rollBack();
        return this.#end('committed', event);
      case 'COMMIT':
        return this.#end('committed', event);
      case 'XA COMMIT ':
      case 'XA ROLLBACK ':
        group.xid = subject();
        return this.#end(control === 'XA COMMIT ' ? 'xa committed' : 'xa rolled back', event);
      case undefined:
        group.add(event);
        return group.hasBegun ? undefined : this.#end('committed', event);
      default:
        return undefined;
    }
  }

  /** An old server writes no GTID event, and one of Debezium's offsets points past it. */
  #group({ file, start, seconds }: BinlogEvent): Group {
    return (this.open ??= new Group({ file, pos: start }, seconds, {}));
  }

  #end(outcome: Outcome, { file, pos }: Place): Group | undefined {
    const group = this.open;
    if (group) group.ending = { outcome, place: { file, pos } };
    this.open = undefined;
    return group;
  }
}

/** The server compares savepoints' names without regard to case or accents, and logs each as it was typed. */
function comparable(name: string): string {
  return name
    .normalize('NFD')
    .replace(/[\u0300-\u036f"`]/g, '')
    .toLowerCase();
}

/** In the form that XA COMMIT has in the binlog. */
function preparedXid(body: Buffer): string {
  const cursor = new Cursor(body, 1);
  const [format, global, branch] = [cursor.uint(4), cursor.uint(4), cursor.uint(4)];
  return `x'${cursor.slice(global).toString('hex')}',x'${cursor.slice(branch).toString('hex')}',${format}`;
}
