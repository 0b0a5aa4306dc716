import { askColumns, type Ask, type TableColumn } from '../table.js';
import { quoteName, quoteText } from './quote.js';

/** With no schema, the search path finds the table. Undefined where there is none. */
export function describeTable(
  ask: Ask,
  schema: string | undefined,
  name: string,
): Promise<TableColumn[] | undefined> {
  const table = quoteText(schema === undefined ? quoteName(name) : quoteName(schema, name));
  const sql = `select attname, format_type(atttypid, atttypmod), attnotnull::int,
      (select array_position(conkey, attnum) from pg_constraint where conrelid = attrelid and contype = 'p'),
      atthasdef::int, (attidentity <> '' or pg_get_expr(adbin, adrelid) like 'nextval(%')::int,
      (attgenerated <> '')::int
    from pg_attribute left join pg_attrdef on adrelid = attrelid and adnum = attnum
    where attrelid = to_regclass(${table}) and attnum > 0 and not attisdropped
    order by attnum`;
  return askColumns(ask, sql, name);
}
