import type {
  Long,
  PartitionField,
  Properties,
  Snapshot,
  SnapshotRef,
  TableMetadata,
} from '../table/metadata.js';
import type { StructType, TableSchema } from '../schema/types.js';
import type { CatalogSettings } from './config.js';
import type { Files } from './files.js';

/** A table as it was at one moment. */
export interface Table {
  readonly name: string;
  readonly metadata: TableMetadata;
  readonly metadataLocation: string;
  readonly files: Files;
}

export interface NewTable {
  readonly schema: StructType;
  readonly partitionFields: PartitionField[];
  readonly properties: Properties;
}

/** Changes and their conditions are in the words of Iceberg's REST protocol, for every catalog. */
export type Update =
  | { action: 'add-schema'; schema: TableSchema; 'last-column-id': number }
  | { action: 'set-current-schema'; 'schema-id': -1 }
  | { action: 'add-snapshot'; snapshot: Snapshot }
  | ({ action: 'set-snapshot-ref'; 'ref-name': string } & SnapshotRef)
  | { action: 'remove-snapshots'; 'snapshot-ids': Long[] }
  | { action: 'set-properties'; updates: Properties };

export type Requirement =
  | { type: 'assert-ref-snapshot-id'; ref: string; 'snapshot-id': Long | null }
  | { type: 'assert-current-schema-id'; 'current-schema-id': number }
  | { type: 'assert-last-assigned-field-id'; 'last-assigned-field-id': number };

export interface Catalog {
  load(name: string): Promise<Table | undefined>;
  /** Does nothing if the table exists. */
  create(name: string, table: NewTable): Promise<void>;
  /**
   * Applies all the updates or none, provided that the requirements, which are true of `base`, still hold.
   * True means that they were applied. After false or an error, only reading the table tells.
   */
  commit(base: Table, requirements: Requirement[], updates: Update[]): Promise<boolean>;
  /** Where a new table would be, for a person. */
  locationOf(name: string): string;
  /** The name of every table. */
  tables(): AsyncIterable<string>;
  /** Throws if the catalog cannot be used. Changes nothing. */
  check(): Promise<void>;
  /** Lets go of the stores of tables that were loaded. No file may be open in them. */
  release(): Promise<void>;
  close(): Promise<void>;
}

export async function openCatalog(settings: CatalogSettings): Promise<Catalog> {
  return settings['iceberg.catalog.type'] === 'rest'
    ? new (await import('./rest.js')).RestCatalog(settings)
    : new (await import('./hadoop.js')).HadoopCatalog(settings);
}

export async function withCatalog<T>(
  settings: CatalogSettings,
  use: (catalog: Catalog) => Promise<T>,
): Promise<T> {
  const catalog = await openCatalog(settings);
  try {
    return await use(catalog);
  } finally {
    await catalog.close();
  }
}
