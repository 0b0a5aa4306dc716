import { FatalError } from '../../../core/sdk/index.js';
import type { MysqlConnection } from './connection.js';
import { type DescribedColumn, prepare, readColumn } from './describe.js';
import { isEof } from './exchange.js';

const EXECUTE = 0x17;

/** The statement is valid SQL, but does not give the result that is needed. */
export class UnfitQuery extends FatalError {}

export type ResultColumn = Pick<DescribedColumn, 'name' | 'collation' | 'type' | 'unsigned'>;

export interface ResultPage {
  readonly columns: readonly ResultColumn[];
  /** Each in the binary protocol: a zero, a bitmap of nulls that starts at its third bit, and the other values. */
  readonly rows: readonly Buffer[];
  readonly isLast: boolean;
}

/**
 * Streams a query's result. It runs as a prepared statement, which cannot hold a second statement, and whose floats
 * are not rounded through text. Only the last page can be empty, and only if the result is. A caller that stops
 * early must close the connection.
 */
export async function* streamResult(
  connection: MysqlConnection,
  sql: string,
  doing: string,
): AsyncGenerator<ResultPage> {
  const statement = await prepare(connection, sql, doing);
  if (statement.columns.length === 0 || statement.hasParameters) {
    statement.close();
    throw new UnfitQuery(
      `While ${doing}: the statement must be a query that returns rows and has no parameters.`,
    );
  }
  const payload = Buffer.from([EXECUTE, ...statement.id, 0, 1, 0, 0, 0]);
  let ends = 0;
  const isLast = (packet: Buffer): boolean => isEof(packet) && ++ends === 2;
  const exchange = connection.exchange(
    { payload, isLast, silenceMs: connection.login.queryTimeoutMs },
    doing,
  );
  const header: Buffer[] = [];
  let columns: ResultColumn[] | undefined;
  let rows: Buffer[] = [];
  try {
    for (let packets; (packets = await exchange.take());) {
      for (const packet of packets) {
        if (isEof(packet)) columns ??= header.slice(1).map(readColumn);
        else (columns ? rows : header).push(packet);
      }
      if (!columns || ends === 2 || rows.length < 2) continue;
      const page = rows;
      rows = page.splice(-1);
      yield { columns, rows: page, isLast: false };
    }
  } finally {
    statement.close();
  }
  yield { columns: columns ?? [], rows, isLast: true };
}
