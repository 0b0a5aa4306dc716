import { FatalError } from '../../../core/sdk/index.js';
import type { MysqlConnection } from './connection.js';
import { Cursor } from './cursor.js';
import { type Exchange, isEof } from './exchange.js';

const COMMAND = { prepare: 0x16, execute: 0x17, close: 0x19 };
const UNSIGNED_FLAG = 0x20;
const FIXED_FIELD_BYTES = 12;

/** The statement is valid SQL, but does not give the result that is needed. */
export class UnfitQuery extends FatalError {}

export interface ResultColumn {
  readonly name: string;
  readonly collation: number;
  readonly type: number;
  readonly unsigned: boolean;
}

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
  const id = await prepare(connection, sql, doing);
  const payload = Buffer.from([COMMAND.execute, ...id, 0, 1, 0, 0, 0]);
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
    connection.tell(Buffer.from([COMMAND.close, ...id]));
  }
  yield { columns: columns ?? [], rows, isLast: true };
}

async function prepare(connection: MysqlConnection, sql: string, doing: string): Promise<Buffer> {
  let ends: number | undefined;
  const isLast = (packet: Buffer): boolean => {
    if (ends === undefined) ends = Math.sign(packet.readUInt16LE(5)) + Math.sign(packet.readUInt16LE(7));
    else if (isEof(packet)) ends--;
    return ends === 0;
  };
  const payload = Buffer.concat([Buffer.of(COMMAND.prepare), Buffer.from(sql)]);
  const reply = await firstPacket(
    connection.exchange({ payload, isLast, silenceMs: connection.login.queryTimeoutMs }, doing),
  );
  const id = reply.subarray(1, 5);
  if (reply.readUInt16LE(5) > 0 && reply.readUInt16LE(7) === 0) return id;
  connection.tell(Buffer.from([COMMAND.close, ...id]));
  throw new UnfitQuery(
    `While ${doing}: the statement must be a query that returns rows and has no parameters.`,
  );
}

async function firstPacket(exchange: Exchange): Promise<Buffer> {
  let first: Buffer | undefined;
  for (let packets; (packets = await exchange.take());) first ??= packets[0];
  return first ?? Buffer.alloc(0);
}

function readColumn(packet: Buffer): ResultColumn {
  const cursor = new Cursor(packet);
  const [, , , , name = ''] = Array.from({ length: 6 }, () => cursor.text(cursor.packed()));
  // MariaDB may put more after the names, so the fixed fields are found from the end.
  cursor.at = packet.length - FIXED_FIELD_BYTES;
  const collation = cursor.uint(2);
  cursor.skip(4);
  return { name, collation, type: cursor.byte(), unsigned: (cursor.uint(2) & UNSIGNED_FLAG) !== 0 };
}
