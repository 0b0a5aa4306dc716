import type { BadRecordError, Offsets, SinkContext, SinkRecord } from '../../../core/sdk/index.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Settings } from '../config.js';
import { byTable, type Router } from '../routing.js';
import { inGroups } from './in-groups.js';
import { type Row, type Surroundings, TableWriter } from './table-writer.js';

/** For rows that are not yet in a store, over all tables; and as much again for the files that await the commit. */
const MEMORY_BUDGET = 24 * 2 ** 20;
const MAX_TABLES = 200;

/** All that a task has taken since its last commit. */
export class Batch {
  readonly #around: Surroundings;
  readonly #context: SinkContext;
  readonly #route: Router;
  readonly #writers = new Map<string, TableWriter>();

  constructor(
    catalog: Catalog,
    settings: Settings,
    context: SinkContext,
    route: Router,
    ends: Surroundings['ends'],
  ) {
    this.#around = {
      catalog,
      settings,
      connector: context.connectorName,
      log: context.log,
      memory: { bytes: 0 },
      ends,
    };
    this.#context = context;
    this.#route = route;
  }

  /** Whether it must be committed before its time, to keep within its bounds. */
  get isFull(): boolean {
    const sealed = [...this.#writers.values()].reduce((sum, writer) => sum + writer.sealedBytes, 0);
    const isDynamic = this.#around.settings['iceberg.tables.dynamic-enabled'];
    return sealed > MEMORY_BUDGET || (isDynamic && this.#writers.size > MAX_TABLES);
  }

  /** The table is read when it is first asked for, and again for as long as it is missing. */
  async writer(name: string): Promise<TableWriter> {
    const writer = this.#writers.get(name) ?? new TableWriter(name, this.#around);
    this.#writers.set(name, writer);
    if (!writer.exists) await writer.refresh();
    return writer;
  }

  async refresh(): Promise<void> {
    for (const writer of this.#writers.values()) await writer.refresh();
  }

  /** `isReplay` writes the records whatever their offsets, and moves none. */
  async add(records: readonly SinkRecord[], isReplay: boolean, signal: AbortSignal): Promise<void> {
    const refused = new Map<SinkRecord, BadRecordError>();
    const { tables, tombstones, unrouted } = byTable(records, this.#route, refused);
    const prepared = new Map<TableWriter, Row[]>();
    let present = 0;
    for (const [name, routed] of tables) {
      const writer = await this.writer(name);
      const wanted = isReplay ? routed : routed.filter((record) => writer.offer(record));
      present += routed.length - wanted.length;
      if (wanted.length > 0) prepared.set(writer, await writer.prepare(wanted, refused, signal));
    }
    // A commit that passed a refused record before its dead letter was durable would lose it in a crash.
    if (refused.size > 0)
      await this.#context.reject([...refused].map(([record, error]) => ({ record, error })));

    for (const [writer, rows] of prepared) {
      for (const row of rows) {
        // A record that one table refuses goes to none, so that replaying its dead letter doubles nothing.
        if (refused.has(row.record) || !(isReplay || writer.claim(row.record))) continue;
        writer.append(row);
        if (this.#around.memory.bytes > MEMORY_BUDGET) await this.#makeRoom(signal);
      }
      for (const [partition, file] of writer.open)
        if (file.hasFullRowGroup) await writer.relieve(partition, file);
    }
    this.#report(tombstones, unrouted, present);
  }

  async commit(positions: Offsets, always: boolean, signal: AbortSignal): Promise<void> {
    for (const writer of this.#writers.values()) {
      const sizes = await writer.commit(positions, always, signal);
      if (sizes.length === 0) continue;
      this.#context.count('files written', sizes.length);
      this.#context.wroteFiles?.(sizes.reduce((sum, bytes) => sum + bytes, 0));
    }
  }

  async discard(): Promise<void> {
    for (const writer of this.#writers.values()) await writer.discard();
  }

  /** Largest first, so that row groups and files stay as large as the budget allows. */
  async #makeRoom(signal: AbortSignal): Promise<void> {
    const open = [...this.#writers.values()].flatMap((writer) =>
      [...writer.open].map(([partition, file]) => ({ writer, partition, file, bytes: file.heldBytes })),
    );
    let excess = this.#around.memory.bytes - MEMORY_BUDGET * 0.75;
    open.sort((a, b) => b.bytes - a.bytes);
    const last = open.findIndex(({ bytes }) => (excess -= bytes) <= 0);
    await inGroups(last < 0 ? open : open.slice(0, last + 1), signal, ({ writer, partition, file }) =>
      writer.relieve(partition, file),
    );
  }

  #report(tombstones: number, unrouted: number, present: number): void {
    const { log } = this.#context;
    if (tombstones > 0) this.#context.count('tombstones skipped', tombstones);
    if (unrouted > 0) {
      this.#context.count('records with no table skipped', unrouted);
      log.warnOnce(
        'unrouted',
        'Records are skipped where iceberg.tables.route-field is absent, or matches no route-regex.',
      );
    }
    if (present > 0) {
      this.#context.count('records already in their table skipped', present);
      log.warnOnce(
        'present',
        'Records are skipped where their table already holds their offsets, as is usual after a crash. To write them again, stop the connector and reset its offsets.',
      );
    }
  }
}
