import type { Reader } from './reader.js';
import { compileStruct } from './struct.js';
import { string } from './types.js';
import { sizeOf, Writer } from './writer.js';

/** A client id has a 16-bit length even in flexible versions, so that any broker can read it. */
const clientId = string.nullable().compile({ version: 0, flexible: false });
const taggedFields = compileStruct({}, { version: 0, flexible: true });

export interface RequestHeader {
  readonly key: number;
  readonly version: number;
  readonly correlationId: number;
  readonly clientId: string;
}

/** As far as all versions agree. A flexible request goes on with `skipHeaderTags`. */
export function readRequestHeader(reader: Reader): RequestHeader {
  return {
    key: reader.int16(),
    version: reader.int16(),
    correlationId: reader.int32(),
    clientId: clientId.read(reader) ?? '',
  };
}

export function skipHeaderTags(reader: Reader): void {
  taggedFields.read(reader);
}

/** What `fill` writes, behind its size. */
export function frameOf(fill: (writer: Writer) => void): Buffer[] {
  const writer = new Writer();
  writer.int32(0);
  fill(writer);
  const chunks = writer.finish();
  chunks[0]?.writeInt32BE(sizeOf(chunks) - 4);
  return chunks;
}
