import type { LeafElement } from './metadata.js';

/** The longest bound in a footer. A longer value is cut, so one byte more is all that need be kept of it. */
export const MAX_BOUND_BYTES = 64;

/** A decimal is its unscaled bigint, and a boolean 0 or 1. */
export type Bound = number | bigint | Buffer;

type Bounds = readonly [Bound, Bound];

/** The least and greatest value of a column in Parquet's order for its type, by which readers skip row groups. */
export class ValueRange {
  min: Bound | undefined;
  max: Bound | undefined;
  /** NaN has no place in the order, so it is counted instead. */
  nans = 0;

  /** Takes in a page of PLAIN values, in which a boolean is a byte. */
  include(values: Buffer, element: LeafElement): void {
    if (values.length === 0) return;
    const bounds = this.#boundsOf(values, element);
    if (bounds) this.#widen(bounds);
  }

  merge({ min, max, nans }: ValueRange): void {
    this.nans += nans;
    if (min !== undefined && max !== undefined) this.#widen([min, max]);
  }

  #boundsOf(values: Buffer, { type, type_length: width, converted_type }: LeafElement): Bounds | undefined {
    const view = new DataView(values.buffer, values.byteOffset, values.length);
    const isDecimal = converted_type === 'DECIMAL';
    switch (type) {
      case 'BOOLEAN':
        return [values.includes(0) ? 0 : 1, values.includes(1) ? 1 : 0];
      case 'INT32': {
        const [min, max] = int32Range(view);
        return isDecimal ? [BigInt(min), BigInt(max)] : [min, max];
      }
      case 'INT64':
        return int64Range(view);
      case 'FLOAT':
      case 'DOUBLE':
        return this.#floatRange(view, type === 'FLOAT' ? 4 : 8);
      default: {
        const [min, max] = bytesRange(values, view, width, isDecimal);
        return isDecimal ? [signed(min), signed(max)] : [prefix(min), prefix(max)];
      }
    }
  }

  #floatRange(view: DataView, width: 4 | 8): Bounds | undefined {
    let min = Infinity;
    let max = -Infinity;
    for (let at = 0, end = view.byteLength; at < end; at += width) {
      const value = width === 4 ? view.getFloat32(at, true) : view.getFloat64(at, true);
      if (value < min) min = value;
      if (value > max) max = value;
      if (Number.isNaN(value)) this.nans++;
    }
    // The format asks that a bound of zero cover both zeros.
    return min > max ? undefined : [min === 0 ? -0 : min, max === 0 ? 0 : max];
  }

  #widen([min, max]: Bounds): void {
    if (this.min === undefined || isLess(min, this.min)) this.min = min;
    if (this.max === undefined || isLess(this.max, max)) this.max = max;
  }
}

function isLess(a: Bound, b: Bound): boolean {
  return typeof a === 'object' && typeof b === 'object' ? a.compare(b) < 0 : a < b;
}

function prefix(bytes: Buffer): Buffer {
  // Not from Node's pool, of which a bound would hold a whole slab until the file ends.
  const copy = Buffer.alloc(Math.min(bytes.length, MAX_BOUND_BYTES + 1));
  bytes.copy(copy);
  return copy;
}

function signed(bytes: Buffer): bigint {
  return BigInt.asIntN(bytes.length * 8, BigInt(`0x${bytes.toString('hex')}`));
}

function int32Range(view: DataView): [number, number] {
  let min = view.getInt32(0, true);
  let max = min;
  for (let at = 4, end = view.byteLength; at < end; at += 4) {
    const value = view.getInt32(at, true);
    if (value < min) min = value;
    else if (value > max) max = value;
  }
  return [min, max];
}

/** Compares halves, so that no bigint is made for each value. */
function int64Range(view: DataView): [bigint, bigint] {
  const compare = (a: number, b: number): number =>
    view.getInt32(a + 4, true) - view.getInt32(b + 4, true) ||
    view.getUint32(a, true) - view.getUint32(b, true);
  let minAt = 0;
  let maxAt = 0;
  for (let at = 8, end = view.byteLength; at < end; at += 8) {
    if (compare(at, maxAt) > 0) maxAt = at;
    else if (compare(at, minAt) < 0) minAt = at;
  }
  return [view.getBigInt64(minAt, true), view.getBigInt64(maxAt, true)];
}

/** Byte by byte, which for UTF-8 is the order of code points. With no `width`, each value follows its length. */
function bytesRange(
  values: Buffer,
  view: DataView,
  width: number | undefined,
  isSigned: boolean,
): [Buffer, Buffer] {
  const compare = (a: number, aSize: number, b: number, bSize: number): number => {
    for (let i = 0, end = Math.min(aSize, bSize); i < end; i++) {
      const difference = (values[a + i] ?? 0) - (values[b + i] ?? 0);
      if (difference !== 0) return isSigned && i === 0 ? view.getInt8(a) - view.getInt8(b) : difference;
    }
    return aSize - bSize;
  };
  const lead = width === undefined ? 4 : 0;
  let [minAt, minSize] = [lead, width ?? view.getInt32(0, true)];
  let [maxAt, maxSize] = [minAt, minSize];
  for (let next = minAt + minSize, end = values.length; next < end;) {
    const size = width ?? view.getInt32(next, true);
    const at = next + lead;
    if (compare(at, size, maxAt, maxSize) > 0) {
      maxAt = at;
      maxSize = size;
    } else if (compare(at, size, minAt, minSize) < 0) {
      minAt = at;
      minSize = size;
    }
    next = at + size;
  }
  return [values.subarray(minAt, minAt + minSize), values.subarray(maxAt, maxAt + maxSize)];
}
