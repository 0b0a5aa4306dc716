import { BadRecordError, FatalError, type Value } from '../../../core/sdk/index.js';
import { type Change, valueIn } from '../change.js';
import { labelOf, type Table, type TableName } from '../database.js';
import { inferMeaning } from '../values/meaning.js';
import { defaultSql, type NewColumn } from './ddl.js';
import { type BoundField, boundFields } from './fields.js';
import { findColumn, nameProblem } from './names.js';
import type { Surroundings } from './surroundings.js';

/** Past this, JSON's keys are taken for data. It is below what any of the databases allows. */
const MAX_INFERRED_COLUMNS = 1000;

/** The writes that follow, to the same table. Types are inferred from them all where there is no schema. */
export type Upcoming = () => readonly Change[];

/** The table with a column for each of a write's fields, created or added to as far as the settings allow. */
export async function fitTable(
  name: TableName,
  found: Table | undefined,
  change: Change,
  upcoming: Upcoming,
  around: Surroundings,
): Promise<Table> {
  const { options, database, context } = around;
  let table = found ?? (await create(name, change, upcoming, around));
  for (const field of boundFields(change, table, options, database.syntax)) {
    if (findColumn(table, field.column) || isUntypedNull(field, change)) continue;
    if (field.part === 'key' || !options.evolves) throw noColumn(table, field, around);
    if (!field.schema && table.columns.length >= MAX_INFERRED_COLUMNS)
      throw new BadRecordError(
        `table "${table.label}" has too many columns to add one for field "${field.name}".`,
      );
    const column = newColumn(field, field.meaning ? [] : [change, ...upcoming()], around);
    await around.idle();
    table = await around.catalogue.addColumn(name, column);
    context.log.info(`Table "${table.label}" has the new column "${column.name}".`);
  }
  return table;
}

/** Such a value needs no column, and gives no type for one. */
function isUntypedNull({ part, name, schema }: BoundField, change: Change): boolean {
  return part === 'row' && !schema && valueIn(change.row, name) === null;
}

export function noColumn(table: Table, field: BoundField, { options }: Surroundings): BadRecordError {
  const { keys } = options;
  const cure =
    field.part === 'key'
      ? `Add it, or correct ${keys.keyFields}.`
      : `Add it, set ${keys.evolve}, or leave the field out with ${keys.fields}.`;
  return new BadRecordError(`table "${table.label}" has no column "${field.column}". ${cure}`);
}

export function noTable(name: TableName, { options: { keys } }: Surroundings): FatalError {
  return new FatalError(
    `Table "${labelOf(name)}" does not exist, or this user may not see it. Create it, set ${keys.create}, or correct ${keys.table}.`,
  );
}

async function create(
  name: TableName,
  first: Change,
  upcoming: Upcoming,
  around: Surroundings,
): Promise<Table> {
  const { options, database, context } = around;
  if (!options.creates) throw noTable(name, around);
  const isTyped = first.key.schema && first.row.schema;
  const changes = isTyped ? [first] : [first, ...upcoming()];
  const columns = new Map<string, NewColumn>();
  const seen = new Set<string>();
  for (const change of first.row.schema ? [first] : changes) {
    // A later record's own faults are reported when its turn comes.
    const fields = boundFields({ ...change, key: first.key }, undefined, options, database.syntax);
    for (const field of fields) {
      if (options.evolves && isUntypedNull(field, change)) continue;
      if (change !== first && nameProblem(field.column, database.syntax)) continue;
      const id = field.schema && field.part === 'row' ? field.column : field.column.toLowerCase();
      if (seen.has(id) || (!field.schema && columns.size >= MAX_INFERRED_COLUMNS)) continue;
      seen.add(id).add(field.column);
      columns.set(id, newColumn(field, changes, around));
    }
  }
  if (columns.size === 0) throw new BadRecordError('the record has no fields to make a table of.');
  await around.idle();
  const table = await around.catalogue.createTable(name, [...columns.values()]).catch((cause: unknown) => {
    if (!(cause instanceof FatalError) || name.schema === undefined) throw cause;
    const hint = `The dot in "${labelOf(name)}" makes "${name.schema}" a schema. If that is not meant, set ${options.keys.table}.`;
    throw new FatalError(`${hint} ${cause.message}`, { cause });
  });
  context.log.info(`Table "${table.label}" was created.`);
  return table;
}

function newColumn(
  field: BoundField,
  changes: readonly Change[],
  { database, clock }: Surroundings,
): NewColumn {
  const { part, column: name, schema } = field;
  const problem = nameProblem(name, database.syntax);
  if (problem) {
    const cure = 'Rename the field with the ReplaceField transform.';
    throw new BadRecordError(`the column name ${JSON.stringify(name.slice(0, 200))} ${problem}. ${cure}`);
  }
  const values = (): Value[] => changes.map((change) => valueIn(change[part], field.name));
  const meaning = field.meaning ?? inferMeaning(values()) ?? { kind: 'string' };
  const defaultValue = schema?.defaultValue ?? null;
  return {
    name,
    meaning,
    isKey: part === 'key',
    notNull: schema !== undefined && !schema.optional && defaultValue === null,
    fallback: defaultSql(defaultValue, meaning, database.syntax, clock),
  };
}
