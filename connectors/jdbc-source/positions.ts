import { FatalError, int64, type PositionMap, type SourceContext } from '../../core/sdk/index.js';
import type { Settings } from './config.js';
import { labelOf, qualifiedName, type Mark, type Relation } from './database.js';

/** An unsigned or decimal id can be larger, and is then stored as text. */
const MAX_INT64 = 2n ** 63n - 1n;

export function partitionOf(relation: Relation): PositionMap {
  return relation.kind === 'query'
    ? { query: 'query' }
    : { protocol: '1', table: qualifiedName(relation.table) };
}

/** Also looks under the names that some upstream versions used: with the database in front, and the bare table. */
export function storedOffset(
  relation: Relation,
  settings: Settings,
  context: SourceContext,
): PositionMap | undefined {
  const offset = context.position(partitionOf(relation));
  if (offset || relation.kind === 'query') return offset;
  const { table } = relation;
  return (
    context.position({ protocol: '1', table: `${table.database}.${qualifiedName(table)}` }) ??
    // With schemas in topic names, several tables may have this bare name.
    (settings['topic.naming'] === 'table' ? context.position({ table: table.name }) : undefined)
  );
}

export function toOffset({ micros, skipped, id }: Mark, mode: Settings['mode']): PositionMap {
  const fraction = floorMod(micros, 1_000_000n);
  return {
    ...(mode.endsWith('incrementing') && { incrementing: id > MAX_INT64 ? String(id) : int64(id) }),
    ...(mode.startsWith('timestamp') && {
      timestamp: int64((micros - floorMod(micros, 1000n)) / 1000n),
      timestamp_nanos: Number(fraction) * 1000,
      ...(skipped !== undefined && { timestamp_skipped_micros: Number(skipped) }),
    }),
  };
}

/** What the offset leaves out comes from `initial`. */
export function fromOffset(offset: PositionMap, initial: Mark, relation: Relation): Mark {
  const field = (name: string): bigint | undefined => {
    const value = offset[name] ?? undefined;
    if (value === undefined) return undefined;
    if (/^-?\d+$/.test(String(value))) return BigInt(value);
    throw new FatalError(
      `The stored position of ${labelOf(relation)} has ${name} "${value}", which is not a whole number. ` +
        "Correct or reset the connector's offsets.",
    );
  };
  const [id = initial.id, millis, nanos] = ['incrementing', 'timestamp', 'timestamp_nanos'].map(field);
  if (millis === undefined) return { id, micros: initial.micros };
  if (nanos === undefined) return { id, micros: millis * 1000n };
  const micros = (millis - floorMod(millis, 1000n)) * 1000n + nanos / 1000n;
  return { id, micros, skipped: field('timestamp_skipped_micros') };
}

function floorMod(value: bigint, unit: bigint): bigint {
  return ((value % unit) + unit) % unit;
}
