import { FatalError, messageOf, TransientError } from '../../../core/sdk/index.js';
import type { Encryption, S3Options, StoreLocation } from '../../storage/location.js';
import { openStore } from '../../storage/open-store.js';
import { parseStoreUrl } from '../../storage/store-url.js';
import type { Store } from '../../storage/store.js';
import type { CatalogSettings } from './config.js';

/** What a REST catalog says of how to reach a table's files, under Iceberg's names for the keys. */
export type Vended = Readonly<Record<string, string>>;

/** Reaches files by the absolute locations that a table's metadata holds. Those are not percent-encoded. */
export class Files {
  readonly #settings: CatalogSettings;
  readonly #vended: Vended;
  readonly #stores = new Map<string, Promise<Store>>();

  constructor(settings: CatalogSettings, vended: Vended = {}) {
    this.#settings = settings;
    this.#vended = vended;
  }

  async at(location: string): Promise<{ store: Store; path: string }> {
    const [, root = 'file:/', path = ''] =
      /^(?:file:(?:\/\/(?:localhost)?)?|([a-z][a-z\d+.-]*:\/\/[^/]+))?\/(.*)$/is.exec(location) ?? [];
    if (path === '' || path.split('/').includes('..'))
      throw new FatalError(
        `"${location}" is not the absolute location of a file. Correct the table's location.`,
      );
    let store = this.#stores.get(root);
    if (!store) this.#stores.set(root, (store = openStore(this.#locate(root))));
    return { store: await store, path };
  }

  async read(location: string): Promise<Buffer> {
    const { store, path } = await this.at(location);
    const bytes = await store.readBytes(path);
    if (bytes) return bytes;
    throw new MissingFile(`"${location}" is named by the table's metadata, and is missing.`);
  }

  async write(location: string, bytes: Uint8Array): Promise<void> {
    const { store, path } = await this.at(location);
    await store.stage(path).seal([bytes]);
  }

  /** For files that nothing refers to, so one that stays only takes up room. */
  async discard(locations: Iterable<string>): Promise<void> {
    try {
      for (const location of locations) {
        const { store, path } = await this.at(location);
        await store.remove(path);
      }
    } catch (error) {
      if (!(error instanceof TransientError || error instanceof FatalError)) throw error;
    }
  }

  async close(): Promise<void> {
    const stores = [...this.#stores.values()];
    this.#stores.clear();
    for (const store of stores) await (await store).close();
  }

  #locate(root: string): StoreLocation {
    let location: StoreLocation;
    try {
      location = parseStoreUrl(root);
    } catch (cause) {
      throw new FatalError(`The table's location cannot be written to: ${messageOf(cause)}`, { cause });
    }
    if (location.kind === 's3') return { ...location, ...s3Options(this.#settings, this.#vended) };
    if (location.kind === 'local') return location;
    const nameNodes = this.#settings['webhdfs.url'] ?? location.nameNodes;
    return { ...location, nameNodes, user: this.#settings['hdfs.user'] };
  }
}

/** Transient, since another writer may have just expired the snapshot that was being read. */
export class MissingFile extends TransientError {}

/** As in Iceberg's own clients, what the catalog says outranks the config. */
function s3Options(settings: CatalogSettings, vended: Vended): S3Options {
  const [id, secret, token] = vended['s3.access-key-id']
    ? [vended['s3.access-key-id'], vended['s3.secret-access-key'], vended['s3.session-token']]
    : [
        settings['iceberg.catalog.s3.access-key-id'],
        settings['iceberg.catalog.s3.secret-access-key'],
        settings['iceberg.catalog.s3.session-token'],
      ];
  const arn = settings['iceberg.catalog.client.assume-role.arn'];
  const role = {
    externalId: settings['iceberg.catalog.client.assume-role.external-id'],
    sessionName: settings['iceberg.catalog.client.assume-role.session-name'],
    region: settings['iceberg.catalog.client.assume-role.region'],
  };
  const pathStyle = vended['s3.path-style-access'];
  return {
    endpoint: vended['s3.endpoint'] ?? settings['iceberg.catalog.s3.endpoint'],
    region:
      vended['client.region'] ??
      vended['s3.region'] ??
      settings['iceberg.catalog.client.region'] ??
      role.region,
    pathStyle: pathStyle
      ? pathStyle.toLowerCase() === 'true'
      : settings['iceberg.catalog.s3.path-style-access'],
    keys: id && secret ? { kind: 'given', id, secret, token } : undefined,
    role: arn === undefined || vended['s3.access-key-id'] ? undefined : { arn, ...role },
    acl: settings['iceberg.catalog.s3.acl'],
    encryption: encryption(settings),
  };
}

function encryption(settings: CatalogSettings): Encryption | undefined {
  const key = settings['iceberg.catalog.s3.sse.key'];
  switch (settings['iceberg.catalog.s3.sse.type']) {
    case 's3':
      return { kind: 'managed', algorithm: 'AES256' };
    case 'kms':
      return { kind: 'managed', algorithm: 'aws:kms', keyId: key };
    case 'dsse-kms':
      return { kind: 'managed', algorithm: 'aws:kms:dsse', keyId: key };
    case 'custom':
      return { kind: 'customer', key: key ?? '' };
    default:
      return undefined;
  }
}
