import { BadRecordError, FatalError, messageOf, TransientError } from '../../../core/sdk/index.js';
import type { MysqlAddress } from '../../sql/mysql/address.js';
import type { MysqlConnection } from '../../sql/mysql/connection.js';
import { errorNumber, isDenied, isMissingTable } from '../../sql/mysql/errors.js';
import { quoteText } from '../../sql/mysql/quote.js';
import { openSession } from '../../sql/mysql/session.js';
import { describeTable } from '../../sql/mysql/table.js';
import type { Ask } from '../../sql/table.js';
import {
  type Database,
  refusal,
  type Step,
  type Syntax,
  type Table,
  tableChanged,
  type TableName,
  tableOf,
  type TextRow,
  Unmatched,
  writing,
} from '../database.js';
import { OTHER_KEY, statementsFor } from './statements.js';
import { mysqlSyntax } from './syntax.js';

/** Without these the server would clip, wrap or invent values, and take a zero for "the next id". */
const SQL_MODE = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION';
const STATEMENT_BYTES = 1 << 20;
/** Room for the header and the query attributes of a packet. */
const PACKET_OVERHEAD = 64;

const ROW_ERRORS = new Set([
  ...[1048, 1062, 1169, 1263, 1364, 1586], // NULL, a missing value, a duplicate.
  ...[1216, 1217, 1369, 1451, 1452, 1526, 1644, 3819, 4025], // A constraint, no partition, a trigger's SIGNAL.
  ...[1118, 1264, 1265, 1406, 1690], // Too large.
  ...[1292, 1300, 1366, 1367, 1416, 3140, 3157, 3643, 3854, 3988], // Not of the column's type or character set.
  ...[1267, 1270, 1271], // A key that the column's character set lacks.
]);
/** A failed write to disk, a full table, a read-only table, transaction or engine. */
const UNWRITABLE = new Set([3, 1026, 1030, 1036, 1114, 1180, 1197, 1598, 1792, 1874]);
const [NO_SUCH_COLUMN, OVERFLOW] = [1054, 1690];

export class MysqlDatabase implements Database {
  readonly #connection: MysqlConnection;
  readonly #packetBytes: number;

  static async open(address: MysqlAddress, signal: AbortSignal): Promise<MysqlDatabase> {
    const connection = await openSession(address, signal);
    try {
      const doing = 'setting up the session';
      await connection.query(`set sql_mode = '${SQL_MODE}'`, doing);
      const [packetBytes, collation] = await connection.first(
        `select @@max_allowed_packet, (select min(collation_name) from information_schema.collations
           where collation_name in ('utf8mb4_0900_bin', 'utf8mb4_nopad_bin'))`,
        doing,
      );
      return new MysqlDatabase(connection, mysqlSyntax(collation ?? 'utf8mb4_bin'), Number(packetBytes));
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  private constructor(
    connection: MysqlConnection,
    readonly syntax: Syntax,
    packetBytes: number,
  ) {
    this.#connection = connection;
    this.#packetBytes = packetBytes - PACKET_OVERHEAD;
  }

  readonly ask: Ask = (sql, doing) =>
    this.#connection.query(sql, doing).catch((cause: unknown) => {
      if (UNWRITABLE.has(errorNumber(cause) ?? 0)) throw new TransientError(messageOf(cause), { cause });
      if (!isDenied(cause)) throw cause;
      throw new FatalError(`${messageOf(cause)} Grant that privilege to the user, or use another.`, {
        cause,
      });
    });

  async describe(name: TableName): Promise<Table | undefined> {
    const described = await describeTable(this.ask, name.schema, name.name);
    if (!described) return undefined;
    const table = tableOf(this.syntax, name, described);
    const doing = `describing table "${table.label}"`;
    const isIt = `table_schema = ${name.schema === undefined ? 'database()' : quoteText(name.schema)}
      and table_name = ${quoteText(name.name)}`;
    const [engine] = await this.ask(
      `select transactions from information_schema.tables join information_schema.engines using (engine) where ${isIt}`,
      doing,
    );
    const parts = await this.ask(
      `select index_name, column_name from information_schema.statistics where ${isIt} and non_unique = 0`,
      doing,
    );
    const uniqueKeys = [...new Set(parts.map(([index]) => index))].map((index) =>
      parts.filter(([of]) => of === index).map(([, column]) => column ?? ''),
    );
    // A view has no engine, and the indexes beneath it are not listed.
    return engine ? { ...table, uniqueKeys, lacksTransactions: engine[0] !== 'YES' } : table;
  }

  async transact(steps: readonly Step[]): Promise<void> {
    const doing = writing(steps);
    try {
      await this.ask('start transaction', doing);
      for (const step of steps) await this.#apply(step, doing);
      await this.ask('commit', doing);
    } catch (error) {
      const number = errorNumber(error) ?? 0;
      if (isMissingTable(error) || number === NO_SUCH_COLUMN) throw tableChanged(error);
      if (!(error instanceof BadRecordError) && !ROW_ERRORS.has(number)) throw error;
      await this.ask('rollback', doing);
      if (error instanceof BadRecordError) throw error;
      const reason = messageOf(error instanceof Error ? error.cause : error);
      const collides = number === OVERFLOW && reason.includes(`'${OTHER_KEY}if(`);
      throw refusal(steps, collides ? 'a row with another key has the same value in a unique index' : reason);
    }
  }

  /** CAST has not all the types that a column may have, so the rows pass through a temporary table. */
  async asStored({ statement, rows }: Step): Promise<readonly TextRow[]> {
    const { table } = statement;
    const doing = `casting rows for "${table.label}" in a temporary table`;
    const columns = statement.columns.map((column, at) => ({ ...column, quoted: `c${at}` }));
    // It is in the table's own database, since the session may have none.
    const quoted = table.quoted.replace(/`(?:[^`]|``)*`$/, 'headrace_cast');
    const declared = columns.map((column) => `${column.quoted} ${column.typeName} null`);
    await this.ask(`drop temporary table if exists ${quoted}`, doing);
    await this.ask(
      `create temporary table ${quoted} (place int auto_increment primary key, ${declared.join(', ')}) default charset utf8mb4`,
      doing,
    );
    await this.transact([
      { statement: { verb: 'insert', table: { ...table, quoted }, columns, keyCount: 0 }, rows },
    ]);
    const texts = columns.map((column) => this.syntax.textOf(column.quoted, column));
    return this.ask(`select ${texts.join(', ')} from ${quoted} order by place`, doing);
  }

  close(): void {
    this.#connection.close();
  }

  async #apply(step: Step, doing: string): Promise<void> {
    for (const sql of statementsFor(step, this.syntax, Math.min(STATEMENT_BYTES, this.#packetBytes))) {
      // The server would hang up, which looks like an outage and would be retried without end.
      if (Buffer.byteLength(sql) > this.#packetBytes)
        throw refusal([step], "it is larger than the server's max_allowed_packet");
      await this.ask(sql, doing);
      if (step.statement.mustMatch && (await this.ask('select row_count()', doing))[0]?.[0] === '0')
        throw new Unmatched(step.statement);
    }
  }
}
