import type { TableId } from '../../cdc/table.js';
import { quoteName } from '../../sql/postgres/quote.js';
import { select } from './session.js';
import type { Source } from './source.js';

/** A table as the catalog lists it now. */
export interface ListedTable {
  readonly oid: number;
  readonly namespaceOid: number;
  readonly id: TableId;
  readonly isCaptured: boolean;
  readonly isPartitioned: boolean;
  readonly isLogged: boolean;
  /** As in `pg_class.relreplident`. */
  readonly identity: string;
  readonly identityIndex: string | undefined;
  /** Without one, the server refuses UPDATE and DELETE once the table is published. */
  readonly hasIdentity: boolean;
  readonly isOwned: boolean;
  readonly isReadable: boolean;
  readonly hasRowSecurity: boolean;
  /** The table that this is a partition of. */
  parent: ListedTable | undefined;
  readonly partitions: ListedTable[];
}

export function sqlName({ namespace, name }: TableId): string {
  return quoteName(namespace, name);
}

/** Every user table, in order of name. PostGIS's list of projections is no user's. */
export async function listTables({ sql, filter, settings }: Source): Promise<ListedTable[]> {
  const rows = await select(
    sql,
    `select c.oid, relnamespace, nspname, relname, relkind, relpersistence, relreplident, inhparent,
       (select (select relname from pg_class where oid = indexrelid) from pg_index
        where indrelid = c.oid and indisvalid and indimmediate
          and case relreplident when 'd' then indisprimary when 'i' then indisreplident end) as identity_index,
       pg_has_role(relowner, 'usage') as owned, row_security_active(c.oid) as row_security,
       has_schema_privilege(n.oid, 'usage') and has_any_column_privilege(c.oid, 'select') as readable
     from pg_class c join pg_namespace n on n.oid = relnamespace
     left join pg_inherits on inhrelid = c.oid and relispartition
     where relkind in ('r', 'p') and relpersistence <> 't' and c.oid >= 16384
     order by nspname, relname`,
    'listing tables',
  );
  const tables = rows.map((row): ListedTable => {
    const id = { namespace: row.nspname ?? '', name: row.relname ?? '' };
    return {
      oid: Number(row.oid),
      namespaceOid: Number(row.relnamespace),
      id,
      isCaptured: filter.captures(id) && !(settings['table.ignore.builtin'] && id.name === 'spatial_ref_sys'),
      isPartitioned: row.relkind === 'p',
      isLogged: row.relpersistence === 'p',
      identity: row.relreplident ?? '',
      identityIndex: row.identity_index,
      hasIdentity: row.relreplident === 'f' || row.identity_index !== undefined,
      isOwned: row.owned === 't',
      isReadable: row.readable === 't',
      hasRowSecurity: row.row_security === 't',
      parent: undefined,
      partitions: [],
    };
  });
  const byOid = new Map(tables.map((table) => [table.oid, table]));
  tables.forEach((table, at) => {
    table.parent = byOid.get(Number(rows[at]?.inhparent));
    table.parent?.partitions.push(table);
  });
  return tables;
}

/** Nearest first. */
export function ancestorsOf({ parent }: ListedTable): ListedTable[] {
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}

/** The tables that hold its rows. */
export function leavesOf(table: ListedTable): ListedTable[] {
  return table.isPartitioned ? table.partitions.flatMap(leavesOf) : [table];
}

/** Whether a table's rows can only be captured under its own name, because its partitions are not captured under theirs. */
export function needsRoot({ settings }: Source, table: ListedTable): boolean {
  if (!table.isPartitioned || !table.isCaptured) return false;
  const leaves = leavesOf(table);
  return leaves.length === 0
    ? settings['table.include.list'].length > 0
    : leaves.some((leaf) => !leaf.isCaptured);
}

/** The tables that get a topic: a partitioned one, or its partitions. */
export function topicTables(source: Source, tables: readonly ListedTable[], viaRoot: boolean): ListedTable[] {
  return tables.filter((table) => {
    if (!table.isCaptured) return false;
    if (viaRoot) return !ancestorsOf(table).some(({ isCaptured }) => isCaptured);
    return !table.isPartitioned || needsRoot(source, table);
  });
}
