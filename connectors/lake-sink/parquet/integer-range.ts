import type { ParquetType } from './metadata.js';

/** The least and greatest value of an integer column, by which readers skip row groups. */
export class IntegerRange {
  min: number | bigint | undefined;
  max: number | bigint | undefined;

  /** Takes in a page of PLAIN values. Other types have no range. */
  include(values: Uint8Array, type: ParquetType): void {
    if (values.length === 0) return;
    const view = new DataView(values.buffer, values.byteOffset, values.length);
    if (type === 'INT32') this.#widen(int32Range(view));
    else if (type === 'INT64') this.#widen(int64Range(view));
  }

  #widen([min, max]: readonly [number, number] | readonly [bigint, bigint]): void {
    if (this.min === undefined || min < this.min) this.min = min;
    if (this.max === undefined || max > this.max) this.max = max;
  }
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
