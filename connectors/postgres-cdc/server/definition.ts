import type { TableId } from '../../cdc/table.js';
import type { PostgresConnection } from '../../sql/postgres/connection.js';
import { quoteText } from '../../sql/postgres/quote.js';
import { select } from './session.js';
import { sqlName } from './tables.js';

export interface ColumnDefinition {
  readonly name: string;
  readonly number: number;
  readonly typeOid: number;
  readonly modifier: number;
  /** The type in SQL, with no length: a cast to it cuts nothing. */
  readonly sqlType: string;
  /** The same, with domains resolved. */
  readonly baseType: string;
  /** Where the operators that order that type are. */
  readonly operatorSchema: string;
  readonly collation: number;
  readonly isRequired: boolean;
  readonly isGenerated: boolean;
  readonly defaultSql: string | undefined;
  readonly comment: string | undefined;
}

/** A table as the catalog defines it now. */
export interface TableDefinition {
  readonly oid: number;
  readonly id: TableId;
  /** What follows FROM. A table that inherits from this one has its own topic. */
  readonly from: string;
  readonly columns: readonly ColumnDefinition[];
  /** The primary key; failing that, a unique index of required columns. */
  readonly key: readonly string[];
  /** Whether two rows may share a key for a while. */
  readonly isKeyDeferrable: boolean;
}

/** Undefined for a table that is gone. */
export async function readDefinition(
  sql: PostgresConnection,
  table: number | TableId,
): Promise<TableDefinition | undefined> {
  const which =
    typeof table === 'number'
      ? `c.oid = ${table}`
      : `nspname = ${quoteText(table.namespace)} and relname = ${quoteText(table.name)}`;
  const rows = await select(
    sql,
    `select c.oid, nspname, relname, relkind, attname, attnum, atttypid, atttypmod, attnotnull,
       format_type(atttypid, -1) as sql_type, attgenerated <> '' as generated,
       case when attgenerated = '' then pg_get_expr(adbin, adrelid) end as default_sql,
       col_description(c.oid, attnum) as comment, array_position(k.columns, attnum) as key_place,
       k.indimmediate, attcollation, format_type(base.oid, -1) as base_type,
       (select s.nspname from pg_opclass join pg_am am on am.oid = opcmethod join pg_namespace s on s.oid = opcnamespace
        where opcintype = base.oid and opcdefault and amname = 'btree') as operator_schema
     from pg_class c join pg_namespace n on n.oid = relnamespace
     left join lateral (
       select (indkey::int2[])[0:indnkeyatts - 1] as columns, indimmediate from pg_index join pg_class i on i.oid = indexrelid
       where indrelid = c.oid and indisunique and indisvalid and indpred is null and indexprs is null
         and not exists (
           select from pg_attribute
           where attrelid = c.oid and attnum = any ((indkey::int2[])[0:indnkeyatts - 1]) and not attnotnull)
       order by indisprimary desc, indisreplident desc, i.relname limit 1) k on true
     left join pg_attribute on attrelid = c.oid and attnum > 0 and not attisdropped
     left join pg_attrdef on adrelid = c.oid and adnum = attnum
     left join lateral (
       with recursive chain as (
         select oid, typbasetype from pg_type where oid = atttypid
         union all select t.oid, t.typbasetype from pg_type t join chain on t.oid = chain.typbasetype)
       select oid from chain where typbasetype = 0) base on true
     where ${which} and relkind in ('r', 'p')
     order by attnum`,
    "reading a table's definition",
  );
  const [first] = rows;
  if (!first) return undefined;
  const id = { namespace: first.nspname ?? '', name: first.relname ?? '' };
  const columns = rows
    .filter((row) => row.attname !== undefined)
    .map((row) => ({
      name: row.attname ?? '',
      number: Number(row.attnum),
      typeOid: Number(row.atttypid),
      modifier: Number(row.atttypmod),
      sqlType: row.sql_type ?? '',
      baseType: row.base_type ?? '',
      operatorSchema: row.operator_schema ?? 'pg_catalog',
      collation: Number(row.attcollation),
      isRequired: row.attnotnull === 't',
      isGenerated: row.generated === 't',
      defaultSql: row.default_sql,
      comment: row.comment,
    }));
  const key = rows
    .filter((row) => row.key_place !== undefined)
    .sort((a, b) => Number(a.key_place) - Number(b.key_place))
    .map((row) => row.attname ?? '');
  return {
    oid: Number(first.oid),
    id,
    from: `${first.relkind === 'p' ? '' : 'only '}${sqlName(id)}`,
    columns,
    key,
    isKeyDeferrable: first.indimmediate === 'f',
  };
}
