import { createRequire } from 'node:module';
import { inflateRawSync, inflateSync } from 'node:zlib';
import { FatalError } from '../../../core/sdk/index.js';
import { Cursor } from '../../sql/mysql/cursor.js';
import { type BinlogEvent, HEADER_BYTES } from './event.js';

type Zstd = typeof import('@toondepauw/node-zstd');

/** A compressed transaction is one event, and is held whole. */
const MAX_PAYLOAD_BYTES = 2 ** 29;
const PAYLOAD_FIELD = { end: 0, compression: 2, plainSize: 3 };
const ZSTD = 0;
const RAW_DEFLATE = 0x08;

let zstd: InstanceType<Zstd['Decoder']> | undefined;

/** The events in one of MySQL's compressed transactions. Each has the place of the whole. */
export function unpack(payload: BinlogEvent): BinlogEvent[] {
  const cursor = new Cursor(payload.body);
  const fields = new Map<number, number>();
  for (let field; (field = cursor.packed()) !== PAYLOAD_FIELD.end;)
    fields.set(field, new Cursor(cursor.slice(cursor.packed())).packed());
  if ((fields.get(PAYLOAD_FIELD.plainSize) ?? 0) > MAX_PAYLOAD_BYTES) {
    throw new FatalError(
      `The compressed transaction at ${payload.file}:${payload.start} holds more than ${MAX_PAYLOAD_BYTES >> 20} MiB. Set binlog_transaction_compression=OFF for such writers, then reset the connector's offsets to take a new snapshot.`,
    );
  }
  let bytes = payload.body.subarray(cursor.at);
  if (fields.get(PAYLOAD_FIELD.compression) === ZSTD) {
    zstd ??= new (createRequire(import.meta.url)('@toondepauw/node-zstd') as Zstd).Decoder();
    bytes = zstd.decodeSync(bytes);
  }
  const events: BinlogEvent[] = [];
  for (const inner = new Cursor(bytes); !inner.isDone;) {
    const header = inner.skip(HEADER_BYTES);
    const body = inner.slice(bytes.readUInt32LE(header + 9) - HEADER_BYTES);
    events.push({ ...payload, type: bytes.readUInt8(header + 4), seconds: bytes.readUInt32LE(header), body });
  }
  return events;
}

/** MariaDB's compressed events and columns: a byte of flags, the plain length, and zlib's stream. */
export function inflate(bytes: Buffer): Buffer {
  const cursor = new Cursor(bytes);
  const flags = cursor.byte();
  const maxOutputLength = Math.max(1, cursor.uintBE(flags & 7));
  return (flags & RAW_DEFLATE ? inflateRawSync : inflateSync)(bytes.subarray(cursor.at), { maxOutputLength });
}
