import type { LossReport } from '../../sql/column.js';
import { zoneOf } from '../../sql/connection-settings.js';
import type { PostgresAddress } from '../../sql/postgres/address.js';
import { describeFields, listTables } from '../../sql/postgres/catalog.js';
import { PostgresConnection } from '../../sql/postgres/connection.js';
import { numericBounds } from '../../sql/postgres/numeric-types.js';
import { isMissingTable } from '../../sql/postgres/errors.js';
import { quoteName } from '../../sql/postgres/quote.js';
import { epochMicros } from '../../sql/postgres/time-text.js';
import { columnReader, OID, type PostgresType } from '../../sql/postgres/types.js';
import type { Settings } from '../config.js';
import { labelOf, type Column, type Relation, type Shape, type SourceDatabase } from '../database.js';
import { rethrowDropped } from '../dropped-table.js';
import { typeMappingOf } from '../type-mapping.js';
import { fromClause } from '../user-sql.js';
import { READER_NAME } from './open-transactions.js';
import type { ReadColumn } from './row-decoder.js';
import { PostgresScan } from './scan.js';
import { describeSql } from './select.js';

export async function openPostgres(
  address: PostgresAddress,
  settings: Settings,
  signal: AbortSignal,
): Promise<SourceDatabase> {
  const named = { ...address, applicationName: address.applicationName ?? READER_NAME };
  const connection = await PostgresConnection.open(named, zoneOf(settings), signal);
  return {
    tables: () => listTables(connection, settings['schema.pattern']),
    describe: (relation, lossIn) => describe(connection, relation, settings, lossIn),
    async nowMicros() {
      const { rows } = await connection.query('select clock_timestamp()', 'reading its clock');
      return epochMicros(rows[0]?.[0] ?? '');
    },
    close: connection.close,
  };
}

async function describe(
  connection: PostgresConnection,
  relation: Relation,
  settings: Settings,
  lossIn: (column: string) => LossReport,
): Promise<Shape> {
  const doing = `reading ${labelOf(relation)}`;
  const { fields } = await connection
    .query(describeSql(fromClause(relation, settings, quoteName)), doing)
    .catch((error: unknown) => rethrowDropped(error, relation, isMissingTable));
  const mapping = typeMappingOf(settings);
  const described = await describeFields(connection, fields, doing);
  const columns = described.map((column): ReadColumn => ({
    ...column,
    reader: columnReader(column.type, mapping, lossIn(column.name)),
  }));
  return {
    signature: JSON.stringify([fields, described]),
    columns: columns.map((column) => publicColumn(column, relation)),
    scan: (cursor) => new PostgresScan({ connection, relation, settings, fields, columns, cursor }),
  };
}

/** In a query, an outer join can empty any column, and a join can repeat any key. */
function publicColumn(column: ReadColumn, relation: Relation): Column {
  const inTable = relation.kind === 'table';
  return {
    name: column.name,
    typeName: column.typeName,
    schema: inTable && column.notNull ? column.reader.schema : { ...column.reader.schema, optional: true },
    notNull: inTable && column.notNull,
    cursors: cursorsOf(column.type),
    autoIncrement: column.sequence !== undefined && cursorsOf(column.type).includes('incrementing'),
    keyOrdinal: inTable ? column.keyOrdinal : undefined,
  };
}

function cursorsOf({ oid, modifier, array }: PostgresType): Column['cursors'] {
  if (array) return [];
  if (oid === OID.int2 || oid === OID.int4 || oid === OID.int8) return ['incrementing'];
  if (oid === OID.numeric && numericBounds(modifier)?.scale === 0) return ['incrementing'];
  return oid === OID.timestamp || oid === OID.timestamptz || oid === OID.date ? ['timestamp'] : [];
}
