import {
  BadRecordError,
  type ConnectorContext,
  type SinkContext,
  type SinkRecord,
} from '../../../core/sdk/index.js';
import type { TableColumn } from '../../sql/table.js';
import { WallClock } from '../../sql/wall-clock.js';
import { type Change, ChangeReader } from '../change.js';
import type { Options } from '../config/options.js';
import { type Database, labelOf, type Table, type TableName, tableOf } from '../database.js';
import { addSql, type Catalogue, createSql, declaredTypes, type NewColumn } from '../tables/ddl.js';
import { Planner } from '../tables/planner.js';
import type { RowItem } from '../writer.js';

/** Undefined for a record that asks nothing. */
export type Planned = RowItem | BadRecordError | undefined;

/** A table as it would be, with the statements that would make it so. */
export interface Draft {
  readonly name: TableName;
  readonly exists: boolean;
  readonly sql: string[];
  table: Table | undefined;
}

/** Plans records as a task does, and changes nothing: tables and columns that would be made are only imagined. */
export class Rehearsal {
  /** By label. Each table is looked up once. */
  readonly drafts = new Map<string, Draft>();
  readonly #database: Database;
  readonly #changes: ChangeReader;
  readonly #planner: Planner;

  constructor(database: Database, options: Options, given: ConnectorContext, replaces: boolean) {
    const nothing = (): void => undefined;
    const log = { ...given.log, info: nothing };
    const context: SinkContext = {
      ...given,
      log,
      taskId: 0,
      waiting: nothing,
      count: nothing,
      requestFlush: nothing,
      reject: async () => undefined,
    };
    const catalogue: Catalogue = {
      describe: async (name) => (await this.#draftOf(name)).table,
      createTable: (name, columns) => this.#imagine(name, columns, createSql(database.syntax, name, columns)),
      addColumn: (name, column) => this.#imagine(name, [column], addSql(database.syntax, name, column)),
    };
    const clock = new WallClock(options.zone);
    this.#database = database;
    this.#changes = new ChangeReader(options, context);
    this.#planner = new Planner({
      options,
      context,
      database,
      catalogue,
      clock,
      replaces,
      idle: async () => undefined,
    });
  }

  async plan(records: readonly SinkRecord[]): Promise<Planned[]> {
    const planner = this.#planner;
    const planned: Planned[] = [];
    planner.begin();
    for (const [at, record] of records.entries()) {
      try {
        const read = this.#changes.read(record);
        // What a row takes along to its new key was read before its delete, and cannot be read again.
        const change = read?.formerKey ? { ...read, formerKey: undefined } : read;
        const following = (): Change[] => this.#changes.writesAfter(records, at + 1);
        planned.push(change && (planner.known(change) ?? (await planner.prepare(change, following))));
      } catch (error) {
        if (!(error instanceof BadRecordError)) throw error;
        planned.push(error);
      }
    }
    return planned;
  }

  async #draftOf(name: TableName): Promise<Draft> {
    let draft = this.drafts.get(labelOf(name));
    if (draft) return draft;
    const table = await this.#database.describe(name);
    this.drafts.set(labelOf(name), (draft = { name, exists: table !== undefined, sql: [], table }));
    return draft;
  }

  async #imagine(name: TableName, columns: readonly NewColumn[], sql: string): Promise<Table> {
    const { syntax } = this.#database;
    const draft = await this.#draftOf(name);
    const types = declaredTypes(syntax, columns);
    const described = columns.map((column, at): TableColumn => ({
      name: column.name,
      typeName: types[at] ?? '',
      notNull: column.isKey === true,
      keyOrdinal: column.isKey ? at + 1 : undefined,
      ...{ hasDefault: false, autoIncrement: false, generated: false },
    }));
    const added = tableOf(syntax, name, described);
    draft.sql.push(sql);
    return (draft.table = {
      ...added,
      ...draft.table,
      columns: [...(draft.table?.columns ?? []), ...added.columns],
    });
  }
}
