import type { PostgresConnection } from '../../sql/postgres/connection.js';
import { select } from '../server/session.js';

/** A column's type with its domains resolved. */
export interface PostgresType {
  /** As the column declares it, which may be a domain. */
  readonly declaredName: string;
  readonly isDomain?: boolean;
  /** Empty for a composite, range or enum that a user made, whatever they called it. */
  readonly name: string;
  /** Its length or precision, as in `atttypmod`. */
  readonly modifier: number;
  readonly labels?: readonly string[];
  readonly element?: PostgresType;
  /** What parts values of this type in an array. */
  readonly delimiter: string;
}

export type TypeLookup = (oid: number, modifier: number) => PostgresType;

/** `former` has the names that the log gave, for types that have been dropped since. */
export async function readTypes(
  sql: PostgresConnection,
  oids: readonly number[],
  former?: ReadonlyMap<number, string>,
): Promise<TypeLookup> {
  const rows = await select(
    sql,
    `with recursive wanted (oid) as (
       select unnest('{${oids.join()}}'::oid[])
       union select unnest(array[typbasetype, typelem]) from pg_type join wanted using (oid))
     select t.oid, typname, typtype, typtypmod, typdelim, nullif(typbasetype, 0) as base,
       typtype = 'b' or typnamespace = 'pg_catalog'::regnamespace as is_named,
       case when typoutput = 'array_out'::regproc then nullif(typelem, 0) end as element, enumlabel
     from pg_type t join wanted using (oid) left join pg_enum on enumtypid = t.oid
     order by enumsortorder`,
    'reading column types',
  );
  const lookUp: TypeLookup = (oid, modifier) => {
    const own = rows.filter((row) => Number(row.oid) === oid);
    const [facts] = own;
    if (!facts)
      return {
        declaredName: former?.get(oid) ?? 'text',
        name: former?.get(oid) ?? 'text',
        modifier,
        delimiter: ',',
      };
    const { typname: declaredName = '', typdelim: delimiter = ',' } = facts;
    if (facts.base)
      return {
        ...lookUp(Number(facts.base), modifier < 0 ? Number(facts.typtypmod) : modifier),
        declaredName,
        isDomain: true,
      };
    return {
      declaredName,
      name: facts.is_named === 't' ? declaredName : '',
      modifier,
      delimiter,
      labels: facts.typtype === 'e' ? own.flatMap((row) => row.enumlabel ?? []) : undefined,
      element: facts.element ? lookUp(Number(facts.element), modifier) : undefined,
    };
  };
  return lookUp;
}
