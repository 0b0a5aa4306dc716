import type { SourceBatch } from '../../core/sdk/index.js';
import type { ChangeEvents } from '../cdc/events.js';
import { type SnapshotQueue, streamPartition } from '../cdc/snapshot-queue.js';
import type { Origin } from './binlog/dump.js';
import { isBefore, type Place } from './binlog/event.js';
import type { GtidSet } from './binlog/gtids.js';
import type { Settings } from './config.js';
import type { Definitions } from './definitions.js';
import { digest, offsetOf, type Position } from './position.js';
import type { Server } from './server.js';

/** Where a stream begins. */
export interface Start extends Place {
  readonly gtids: GtidSet | undefined;
  /** Row events of the first transaction that were delivered before. */
  readonly event: number;
  /** The GTIDs say where to begin, and the place is only a lower bound. */
  readonly isByGtid: boolean;
  /** The stored position is not in this server's binlog, and must go on saying whose it is. */
  readonly foreign?: Pick<Position, 'gtids' | 'identity' | 'fileCreated'>;
}

/** With no event to carry it, a position that has moved is stored this often. */
const IDLE_STORE_MS = 1000;

export function capturedDigest(settings: Settings): string {
  const lists = (['database', 'table'] as const).flatMap((kind) => [
    settings[`${kind}.include.list`],
    settings[`${kind}.exclude.list`],
  ]);
  return digest([
    lists.map((list) => list.map(({ text }) => text)),
    settings['table.ignore.builtin'],
    settings['signal.data.collection'],
  ]);
}

/** How far the stream has come, and the batches that say so. */
export class Progress {
  /** Always between transactions. */
  place: Place;
  gtids: GtidSet | undefined;
  /** Row events delivered of the transaction that follows. */
  event: number;
  /** Whether DDL on a captured table has been read since the position was imported. */
  isRedefined = false;
  latest: { readonly seconds: number; readonly serverId: number } | undefined;
  /** When a file was begun, which tells it from another of the same name. */
  fileCreated: { readonly file: string; readonly seconds: number } | undefined;
  readonly #server: Server;
  readonly #parts: { events: ChangeEvents; queue: SnapshotQueue; definitions: Definitions };
  readonly #isByGtid: boolean;
  readonly #foreign: Start['foreign'];
  readonly #captured: string;
  #stored: { readonly place: Place; readonly atMs: number } | undefined;

  /** `backlogEnd` is where the binlog ended when the task began. */
  constructor(
    server: Server,
    start: Start,
    readonly backlogEnd: Place,
    parts: { events: ChangeEvents; queue: SnapshotQueue; definitions: Definitions },
  ) {
    this.place = { file: start.file, pos: start.pos };
    this.gtids = start.gtids;
    this.event = start.event;
    this.#server = server;
    this.#parts = parts;
    this.#isByGtid = start.isByGtid;
    this.#foreign = start.foreign;
    this.#captured = capturedDigest(server.settings);
  }

  get isInBacklog(): boolean {
    return isBefore(this.place, this.backlogEnd);
  }

  /** On a new server, transactions that were read elsewhere may lie anywhere in its backlog, so a place is not enough. */
  get origin(): Origin {
    return this.#isByGtid && this.isInBacklog && this.gtids ? { beyond: this.gtids } : this.place;
  }

  /** Whatever is owed, unless that is only a position and one was stored just now. */
  *batchesDue(): Iterable<SourceBatch> {
    const { events, definitions } = this.#parts;
    const stored = this.#stored;
    const hasMoved =
      !stored || (isBefore(stored.place, this.place) && performance.now() - stored.atMs >= IDLE_STORE_MS);
    if (events.size > 0 || definitions.hasChanges || hasMoved) yield* this.batches();
  }

  *batches(isPartial = false): Iterable<SourceBatch> {
    const { events, queue, definitions } = this.#parts;
    const { settings, identity } = this.#server;
    const records = events.take();
    const { before, after } = definitions.takeChanges();
    const isPlaced = !('beyond' in this.origin);
    const position = {
      ...this.place,
      gtids: this.gtids?.toString(),
      event: isPlaced ? this.event : 0,
      identity: isPlaced ? identity : undefined,
      fileCreated: this.fileCreated?.file === this.place.file ? this.fileCreated.seconds : undefined,
      version: definitions.version,
      captured: this.#captured,
      isRedefined: this.isRedefined,
      ...this.#foreign,
    };
    const stream = {
      partition: streamPartition(settings['topic.prefix']),
      offset: offsetOf(position, this.latest),
    };
    const positions = [...queue.takeChanges(), ...before, stream, ...after];
    this.#stored = { place: this.place, atMs: performance.now() };
    const most = settings['max.batch.size'];
    while (records.length > most) yield { records: records.splice(0, most), positions: [], isPartial: true };
    yield { records, positions, isPartial };
  }
}
