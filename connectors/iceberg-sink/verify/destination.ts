import type {
  CommitRecords,
  FileCommit,
  FileDestination,
  FileDifference,
  SinkRecord,
  TopicPartition,
} from '../../../core/sdk/index.js';
import type { Catalog, Table } from '../catalog/catalog.js';
import { advancesOf, TableOffsets } from '../commit/offsets.js';
import { type Settings, tableSettings } from '../config.js';
import { type Router, router, tablesOf } from '../routing.js';
import { readManifestList } from '../table/manifest-list.js';
import { liveEntries } from '../table/manifest.js';
import { headOf, historyOf, type Long, type Snapshot } from '../table/metadata.js';
import { compareRows, type LiveFile } from './compare.js';

interface TableCommit extends FileCommit {
  readonly table: Table;
  readonly live: readonly LiveFile[];
  /** Left out where its files have been rewritten or its snapshot has expired: then only the files can be checked. */
  readonly snapshot?: Snapshot;
}

interface Survey {
  readonly table: Table;
  readonly history: readonly Snapshot[];
  readonly offsets: TableOffsets;
  /** By the snapshot that added them. */
  readonly live: ReadonlyMap<Long | null, LiveFile[]>;
}

/** The tables as they are when first asked for. A snapshot is whole once it can be seen, so live tasks do no harm. */
export class IcebergDestination implements FileDestination<TableCommit> {
  readonly kind = 'files';
  readonly #catalog: Catalog;
  readonly #settings: Settings;
  readonly #connector: string;
  readonly #route: Router;
  /** A file holds rows of several partitions, and is reported with the first. */
  readonly #checked = new WeakMap<LiveFile, boolean>();
  #surveys: Survey[] | undefined;

  constructor(catalog: Catalog, settings: Settings, connector: string) {
    this.#catalog = catalog;
    this.#settings = settings;
    this.#connector = connector;
    this.#route = router(settings);
  }

  skips(record: SinkRecord): boolean {
    const tables = this.#route(record);
    return Array.isArray(tables) && tables.length === 0;
  }

  async *commits(origin: TopicPartition): AsyncIterable<TableCommit> {
    const { topic, topicId, partition } = origin;
    const isFirst = !this.#surveys;
    const commits: TableCommit[] = [];
    for (const { table, history, live, offsets } of (this.#surveys ??= await this.#survey())) {
      const others = new Map(live);
      let knownFrom = offsets.next(origin) ?? 0;
      const commit = (from: number, to: number, files: readonly LiveFile[], snapshot?: Snapshot): void =>
        void commits.push({
          from,
          to,
          table,
          snapshot,
          live: files,
          files: files.map(({ location }) => location),
        });
      for (const snapshot of history) {
        const files = live.get(snapshot['snapshot-id']) ?? [];
        const isWhole = String(files.length) === snapshot.summary?.['added-data-files'];
        for (const { from, to, ...of } of advancesOf(snapshot, this.#connector)) {
          if (from === undefined || to === null || of.topic !== topic || of.topicId !== topicId) continue;
          others.delete(snapshot['snapshot-id']);
          if (of.partition !== partition) continue;
          commit(from, to, files, isWhole ? snapshot : undefined);
          knownFrom = Math.min(knownFrom, from);
        }
      }
      // What expired snapshots added can no longer be told apart, so it counts as one commit.
      const hasExpired =
        history[0]?.['parent-snapshot-id'] !== undefined || (history[0]?.['sequence-number'] ?? 0) > 1;
      commit(0, hasExpired ? knownFrom : 0, isFirst ? [...others.values()].flat() : []);
    }
    yield* commits.sort((a, b) => a.from - b.from || a.to - b.to);
  }

  async check(commit: TableCommit, records: CommitRecords | undefined): Promise<FileDifference[]> {
    const differences: FileDifference[] = [];
    for (const file of commit.live.filter((each) => !this.#checked.has(each))) {
      const { store, path } = await commit.table.files.at(file.location);
      const size = await store.size(path);
      this.#checked.set(file, size === file.bytes);
      const about = { file: file.location, records: file.rows };
      if (size === undefined) differences.push({ kind: 'missing', ...about });
      else if (size !== file.bytes)
        differences.push({
          kind: 'different',
          ...about,
          detail: `It has ${size} bytes, and its manifest says ${file.bytes}.`,
        });
    }
    const { snapshot } = commit;
    if (!records || !snapshot || !commit.live.every((file) => this.#checked.get(file))) return differences;
    return compareRows(this.#settings, { ...commit, snapshot }, records);
  }

  close(): Promise<void> {
    return this.#catalog.close();
  }

  async #survey(): Promise<Survey[]> {
    const surveys: Survey[] = [];
    for await (const table of tablesOf(this.#catalog, this.#settings)) {
      const { branch } = tableSettings(this.#settings, table.name);
      const [head, history] = [headOf(table.metadata, branch), historyOf(table.metadata, branch)];
      const offsets = new TableOffsets(table.metadata, this.#connector, branch);
      if (!head || offsets.isEmpty) continue;
      const live = new Map<Long | null, LiveFile[]>();
      for (const manifest of await readManifestList(table.files, head)) {
        for await (const entries of liveEntries(table.files, manifest)) {
          for (const { snapshot_id: id, data_file: file } of entries) {
            const files = live.get(id) ?? [];
            live.set(id, files);
            files.push({ location: file.file_path, bytes: file.file_size_in_bytes, rows: file.record_count });
          }
        }
      }
      surveys.push({ table, history, live, offsets });
    }
    return surveys;
  }
}
