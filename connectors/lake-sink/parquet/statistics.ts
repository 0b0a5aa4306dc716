import { unconvertMinMax } from 'hyparquet-writer/src/unconvert.js';
import type { ColumnMetaData, LeafElement } from './metadata.js';
import { MAX_BOUND_BYTES, type Bound, type ValueRange } from './value-range.js';

/** A bound in PLAIN form. Long text is cut, and rounded up if it is the greatest. Undefined if that cannot be done. */
export function boundBytes(
  bound: Bound | undefined,
  element: LeafElement,
  isMax: boolean,
): Uint8Array | undefined {
  const bytes = unconvertMinMax(bound, element, isMax, MAX_BOUND_BYTES);
  return bytes && bytes.length <= MAX_BOUND_BYTES ? bytes : undefined;
}

export function statisticsOf(
  { min, max, nans }: ValueRange,
  nulls: number,
  element: LeafElement,
): ColumnMetaData['statistics'] {
  const counts = { null_count: BigInt(nulls) };
  // DuckDB and Spark sort NaN above every number, so bounds that left it out would make them skip rows that match.
  if (min === undefined || max === undefined || nans > 0) return counts;
  const [least, greatest] = [boundBytes(min, element, false), boundBytes(max, element, true)];
  if (!least || !greatest) return counts;
  const isExact = (bound: Bound): boolean => typeof bound !== 'object' || bound.length <= MAX_BOUND_BYTES;
  return {
    ...counts,
    min_value: isExact(min) ? min : least,
    max_value: isExact(max) ? max : greatest,
    is_min_value_exact: isExact(min),
    is_max_value_exact: isExact(max),
  };
}
