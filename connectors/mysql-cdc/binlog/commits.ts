import type { Server } from '../server.js';
import { type BinlogEvent, EVENT } from './event.js';
import { Framer, type Group } from './framer.js';
import { findPrepared, foresee, reread } from './reread.js';

/** Committed changes, in order: all of a group, or the next part of a large one. */
export interface Piece {
  /** Its `undone` is complete, and it has ended if this piece is its last. */
  readonly group: Group;
  readonly events: readonly BinlogEvent[];
  readonly isLast: boolean;
}

/** Between groups, an event says only how far the binlog has been read. */
export type Step = Piece | BinlogEvent;

/** A larger transaction is passed on in parts, once a second reader has seen how it ends. */
const MAX_HELD_BYTES = 4 << 20;
const MAX_PREPARED = 256;
const MAX_PREPARED_BYTES = 64 << 10;

/**
 * Lets through only what was committed. The binlog also holds rows that a savepoint or a ROLLBACK undid, and an XA
 * transaction's rows where it was prepared, whatever became of it. Those are passed on where it commits, and can be
 * found in the binlog again, so nothing about them need be stored.
 */
export class Commits {
  readonly #server: Server;
  readonly #framer = new Framer();
  readonly #prepared = new Map<string, Group>();
  /** Groups whose events were let go, to be read again if they commit. */
  readonly #dropped = new WeakSet<Group>();
  /** The open group as it will end, once that has been looked up. */
  #foreseen: Group | undefined;

  constructor(server: Server) {
    this.#server = server;
  }

  /** False while only part of a transaction has been passed on. */
  get isBetween(): boolean {
    return this.#foreseen === undefined;
  }

  async *sift(events: readonly BinlogEvent[]): AsyncGenerator<Step[]> {
    let steps: Step[] = [];
    for (const event of events) {
      const group = this.#framer.push(event);
      if (!group) {
        // A new file is entered at its format event, which says when it was begun.
        if (!this.#framer.open && event.type !== EVENT.rotate) steps.push(event);
      } else if (group.isXa || group.xid !== '') {
        yield steps;
        steps = [];
        yield* this.#endXa(group);
      } else {
        steps.push(this.#piece(group, true));
        this.#foreseen = undefined;
      }
    }
    yield steps;
    const { open } = this.#framer;
    if (!open || (open.bytes < MAX_HELD_BYTES && !this.#foreseen)) return;
    if (open.isXa) return void this.#drop(open);
    this.#foreseen ??= await foresee(this.#server, open.start);
    yield [this.#piece(open, false)];
  }

  #piece(group: Group, isLast: boolean): Piece {
    const { undone, ending } = this.#foreseen ?? group;
    group.undone = this.#foreseen ? [...undone] : undone;
    const events = group.take();
    return { group, events: ending?.outcome === 'lost' ? [] : events, isLast };
  }

  async *#endXa(group: Group): AsyncGenerator<Step[]> {
    const outcome = group.ending?.outcome;
    let changes = outcome === 'committed' ? group : undefined;
    if (outcome === 'xa committed')
      changes = this.#prepared.get(group.xid) ?? this.#drop(await findPrepared(this.#server, group));
    this.#prepared.delete(group.xid);
    if (outcome === 'prepared') this.#keep(group);
    else if (changes) {
      Object.assign(group, { undone: changes.undone, thread: changes.thread, hasBegun: true });
      const parts = this.#dropped.has(changes) ? reread(this.#server, changes.start) : [changes.take()];
      for await (const events of parts) yield [{ group, events, isLast: false }];
    }
    yield [{ group, events: [], isLast: true }];
  }

  #keep(group: Group): void {
    if (group.bytes > MAX_PREPARED_BYTES) this.#drop(group);
    this.#prepared.set(group.xid, group);
    const [oldest = ''] = this.#prepared.keys();
    if (this.#prepared.size > MAX_PREPARED) this.#prepared.delete(oldest);
  }

  #drop(group: Group): Group {
    group.take();
    this.#dropped.add(group);
    return group;
  }
}
