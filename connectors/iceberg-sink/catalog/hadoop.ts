import { randomUUID } from 'node:crypto';
import { FatalError, messageOf, parseJson, stringifyJson, TransientError } from '../../../core/sdk/index.js';
import { parseStoreUrl } from '../../storage/store-url.js';
import { readMetadata, type TableMetadata, UnsupportedTable } from '../table/metadata.js';
import { tableProperties } from '../table/properties.js';
import type { Catalog, NewTable, Requirement, Table, Update } from './catalog.js';
import { type CatalogSettings, warehouseUrl } from './config.js';
import { Files } from './files.js';
import { firstMetadata, nextMetadata } from './next-metadata.js';

const VERSION_FILE = /(?:^|\/)v(\d+)(\.gz)?\.metadata\.json(\.gz)?$/;
const MAX_NAMESPACE_DEPTH = 8;
const MAX_HINTS = 20;

const versionOf = (file: string): number => Number(VERSION_FILE.exec(file)?.[1] ?? 0);

/** Tables as plain files. To commit is to create `metadata/v<n+1>.metadata.json`, which only one writer can. */
export class HadoopCatalog implements Catalog {
  readonly #files: Files;
  readonly #warehouse: string;

  constructor(settings: CatalogSettings) {
    this.#files = new Files(settings);
    const url = warehouseUrl(settings['iceberg.catalog.warehouse'] ?? '');
    const location = parseStoreUrl(url);
    const root = location.kind === 'local' ? 'file://' : url.split('/', 3).join('/');
    this.#warehouse = `${root}/${location.folder.replace(/^\//, '')}`.replace(/\/$/, '');
  }

  async load(name: string): Promise<Table | undefined> {
    const folder = `${this.locationOf(name)}/metadata`;
    const { store, path } = await this.#files.at(folder);
    const newest = (await this.#versions(folder)).at(-1);
    if (newest === undefined) return undefined;
    if (newest.includes('.gz'))
      throw new UnsupportedTable(
        `Table "${name}" has compressed metadata, so writers would not see each other's commits. Set its write.metadata.compression-codec to none.`,
      );
    const text = await store.read(`${path}/${newest}`);
    const metadataLocation = `${folder}/${newest}`;
    if (text === undefined)
      throw new TransientError(`"${metadataLocation}" was removed as it was being read.`);
    try {
      return { name, metadata: readMetadata(name, parseJson(text)), metadataLocation, files: this.#files };
    } catch (cause) {
      if (cause instanceof FatalError) throw cause;
      throw new FatalError(`"${metadataLocation}" is not JSON: ${messageOf(cause)}`, { cause });
    }
  }

  async create(name: string, table: NewTable): Promise<void> {
    const properties = { 'write.metadata.delete-after-commit.enabled': 'true', ...table.properties };
    await this.#publish(name, 1, firstMetadata(this.locationOf(name), { ...table, properties }));
  }

  /** Any change since `base` takes the next version, so the requirements need no check of their own. */
  commit(base: Table, _: Requirement[], updates: Update[]): Promise<boolean> {
    return this.#publish(base.name, versionOf(base.metadataLocation) + 1, nextMetadata(base, updates));
  }

  async *tables(parts: string[] = []): AsyncIterable<string> {
    const folder = [this.#warehouse, ...parts].join('/');
    const names = await this.#list(folder);
    if (names.includes('metadata') && (await this.#versions(`${folder}/metadata`)).length > 0) {
      yield parts.join('.');
      return;
    }
    if (parts.length >= MAX_NAMESPACE_DEPTH) return;
    for (const name of names) if (!/^_|\./.test(name)) yield* this.tables([...parts, name]);
  }

  async check(): Promise<void> {
    const { store, path } = await this.#files.at(`${this.#warehouse}/.`);
    await store.check(path.slice(0, -2));
  }

  async release(): Promise<void> {}

  close(): Promise<void> {
    return this.#files.close();
  }

  locationOf(name: string): string {
    return `${this.#warehouse}/${name.replaceAll('.', '/')}`;
  }

  async #list(folder: string): Promise<string[]> {
    const { store, path } = await this.#files.at(`${folder}/.`);
    return store.list(path.slice(0, -2));
  }

  /** Oldest first. The hint is not trusted, since rivals write it in any order. */
  async #versions(folder: string): Promise<string[]> {
    const names = (await this.#list(folder)).filter((name) => VERSION_FILE.test(name));
    return names.sort((a, b) => versionOf(a) - versionOf(b));
  }

  async #publish(name: string, version: number, metadata: TableMetadata): Promise<boolean> {
    const folder = `${this.locationOf(name)}/metadata`;
    const { store, path } = await this.#files.at(folder);
    const file = `${path}/v${version}.metadata.json`;
    if (!(await store.createIfAbsent(file, stringifyJson(metadata), `${path}/.${randomUUID()}.tmp`)))
      return false;

    // Old versions get removed, so a writer that slept long enough can create one again, which nobody will read.
    const versions = await this.#versions(folder);
    if (versionOf(versions.at(-1) ?? '') !== version) return false;
    // Some readers trust the hint, so one that may have overwritten a rival's later hint is written again.
    let hinted = version;
    do await store.put(`${path}/version-hint.text`, Buffer.from(String(hinted)));
    while (hinted < version + MAX_HINTS && (await store.exists(`${path}/v${++hinted}.metadata.json`)));

    const { removesOldVersions, previousVersions } = tableProperties(metadata.properties);
    const old = versions.filter((each) => versionOf(each) < version - Math.max(1, previousVersions));
    if (removesOldVersions) await this.#files.discard(old.map((each) => `${folder}/${each}`));
    return true;
  }
}
