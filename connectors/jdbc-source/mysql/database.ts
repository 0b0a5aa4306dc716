import type { LossReport } from '../../sql/column.js';
import { zoneOf } from '../../sql/connection-settings.js';
import type { MysqlAddress } from '../../sql/mysql/address.js';
import { isBuiltInDatabase } from '../../sql/mysql/catalog.js';
import { columnReader, type MysqlMapping } from '../../sql/mysql/column-readers.js';
import type { DescribedColumn } from '../../sql/mysql/describe.js';
import { isMissingTable } from '../../sql/mysql/errors.js';
import { quoteTable, quoteText } from '../../sql/mysql/quote.js';
import { describeTable } from '../../sql/mysql/table.js';
import { TYPE } from '../../sql/mysql/type-codes.js';
import { WallClock } from '../../sql/wall-clock.js';
import type { Settings } from '../config.js';
import {
  labelOf,
  qualifiedName,
  type Column,
  type Relation,
  type Shape,
  type SourceDatabase,
  type Table,
} from '../database.js';
import { rethrowDropped } from '../dropped-table.js';
import { matchesPattern } from '../tables.js';
import { typeMappingOf } from '../type-mapping.js';
import { wholeSelect } from '../user-sql.js';
import { MysqlReader } from './reader.js';
import { MysqlScan, nowMicros, type MysqlColumn } from './scan.js';

const INTEGERS: readonly number[] = [TYPE.tiny, TYPE.short, TYPE.int24, TYPE.long, TYPE.longLong];
const TIMES: readonly number[] = [TYPE.date, TYPE.datetime, TYPE.timestamp];

export async function openMysql(
  address: MysqlAddress,
  settings: Settings,
  signal: AbortSignal,
): Promise<SourceDatabase> {
  const reader = await MysqlReader.open(address, settings, signal);
  const mapping: MysqlMapping = {
    ...typeMappingOf(settings),
    zeroDates: address.zeroDates,
    yearIsDate: address.yearIsDate,
    clock: new WallClock(zoneOf(settings)),
    preciseUnsigned: settings['bigint.unsigned.handling.mode'] === 'precise',
  };
  return {
    tables: () => listTables(reader, address, settings),
    describe: (relation, lossIn) => describe(reader, relation, settings, mapping, lossIn),
    nowMicros: () => nowMicros(reader),
    close: () => reader.close(),
  };
}

/** Those of the URL's database, and any other that a table list names with its database. */
async function listTables(reader: MysqlReader, address: MysqlAddress, settings: Settings): Promise<Table[]> {
  const pattern = settings['catalog.pattern'] ?? (address.database === undefined ? '%' : undefined);
  const rows = await reader.ask(
    `select table_schema, table_name, table_type,
       ${pattern === undefined ? 'table_schema = database()' : `table_schema like ${quoteText(pattern)}`}
     from information_schema.tables where table_type in ('BASE TABLE', 'SYSTEM VERSIONED', 'VIEW')
     order by cast(table_schema as binary), cast(table_name as binary)`,
    'listing tables',
  );
  const isNamed = (table: Table): boolean =>
    settings['table.whitelist'].includes(qualifiedName(table)) ||
    settings['table.include.list'].some((each) => matchesPattern(table, each));
  return rows.flatMap(([database, name, type, inScope]) => {
    const table = {
      database: database ?? '',
      schema: database ?? '',
      name: name ?? '',
      type: type === 'VIEW' ? type : 'TABLE',
    };
    if (isBuiltInDatabase(table.database) && table.database !== address.database) return [];
    return inScope === '1' || (pattern === undefined && isNamed(table)) ? [table] : [];
  });
}

async function describe(
  reader: MysqlReader,
  relation: Relation,
  settings: Settings,
  mapping: MysqlMapping,
  lossIn: (column: string) => LossReport,
): Promise<Shape> {
  const fields = await reader
    .describe(wholeSelect(relation, settings, quoteTable), `reading ${labelOf(relation)}`)
    .catch((error: unknown) => rethrowDropped(error, relation, isMissingTable));
  // In a query or a view, an outer join can empty any column, and a join can repeat any key.
  const table = relation.kind === 'table' && relation.table.type === 'TABLE' ? relation.table : undefined;
  const declared = (table && (await describeTable(reader.ask, table.schema, table.name))) ?? [];
  const columns = fields.map((field): MysqlColumn => {
    const { schema, read } = columnReader(field, mapping, lossIn(field.name));
    const column = declared.find(({ name }) => name === field.name);
    return {
      ...field,
      read,
      typeName: column?.typeName ?? `of the type ${schema.name ?? schema.type}`,
      schema: column?.notNull ? schema : { ...schema, optional: true },
      notNull: column?.notNull ?? false,
      cursors: cursorsOf(field),
      keyOrdinal: column?.keyOrdinal,
    };
  });
  return {
    signature: JSON.stringify([fields, declared]),
    columns,
    scan: (cursor) => new MysqlScan({ reader, relation, settings, clock: mapping.clock, columns, cursor }),
  };
}

function cursorsOf({ type, decimals }: DescribedColumn): Column['cursors'] {
  if (INTEGERS.includes(type) || (type === TYPE.decimal && decimals === 0)) return ['incrementing'];
  return TIMES.includes(type) ? ['timestamp'] : [];
}
