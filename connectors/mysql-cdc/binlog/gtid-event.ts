import { Cursor } from '../../sql/mysql/cursor.js';
import { uuidText } from '../types/addresses.js';
import { type BinlogEvent, EVENT } from './event.js';
import type { Gtid } from './gtids.js';

/** What the first event of a transaction says about it. */
export interface Opening {
  readonly gtid?: Gtid;
  /** When it first committed, on whichever server. */
  readonly micros?: number;
  /** MariaDB writes no BEGIN after this event. */
  readonly begins?: boolean;
  readonly isXa?: boolean;
}

const MARIADB = { standalone: 1, preparedXa: 64 };
const TIMES_AT = 42;
const TIME_BYTES = 7;
const TAGGED_FIELD = { uuid: 1, number: 2, tag: 3, immediateTime: 6, originalTime: 7 };

let latestUuid = { bytes: Buffer.alloc(16), text: uuidText(Buffer.alloc(16)) };

export function readOpening({ type, body, serverId }: BinlogEvent): Opening {
  if (type === EVENT.anonymousGtid) return {};
  if (type === EVENT.taggedGtid) return readTagged(new Cursor(body));
  if (type === EVENT.mariadbGtid) {
    const cursor = new Cursor(body);
    const number = cursor.integer(8, true);
    const source = `${cursor.uint(4)}-${serverId}`;
    const flags = cursor.byte();
    const gtid = { source, number: Number(number), text: `${source}-${number}` };
    return { gtid, begins: (flags & MARIADB.standalone) === 0, isXa: (flags & MARIADB.preparedXa) !== 0 };
  }
  if (latestUuid.bytes.compare(body, 1, 17) !== 0) {
    const bytes = Buffer.from(body.subarray(1, 17));
    latestUuid = { bytes, text: uuidText(bytes) };
  }
  const gtid = mysqlGtid(latestUuid.text, Number(new Cursor(body, 17).integer(8, true)));
  if (body.length < TIMES_AT + TIME_BYTES) return { gtid };
  // The top bit of the first time says that another, the original, follows.
  const at = body.readInt8(TIMES_AT + 6) < 0 ? TIMES_AT + TIME_BYTES : TIMES_AT;
  return { gtid, micros: body.readUIntLE(at, 6) + body.readUInt8(at + 6) * 2 ** 48 || undefined };
}

function mysqlGtid(source: string, number: number): Gtid {
  return { source, number, text: `${source}:${number}` };
}

/** After a version, a size and a count come numbered fields, in order. */
function readTagged(cursor: Cursor): Opening {
  let [uuid, tag, number, micros] = ['', '', 0, 0];
  for (let skipped = 0; skipped < 3; skipped++) variable(cursor);
  while (!cursor.isDone) {
    const field = variable(cursor);
    if (field > TAGGED_FIELD.originalTime) break;
    if (field === TAGGED_FIELD.uuid)
      uuid = uuidText(Buffer.from(Array.from({ length: 16 }, () => variable(cursor))));
    else if (field === TAGGED_FIELD.tag) tag = cursor.text(variable(cursor));
    else if (field === TAGGED_FIELD.number) number = variable(cursor) / 2;
    else if (field >= TAGGED_FIELD.immediateTime) micros = variable(cursor);
    else variable(cursor);
  }
  return { gtid: mysqlGtid(tag ? `${uuid}:${tag}` : uuid, number), micros: micros || undefined };
}

/** The low bits that are set in the first byte count the bytes that follow. */
function variable(cursor: Cursor): number {
  const first = cursor.bytes.readUInt8(cursor.at);
  const length = 32 - Math.clz32(~first & (first + 1));
  const value = cursor.slice(length).reduceRight((sum, byte) => sum * 256n + BigInt(byte), 0n);
  return Number(value >> BigInt(Math.min(length, 8)));
}
