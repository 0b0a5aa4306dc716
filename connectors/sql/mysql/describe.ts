import type { MysqlConnection } from './connection.js';
import { Cursor } from './cursor.js';
import { isEof } from './exchange.js';

const COMMAND = { prepare: 0x16, close: 0x19 };
const FIXED_FIELD_BYTES = 12;
const FLAG = { unsigned: 0x20, autoIncrement: 0x200 };

export interface DescribedColumn {
  readonly name: string;
  readonly type: number;
  readonly collation: number;
  /** The width of its widest value as text; for a BIT, its bits. */
  readonly length: number;
  readonly decimals: number;
  readonly unsigned: boolean;
  readonly autoIncrement: boolean;
}

/** A statement that the server holds until it is closed. */
export interface Prepared {
  readonly id: Buffer;
  readonly columns: DescribedColumn[];
  readonly hasParameters: boolean;
  close(): void;
}

/** The columns that a query would return. It is prepared, and not run. */
export async function describeQuery(
  connection: MysqlConnection,
  sql: string,
  doing: string,
): Promise<DescribedColumn[]> {
  const statement = await prepare(connection, sql, doing);
  statement.close();
  return statement.columns;
}

export async function prepare(connection: MysqlConnection, sql: string, doing: string): Promise<Prepared> {
  const packets: Buffer[] = [];
  let lists: number | undefined;
  // The first packet counts the columns and the parameters. Each list that is not empty follows, with an end mark.
  const isLast = (packet: Buffer): boolean => {
    if (lists === undefined) lists = Math.sign(packet.readUInt16LE(5)) + Math.sign(packet.readUInt16LE(7));
    else if (isEof(packet)) lists--;
    return lists === 0;
  };
  const payload = Buffer.concat([Buffer.of(COMMAND.prepare), Buffer.from(sql)]);
  const exchange = connection.exchange(
    { payload, isLast, silenceMs: connection.login.queryTimeoutMs },
    doing,
  );
  for (let more; (more = await exchange.take());) packets.push(...more);
  const [head = Buffer.alloc(9)] = packets;
  const id = head.subarray(1, 5);
  return {
    id,
    columns: packets.slice(-1 - head.readUInt16LE(5), -1).map(readColumn),
    hasParameters: head.readUInt16LE(7) > 0,
    close: () => connection.tell(Buffer.from([COMMAND.close, ...id])),
  };
}

export function readColumn(packet: Buffer): DescribedColumn {
  const cursor = new Cursor(packet);
  const [, , , , name = ''] = Array.from({ length: 5 }, () => cursor.text(cursor.packed()));
  // MariaDB may put more between the names and the fixed fields, which come last.
  cursor.at = packet.length - FIXED_FIELD_BYTES;
  const [collation, length, type, flags] = [cursor.uint(2), cursor.uint(4), cursor.byte(), cursor.uint(2)];
  return {
    ...{ name, type, collation, length, decimals: cursor.byte() },
    unsigned: (flags & FLAG.unsigned) !== 0,
    autoIncrement: (flags & FLAG.autoIncrement) !== 0,
  };
}
