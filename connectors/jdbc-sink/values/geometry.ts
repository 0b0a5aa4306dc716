import { isStruct, type Value } from '../../../core/sdk/index.js';
import type { Cell } from './column-type.js';
import { Unfit } from './unfit.js';

/** In PostGIS's extended WKB, this bit of the type says that an SRID follows it. */
const HAS_SRID = 0x2000_0000;

/** Debezium's `{wkb, srid}` as PostGIS reads it from text, or as MySQL stores it: the SRID and then plain WKB. */
export function geometryCell(value: Value, form: 'text' | 'internal'): Cell {
  if (typeof value === 'string' && form === 'text') return value;
  if (value instanceof Uint8Array)
    return form === 'text' ? Buffer.from(value).toString('hex') : Buffer.from(value);
  const { wkb: given, srid } = isStruct(value) ? value : { wkb: null, srid: null };
  // JSON with no schema has bytes in base64.
  const bytes = typeof given === 'string' ? Buffer.from(given, 'base64') : given;
  if (!(bytes instanceof Uint8Array) || bytes.length < 9) throw new Unfit('the value is not a geometry');
  const wkb = Buffer.from(bytes);
  const system = typeof srid === 'number' ? srid : 0;
  if (form === 'text') return (system ? `SRID=${system};` : '') + wkb.toString('hex');

  const prefix = Buffer.alloc(4);
  prefix.writeUInt32LE(system >>> 0);
  const [flagByte, flag] = [wkb[0] === 0 ? 1 : 4, HAS_SRID >>> 24];
  if ((wkb.readUInt8(flagByte) & flag) === 0) return Buffer.concat([prefix, wkb]);
  wkb.writeUInt8(wkb.readUInt8(flagByte) & ~flag, flagByte);
  return Buffer.concat([prefix, wkb.subarray(0, 5), wkb.subarray(9)]);
}
