import { askColumns, type Ask, type TableColumn } from '../table.js';
import { quoteText } from './quote.js';

/** With no database, the session's. Undefined where there is no such table, or the login may not see it. */
export function describeTable(
  ask: Ask,
  database: string | undefined,
  name: string,
): Promise<TableColumn[] | undefined> {
  // MariaDB's catalogue compares names without regard to case, even where its tables' names have case.
  const isIt = `table_schema = ${database === undefined ? 'database()' : quoteText(database)}
    and table_name = ${quoteText(name)}
    and (@@lower_case_table_names > 0 or cast(table_name as binary) = cast(${quoteText(name)} as binary))`;
  const sql = `select c.column_name, column_type, is_nullable = 'NO', k.seq_in_index,
      column_default is not null and not (column_default = 'NULL' and version() like '%MariaDB%'),
      extra like '%auto_increment%', coalesce(generation_expression, '') <> ''
    from information_schema.columns c
    left join (select column_name as part, seq_in_index from information_schema.statistics
      where ${isIt} and index_name = 'PRIMARY') k on k.part = c.column_name
    where ${isIt}
    order by ordinal_position`;
  return askColumns(ask, sql, name);
}
