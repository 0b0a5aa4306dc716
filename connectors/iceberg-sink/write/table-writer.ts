import {
  BadRecordError,
  FatalError,
  type Logger,
  type Offsets,
  type SinkRecord,
  type Struct,
  type TopicPartition,
} from '../../../core/sdk/index.js';
import type { MemoryMeter } from '../../lake-sink/format.js';
import type { Catalog, Table } from '../catalog/catalog.js';
import { append } from '../commit/append.js';
import { TableOffsets } from '../commit/offsets.js';
import { type Settings, tableSettings } from '../config.js';
import type { DataFile, ManifestShape } from '../table/manifest.js';
import type { Properties } from '../table/metadata.js';
import { MAX_SNAPSHOTS } from '../table/properties.js';
import { inGroups } from './in-groups.js';
import { Layout } from './layout.js';
import { PartitionFile } from './partition-file.js';
import { Target } from './target.js';

const MANY_SNAPSHOTS = 5000;
/** Rough heap sizes: of a row, beyond twice its record; and of what a manifest says of one column of one file. */
const ROW_BYTES = 100;
const METRICS_BYTES = 600;

export interface Surroundings {
  readonly catalog: Catalog;
  readonly settings: Settings;
  readonly connector: string;
  readonly log: Logger;
  readonly memory: MemoryMeter;
  /** Where each partition ended when the task gained it. */
  readonly ends: WeakMap<TopicPartition, number>;
}

export interface Row {
  readonly record: SinkRecord;
  readonly row: Struct;
  readonly partition: string;
}

/** Where the table stands in a partition, and the rows that are waiting to move it on. */
interface Progress {
  readonly committed: number | undefined;
  readonly latest: number | undefined;
  from?: number;
  rows: number;
}

/** One task's work on one table, from a first row to the commit. It is not used again after that. */
export class TableWriter {
  /** The heap that sealed files take up until the commit. */
  sealedBytes = 0;
  readonly open = new Map<string, PartitionFile>();
  readonly #name: string;
  readonly #around: Surroundings;
  readonly #target: Target;
  readonly #branch: string;
  readonly #writeProperties: Properties;
  readonly #progress = new Map<TopicPartition, Progress>();
  /** The latest timestamp offered since the last commit, by records that got a row or not. */
  readonly #offered = new Map<TopicPartition, number>();
  readonly #sealed = new Map<ManifestShape, DataFile[]>();
  #offsets: { readonly of: Table; readonly offsets: TableOffsets } | undefined;
  #layout: Layout | undefined;

  constructor(name: string, around: Surroundings) {
    this.#name = name;
    this.#around = around;
    this.#target = new Target(name, around.catalog, around.settings, around.log);
    ({ branch: this.#branch, writeProperties: this.#writeProperties } = tableSettings(around.settings, name));
  }

  get exists(): boolean {
    return this.#target.table !== undefined;
  }

  refresh(): Promise<void> {
    return this.#target.refresh();
  }

  /** The next offset that the table lacks. The commit depends on it, so it is fixed at the first time of asking. */
  committed(origin: TopicPartition): number | undefined {
    const known = this.#progress.get(origin);
    const { table } = this.#target;
    if (known || !table) return known?.committed;
    if (this.#offsets?.of !== table)
      this.#offsets = {
        of: table,
        offsets: new TableOffsets(table.metadata, this.#around.connector, this.#branch),
      };
    const committed = this.#offsets.offsets.next(origin);
    this.#progress.set(origin, { committed, latest: this.#offsets.offsets.latest(origin), rows: 0 });
    return committed;
  }

  /**
   * False if the table has the record. A restored topic gives used offsets to new records, so the offset alone does
   * not show that: the partition must also reach as far as the table, and the record be no later than those it has seen.
   */
  offer({ origin, stored }: SinkRecord): boolean {
    if (stored.timestamp > (this.#offered.get(origin) ?? -Infinity))
      this.#offered.set(origin, stored.timestamp);
    const next = this.committed(origin) ?? 0;
    if (stored.offset >= next) return true;
    const end = this.#around.ends.get(origin) ?? Infinity;
    if (end < next) throw this.#diverged(origin, next, `the partition ended at ${end} when this task began`);
    if (stored.timestamp > (this.#progress.get(origin)?.latest ?? Infinity))
      throw this.#diverged(origin, next, `the record at ${stored.offset} is newer than any of those`);
    return false;
  }

  /** Readies the table for the records, and gives their rows. Those that have none go to `refused`. */
  async prepare(
    records: readonly SinkRecord[],
    refused: Map<SinkRecord, BadRecordError>,
    signal: AbortSignal,
  ): Promise<Row[]> {
    const fitted = await this.#target.fit(records, signal);
    const layout = await this.#currentLayout(signal);
    const rows: Row[] = [];
    records.forEach((record, at) => {
      const row = fitted[at];
      if (row instanceof BadRecordError) return refused.set(record, row);
      try {
        if (row && layout) rows.push({ record, row, partition: layout.shape.partitioning.keyOf(row) });
      } catch (error) {
        if (!(error instanceof BadRecordError)) throw error;
        refused.set(record, error);
      }
    });
    return rows;
  }

  /** Counts a record towards the next commit's offsets. False if the table has it already. */
  claim({ origin, stored }: SinkRecord): boolean {
    const isNew = stored.offset >= (this.committed(origin) ?? 0);
    const progress = this.#progress.get(origin);
    if (!isNew || !progress) return false;
    progress.from ??= stored.offset;
    progress.rows++;
    return true;
  }

  append({ record, row, partition }: Row): void {
    let file = this.open.get(partition);
    if (!file) {
      const [layout, table] = [this.#layout, this.#target.table];
      if (!layout || !table) throw new Error('A row was appended before it was prepared.');
      this.open.set(partition, (file = new PartitionFile(layout, table.files, this.#around.memory, row)));
    }
    file.append(row, ROW_BYTES + 2 * (record.stored.value?.length ?? 0));
  }

  /** Frees the memory of a partition's file, and ends the file only if that is what it takes. */
  async relieve(partition: string, file: PartitionFile): Promise<void> {
    const spills = file.isWorthSpilling || file.hasFullRowGroup;
    if (spills) await file.spill();
    if (!spills || file.isFull) await this.#seal(partition, file);
  }

  /** `positions` say how far each partition has been read. With `always`, they are committed even where no row came. */
  async commit(positions: Offsets, always: boolean, signal: AbortSignal): Promise<number[]> {
    const { table } = this.#target;
    if (!table) return [];
    await this.#sealAll(signal);
    const steps = [...positions].flatMap(([origin, to]) => {
      const expected = this.committed(origin);
      const { from, rows = 0, latest: before } = this.#progress.get(origin) ?? {};
      const offered = this.#offered.get(origin);
      const latest = offered === undefined ? before : Math.max(offered, before ?? offered);
      const { topic, topicId, partition } = origin;
      const moves = rows > 0 || (always && to > (expected ?? 0));
      return moves ? [{ expected, advance: { topic, topicId, partition, from, to, rows, latest } }] : [];
    });
    const dataFiles = new Map(this.#sealed);
    if (steps.length === 0 && dataFiles.size === 0) return [];
    // From here on the files may be part of the table, whatever error comes, so `discard` must not see them.
    this.#sealed.clear();
    const { catalog, connector, log } = this.#around;
    const request = {
      connector,
      branch: this.#branch,
      writeProperties: this.#writeProperties,
      dataFiles,
      steps,
    };
    const { metadata, name } = await append(catalog, table, request, signal);
    if ((metadata.snapshots?.length ?? 0) > MANY_SNAPSHOTS)
      log.warnOnce(
        `snapshots ${name}`,
        `Table "${name}" has over ${MANY_SNAPSHOTS} snapshots, which slows every commit. Expire them, or set iceberg.tables.write-props.${MAX_SNAPSHOTS}.`,
      );
    return [...dataFiles.values()].flat().map((file) => Number(file.file_size_in_bytes));
  }

  async discard(): Promise<void> {
    for (const file of this.open.values()) await file.discard();
    await this.#target.table?.files.discard([...this.#sealed.values()].flat().map((file) => file.file_path));
  }

  #diverged({ topic, partition }: TopicPartition, next: number, sign: string): FatalError {
    const { connector } = this.#around;
    return new FatalError(
      `Table "${this.#name}" holds ${topic}-${partition} up to offset ${next}, but ${sign}: was the data directory restored? To go on from the sink's own offsets, which may write some rows twice, run: headrace connectors stop ${connector}, then headrace connectors offsets ${connector} --json > FILE, then headrace connectors offsets ${connector} --set FILE, and resume it. If FILE lacks this partition, add it with offset 0.`,
    );
  }

  async #currentLayout(signal: AbortSignal): Promise<Layout | undefined> {
    const { table } = this.#target;
    if (!table) return undefined;
    const { name, metadata } = table;
    const { schema, spec } = this.#layout?.shape ?? {};
    if (
      schema?.['schema-id'] !== metadata['current-schema-id'] ||
      spec?.['spec-id'] !== metadata['default-spec-id']
    ) {
      await this.#sealAll(signal);
      this.#layout = new Layout(name, metadata, this.#around.settings);
    }
    return this.#layout;
  }

  #sealAll(signal: AbortSignal): Promise<void> {
    return inGroups([...this.open], signal, ([partition, file]) => this.#seal(partition, file));
  }

  async #seal(partition: string, file: PartitionFile): Promise<void> {
    const sealed = await file.seal();
    this.open.delete(partition);
    const files = this.#sealed.get(file.shape) ?? [];
    this.#sealed.set(file.shape, files);
    files.push(sealed);
    this.sealedBytes += METRICS_BYTES * (1 + sealed.column_sizes.length);
  }
}
