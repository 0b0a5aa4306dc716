import {
  BadRecordError,
  FatalError,
  type Logger,
  type SinkRecord,
  TransientError,
} from '../../../core/sdk/index.js';
import type { Catalog, NewTable, Table } from '../catalog/catalog.js';
import { backOff, reload } from '../commit/append.js';
import { type Settings, tableSettings } from '../config.js';
import { type Fitted, Fitting } from '../schema/fitting.js';
import type { Rules } from '../schema/rows.js';
import { columnsOf, type StructType } from '../schema/types.js';
import { currentSchema } from '../table/metadata.js';
import { partitionFields } from '../table/partitioning.js';
import { CODEC, MAX_SNAPSHOTS } from '../table/properties.js';

const MAX_ATTEMPTS = 30;
const NEW_TABLE_PROPERTIES = { [CODEC]: 'zstd', [MAX_SNAPSHOTS]: '1000' };

export function newTable(settings: Settings, name: string, { fields }: StructType): NewTable {
  const schema: StructType = { type: 'struct', fields };
  const given = settings['iceberg.tables.auto-create-props.<name>'].filter(
    ([key]) => key !== 'format-version',
  );
  return {
    schema,
    partitionFields: partitionFields(name, schema, tableSettings(settings, name).partitionBy),
    properties: { ...NEW_TABLE_PROPERTIES, ...Object.fromEntries(given) },
  };
}

export function missingTable(name: string): string {
  return `Table "${name}" does not exist. Create it, or set iceberg.tables.auto-create-enabled to true.`;
}

export const noColumns = (fitted: Fitted): BadRecordError =>
  fitted instanceof BadRecordError
    ? fitted
    : new BadRecordError('it has no value from which to make the columns of a new table.');

/** A table that records are bound for. It creates the table, and changes its schema, as they need and the config allows. */
export class Target {
  readonly #name: string;
  readonly #catalog: Catalog;
  readonly #settings: Settings;
  readonly #log: Logger;
  readonly #notice: Rules['notice'];
  #table: Table | undefined;
  #fitting: Fitting | undefined;

  constructor(name: string, catalog: Catalog, settings: Settings, log: Logger) {
    this.#name = name;
    this.#catalog = catalog;
    this.#settings = settings;
    this.#log = log;
    // One warning of each kind a table, since the names of fields come from records and have no bound.
    this.#notice = (kind, field, to) =>
      log.warnOnce(
        `${kind} ${name}`,
        kind === 'moved'
          ? `Some values do not fit their columns in table "${name}", and are kept in columns beside them. The first is "${field}", kept in "${to}".`
          : `Empty lists and objects are left out where table "${name}" has no column for them. The first is "${field}".`,
      );
  }

  /** As last read. Undefined while it does not exist. */
  get table(): Table | undefined {
    return this.#table;
  }

  async refresh(): Promise<void> {
    const before = this.#table;
    const table = before ? await reload(this.#catalog, before) : await this.#catalog.load(this.#name);
    this.#table = table;
    if (
      table?.metadata['current-schema-id'] !== before?.metadata['current-schema-id'] ||
      this.#fitting?.draft.isChanged
    )
      this.#fitting = undefined;
    if (table) this.#checkIdColumns(currentSchema(table.metadata));
    else if (this.#settings['iceberg.tables'] && !this.#settings['iceberg.tables.auto-create-enabled'])
      throw new FatalError(missingTable(this.#name));
  }

  /** One result for each record. The rows have the schema that `table` has afterwards. */
  async fit(records: readonly SinkRecord[], signal: AbortSignal): Promise<Fitted[]> {
    let isFresh = false;
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      signal.throwIfAborted();
      const table = this.#table;
      if (!table && !this.#settings['iceberg.tables.auto-create-enabled'])
        return records.map(() => new BadRecordError(missingTable(this.#name)));
      const fitting = (this.#fitting ??= new Fitting(
        this.#settings,
        this.#name,
        table?.metadata,
        this.#notice,
      ));
      const rows = fitting.fit(records);
      const { isChanged, schema } = fitting.draft;

      if (!table) {
        if (schema.fields.length === 0) return rows.map(noColumns);
        await this.#catalog.create(this.#name, newTable(this.#settings, this.#name, schema));
      } else if (isChanged) {
        // Ids and names are taken from the newest metadata, or the catalog would only refuse them.
        if (isFresh && !(await this.#evolve(table, fitting))) await backOff(attempt, signal);
      } else if (isFresh || !rows.some((row) => row instanceof BadRecordError)) {
        return rows;
      }
      // Before a record is refused, too: someone may just have added its column.
      await this.refresh();
      isFresh = true;
      if (table && !isChanged && this.#fitting) return rows;
    }
    throw new TransientError(
      `Table "${this.#name}" could not be created or changed in ${MAX_ATTEMPTS} attempts.`,
    );
  }

  async #evolve(table: Table, { draft }: Fitting): Promise<boolean> {
    const { metadata } = table;
    const id = Math.max(...metadata.schemas.map((schema) => schema['schema-id'])) + 1;
    const isDone = await this.#catalog.commit(
      table,
      [
        { type: 'assert-current-schema-id', 'current-schema-id': metadata['current-schema-id'] },
        { type: 'assert-last-assigned-field-id', 'last-assigned-field-id': metadata['last-column-id'] },
      ],
      [
        {
          action: 'add-schema',
          schema: { ...draft.schema, 'schema-id': id },
          'last-column-id': draft.lastId,
        },
        { action: 'set-current-schema', 'schema-id': -1 },
      ],
    );
    if (isDone) this.#log.info(`Changed the columns of table "${this.#name}".`);
    return isDone;
  }

  #checkIdColumns(schema: StructType): void {
    for (const name of tableSettings(this.#settings, this.#name).idColumns) {
      if (!columnsOf(schema).some(({ path }) => path.join('.') === name))
        throw new FatalError(`Table "${this.#name}" has no column "${name}". Correct id-columns.`);
    }
  }
}
