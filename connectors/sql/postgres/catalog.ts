import type { FieldDef } from 'pg';
import type { PostgresConnection } from './connection.js';
import { quoteText } from './quote.js';
import type { PostgresType } from './types.js';

export interface CatalogTable {
  readonly database: string;
  readonly schema: string;
  readonly name: string;
  /** As JDBC names it, such as TABLE or VIEW. */
  readonly type: string;
}

export interface CatalogColumn {
  readonly name: string;
  readonly type: PostgresType;
  readonly typeName: string;
  /** These describe the table column behind a result's column, where there is one. */
  readonly notNull: boolean;
  readonly keyOrdinal: number | undefined;
  readonly sequence: { readonly oid: number; readonly cache: number } | undefined;
}

export async function listTables(connection: PostgresConnection, schemaLike = '%'): Promise<CatalogTable[]> {
  const { rows } = await connection.query(
    `select current_database(), nspname, relname,
       case relkind when 'r' then 'TABLE' when 'p' then 'PARTITIONED TABLE' when 'v' then 'VIEW'
         when 'm' then 'MATERIALIZED VIEW' else 'FOREIGN TABLE' end
     from pg_class join pg_namespace n on n.oid = relnamespace
     where relkind in ('r', 'p', 'v', 'm', 'f') and nspname !~ '^pg_' and nspname <> 'information_schema'
       and nspname like ${quoteText(schemaLike)}
     order by 2, 3`,
    'listing tables',
  );
  return rows.map(([database, schema, name, type]) => ({
    database: database ?? '',
    schema: schema ?? '',
    name: name ?? '',
    type: type ?? '',
  }));
}

/** Looks up what a result's description leaves out. The server has already resolved each column's own domain. */
export async function describeFields(
  connection: PostgresConnection,
  fields: readonly FieldDef[],
  doing: string,
): Promise<CatalogColumn[]> {
  if (fields.length === 0) return [];
  const values = fields.map(
    (field, at) => `(${at}, ${field.dataTypeID}::oid, ${field.tableID}::oid, ${field.columnID})`,
  );
  const { rows } = await connection.query(
    `select format_type(f.type, null), coalesce(nullif(e.typbasetype, 0), e.oid), nullif(e.typtypmod, -1),
       a.attnotnull and not exists (
         select from pg_constraint where conrelid = f.rel and contype = 'n' and not convalidated),
       (select array_position(conkey, a.attnum) from pg_constraint where conrelid = f.rel and contype = 'p'),
       s.seqrelid, s.seqcache
     from (values ${values.join(', ')}) f (at, type, rel, num)
     join pg_type t on t.oid = f.type
     left join pg_attribute a on a.attrelid = f.rel and a.attnum = f.num
     left join pg_type e on e.oid = t.typelem and t.typoutput = 'array_out'::regproc and e.typdelim = ','
       and coalesce(a.attndims, 0) <= 1
     left join pg_sequence s on s.seqrelid = coalesce(
       (select min(refobjid::bigint)::oid from pg_attrdef d
          join pg_depend on classid = 'pg_attrdef'::regclass and objid = d.oid
          join pg_sequence on refclassid = 'pg_class'::regclass and seqrelid = refobjid
        where adrelid = f.rel and adnum = f.num),
       (select min(objid::bigint)::oid from pg_depend
        where refclassid = 'pg_class'::regclass and refobjid = f.rel and refobjsubid = f.num
          and classid = 'pg_class'::regclass and deptype = 'i' and a.attidentity <> ''))
     order by f.at`,
    doing,
  );
  return fields.map((field, at) => {
    const [typeName, element, elementModifier, notNull, keyOrdinal, sequence, cache] = rows[at] ?? [];
    return {
      name: field.name,
      type: {
        oid: Number(element ?? field.dataTypeID),
        modifier: Number(elementModifier ?? field.dataTypeModifier),
        array: Boolean(element),
      },
      typeName: typeName ?? '',
      notNull: notNull === 't',
      keyOrdinal: keyOrdinal ? Number(keyOrdinal) : undefined,
      sequence: sequence ? { oid: Number(sequence), cache: Number(cache) } : undefined,
    };
  });
}
