import { randomUUID } from 'node:crypto';
import type { StructSchema, Struct } from '../../../core/sdk/index.js';
import type { Files } from '../catalog/files.js';
import { type Settings, tableSettings } from '../config.js';
import { columnsOf, type TableSchema } from '../schema/types.js';
import { ManifestShape } from '../table/manifest.js';
import { currentSchema, currentSpec, type TableMetadata } from '../table/metadata.js';
import { checkProperties, type TableProperties, tableProperties } from '../table/properties.js';
import { parquetSchema } from './parquet-schema.js';

/** How, and where, rows are written under one version of a table's schema and partition spec. */
export class Layout {
  readonly shape: ManifestShape;
  readonly properties: TableProperties;
  readonly rowSchema: StructSchema;
  /** By column id. Under `none` or `counts`, a manifest says less of the column. */
  readonly metricsModes: ReadonlyMap<number, string>;
  readonly #folder: string;

  constructor(table: string, metadata: TableMetadata, settings: Settings) {
    const given = { ...metadata.properties, ...tableSettings(settings, table).writeProperties };
    checkProperties(table, given);
    const schema: TableSchema = currentSchema(metadata);
    this.properties = tableProperties(given);
    this.shape = new ManifestShape(table, schema, currentSpec(metadata));
    this.rowSchema = parquetSchema(schema);
    this.metricsModes = new Map(
      columnsOf(schema).map(({ id, path }) => [id, this.properties.metricsMode(path.join('.'))]),
    );
    this.#folder = (this.properties.dataPath ?? `${metadata.location.replace(/\/+$/, '')}/data`).replace(
      /\/+$/,
      '',
    );
  }

  async check(files: Files): Promise<void> {
    const { store, path } = await files.at(this.#folder);
    await store.check(path);
  }

  /** A new file in the row's partition. */
  locationFor(row: Struct, name: string = randomUUID()): string {
    return `${this.#folder}/${this.shape.partitioning.folderOf(row)}${name}.parquet`;
  }
}
