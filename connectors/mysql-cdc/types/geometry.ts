import { BadRecordError, type Schema, type Value } from '../../../core/sdk/index.js';
import { fields } from '../../cdc/source-block.js';
import type { Carrier } from './intake.js';

const SRID: Schema = { type: 'int32', optional: true };
const SRID_BYTES = 4;

const GEOMETRY: Schema = {
  type: 'struct',
  name: 'io.debezium.data.geometry.Geometry',
  version: 1,
  doc: 'Geometry',
  optional: true,
  fields: fields({ wkb: { type: 'bytes' }, srid: SRID }),
};

const POINT: Schema = {
  type: 'struct',
  name: 'io.debezium.data.geometry.Point',
  version: 1,
  doc: 'Geometry (POINT)',
  fields: fields({
    x: { type: 'float64' },
    y: { type: 'float64' },
    wkb: { type: 'bytes', optional: true },
    srid: SRID,
  }),
};

/** The server holds a shape as its SRID and then little-endian WKB. */
export function geometryCarrier(type: string): Carrier {
  const convert = (bytes: Buffer, start: number, end: number): Value => {
    // A NOT NULL column that is added to a table leaves the rows already there with no shape at all.
    if (end - start < SRID_BYTES) return type === 'point' ? noPoint() : { wkb: Buffer.alloc(0), srid: null };
    const wkb = bytes.subarray(start + SRID_BYTES, end);
    const srid = bytes.readInt32LE(start) || null;
    return type === 'point' ? { x: wkb.readDoubleLE(5), y: wkb.readDoubleLE(13), wkb, srid } : { wkb, srid };
  };
  return { schema: type === 'point' ? POINT : GEOMETRY, selected: { takes: 'bytes', convert } };
}

function noPoint(): never {
  throw new BadRecordError(
    'is empty, and so has no x and y. Mend the row, or leave the column out with column.exclude.list.',
  );
}
