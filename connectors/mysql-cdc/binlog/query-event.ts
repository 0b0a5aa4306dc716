import { BadRecordError, FatalError } from '../../../core/sdk/index.js';
import { Cursor } from '../../sql/mysql/cursor.js';
import { Unreadable } from '../ddl/phrase.js';
import { readStatement, type Statement } from '../ddl/statement.js';
import type { Dialect } from '../ddl/tokens.js';
import type { Server } from '../server.js';
import { inflate } from './compression.js';
import { type BinlogEvent, EVENT } from './event.js';

/** A statement, and the session that ran it. */
export interface Query {
  readonly sql: string;
  readonly database: string;
  readonly dialect: Dialect;
  readonly serverCharset: string | undefined;
  readonly timeZone: string | undefined;
  /** It failed part way, or ran in a mode that gives types other meanings: what it did cannot be told from its text. */
  readonly isOpaque: boolean;
  /** MariaDB may log an ALTER when it starts and when it is rolled back, as well as when it commits. */
  readonly tookEffect: boolean;
}

const STATUS = {
  flags: 0,
  sqlMode: 1,
  charsets: 4,
  timeZone: 5,
  catalog: 6,
  invoker: 11,
  databases: 12,
  explicitTimestamps: 16,
  alterPhase: 130,
};
const STATUS_BYTES = new Map(
  Object.entries({
    0: 4,
    1: 8,
    3: 4,
    4: 6,
    7: 2,
    8: 2,
    9: 8,
    10: 4,
    13: 3,
    16: 1,
    17: 8,
    18: 2,
    19: 1,
    20: 1,
    128: 3,
    129: 8,
    130: 1,
  }).map(([code, bytes]) => [Number(code), bytes]),
);
const SQL_MODE = {
  realAsFloat: 1,
  ansiQuotes: 4,
  oracle: 1 << 9,
  maxdb: 1 << 12,
  noBackslashEscapes: 1 << 20,
};
const MARIADB_EXPLICIT_TIMESTAMPS = 1 << 24;
const ALTER_STARTED_OR_UNDONE = 2 | 8;
const TOO_MANY_DATABASES = 254;

function statusAt({ type }: BinlogEvent): number {
  return type === EVENT.loadQuery ? 26 : 13;
}

export function isQuery({ type }: BinlogEvent): boolean {
  return type === EVENT.query || type === EVENT.compressedQuery || type === EVENT.loadQuery;
}

export function threadOf({ body }: BinlogEvent): number {
  return body.readUInt32LE(0);
}

/** The statement, in its client's character set. */
export function statementBytes(event: BinlogEvent): Buffer {
  const { body, type } = event;
  const bytes = body.subarray(statusAt(event) + body.readUInt16LE(11) + body.readUInt8(8) + 1);
  return type === EVENT.compressedQuery ? inflate(bytes) : bytes;
}

export async function readQuery(event: BinlogEvent, server: Server): Promise<Query> {
  const { charsets, dialect, isMariadb } = server;
  const cursor = new Cursor(event.body, statusAt(event));
  const status = readStatus(new Cursor(cursor.slice(event.body.readUInt16LE(11))));
  const mode = status.get(STATUS.sqlMode)?.readUInt32LE() ?? 0;
  const charsetAt = (at: number): string | undefined =>
    charsets.ofCollation(status.get(STATUS.charsets)?.readUInt16LE(at) ?? 0);
  const explicitTimestamps =
    isMariadb && dialect.version >= 101000
      ? (status.get(STATUS.flags)?.readUInt32LE() ?? 0) & MARIADB_EXPLICIT_TIMESTAMPS
      : status.get(STATUS.explicitTimestamps)?.readUInt8();
  return {
    sql: await decoded(statementBytes(event), charsetAt(0) ?? 'utf8mb4', server),
    database: cursor.text(event.body.readUInt8(8)),
    dialect: {
      ...dialect,
      ansiQuotes: (mode & SQL_MODE.ansiQuotes) !== 0,
      backslashEscapes: (mode & SQL_MODE.noBackslashEscapes) === 0,
      realAsFloat: (mode & SQL_MODE.realAsFloat) !== 0,
      explicitTimestamps:
        explicitTimestamps === undefined ? dialect.explicitTimestamps : explicitTimestamps !== 0,
    },
    serverCharset: charsetAt(4),
    timeZone: status.get(STATUS.timeZone)?.toString(),
    isOpaque:
      event.body.readUInt16LE(9) !== 0 || (isMariadb && (mode & (SQL_MODE.oracle | SQL_MODE.maxdb)) !== 0),
    tookEffect: ((status.get(STATUS.alterPhase)?.readUInt8() ?? 0) & ALTER_STARTED_OR_UNDONE) === 0,
  };
}

export function statementOf({ sql, database, dialect }: Query, { file, start }: BinlogEvent): Statement {
  try {
    return readStatement(sql, database, dialect);
  } catch (cause) {
    if (!(cause instanceof Unreadable)) throw cause;
    throw new FatalError(
      `The statement at ${file}:${start} may change a captured table, and cannot be read: ${cause.message}. Reset the connector's offsets to take a new snapshot.`,
      { cause },
    );
  }
}

/** A statement may hold binary literals, and must be read all the same. */
async function decoded(bytes: Buffer, charset: string, { charsets, control }: Server): Promise<string> {
  const decode = await charsets.decoder(charset, control);
  try {
    return decode(bytes, 0, bytes.length);
  } catch (error) {
    if (error instanceof BadRecordError) return bytes.toString();
    throw error;
  }
}

/** Values have no stated length, so reading ends at the first that is not known. Servers write newer ones last. */
function readStatus(cursor: Cursor): Map<number, Buffer> {
  const values = new Map<number, Buffer>();
  while (!cursor.isDone) {
    const code = cursor.byte();
    if (code === STATUS.invoker) cursor.skip(cursor.byte());
    if (code === STATUS.databases) {
      const count = cursor.byte();
      for (let left = count === TOO_MANY_DATABASES ? 0 : count; left > 0; left--) while (cursor.byte() !== 0);
      continue;
    }
    const isText = code === STATUS.timeZone || code === STATUS.catalog || code === STATUS.invoker;
    const length = isText ? cursor.byte() : STATUS_BYTES.get(code);
    if (length === undefined) break;
    values.set(code, cursor.slice(length));
  }
  return values;
}
