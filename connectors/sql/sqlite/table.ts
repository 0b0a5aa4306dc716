import { askColumns, type Ask, type TableColumn } from '../table.js';
import { quoteText } from './quote.js';

/** Undefined where there is no such table. */
export function describeTable(ask: Ask, name: string): Promise<TableColumn[] | undefined> {
  const table = `${quoteText(name)}, 'main'`;
  // The one primary key that has no index is the row id: it is never NULL, and fills itself in.
  const isRowId = `(pk = 1 and not exists (select 1 from pragma_index_list(${table}) where origin = 'pk'))`;
  const sql = `select name, type, "notnull" or ${isRowId}, pk, dflt_value is not null, ${isRowId}, hidden > 1
    from pragma_table_xinfo(${table}) where hidden <> 1 order by cid`;
  return askColumns(ask, sql, name);
}
