import { BadRecordError, type Schema } from '../../../core/sdk/index.js';
import { fields } from '../../cdc/source-block.js';
import { AS_TEXT, type Codec } from './codec.js';

const FLOAT64: Schema = { type: 'float64' };
const SRID: Schema = { type: 'int32', optional: true };
const HAS_SRID = 0x2000_0000;
const MAX_INT16 = 32_767;

function struct(name: string, doc: string, members: Readonly<Record<string, Schema>>): Schema {
  return { type: 'struct', name: `io.debezium.data.${name}`, version: 1, doc, fields: fields(members) };
}

export const POINT: Codec = {
  schema: struct('geometry.Point', 'Geometry (POINT)', {
    x: FLOAT64,
    y: FLOAT64,
    wkb: { type: 'bytes', optional: true },
    srid: SRID,
  }),
  zero: '(0,0)',
  convert(text) {
    const [x = 0, y = 0] = text.slice(1, -1).split(',').map(Number);
    // Little-endian, and of type 1.
    const wkb = Buffer.alloc(21).fill(1, 0, 2);
    wkb.writeDoubleLE(y, wkb.writeDoubleLE(x, 5));
    return { x, y, wkb, srid: null };
  },
};

/** PostGIS prints its extended WKB in hexadecimal. */
function postgis(name: string): Codec {
  return {
    schema: struct(`geometry.${name}`, name, { wkb: { type: 'bytes' }, srid: SRID }),
    zero: '010700000000000000',
    convert(text) {
      const wkb = Buffer.from(text, 'hex');
      const word = (at: number): number => (wkb[0] === 0 ? wkb.readInt32BE(at) : wkb.readInt32LE(at));
      return { wkb, srid: word(1) & HAS_SRID ? word(5) : null };
    },
  };
}

const geometry = postgis('Geometry');
export const GEOMETRY: Codec = { ...geometry, schema: { ...geometry.schema, optional: true } };
export const GEOGRAPHY = postgis('Geography');

function items(text: string): string[] {
  return text.length > 2 ? text.slice(1, -1).split(',') : [];
}

export const VECTOR: Codec = {
  schema: { type: 'array', items: FLOAT64, name: 'io.debezium.data.DoubleVector', version: 1 },
  zero: '[]',
  convert: (text) => items(text).map(Number),
};

export const HALF_VECTOR: Codec = {
  schema: { type: 'array', items: { type: 'float32' }, name: 'io.debezium.data.FloatVector', version: 1 },
  zero: '[]',
  convert: (text) => items(text).map((item) => Math.fround(Number(item))),
};

export const SPARSE_VECTOR: Codec = {
  schema: struct('SparseDoubleVector', 'Sparse double vector', {
    dimensions: { type: 'int16' },
    vector: { type: 'map', keys: { type: 'int16' }, values: FLOAT64 },
  }),
  zero: '{}/0',
  convert(text) {
    const [entries = '', size] = text.split('/');
    if (Number(size) > MAX_INT16)
      throw new BadRecordError(`has more than ${MAX_INT16} dimensions. ${AS_TEXT}`);
    const pairs = items(entries).map(
      (item) => [parseInt(item), Number(item.slice(item.indexOf(':') + 1))] as const,
    );
    return { dimensions: Number(size), vector: new Map(pairs) };
  },
};
