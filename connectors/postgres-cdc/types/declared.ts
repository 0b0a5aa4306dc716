import type { Column } from '../../cdc/table.js';
import { numericBounds } from '../../sql/postgres/numeric-types.js';
import type { PostgresType } from './catalog.js';
import { UNBOUNDED } from './numbers.js';
import { digitsOf } from './times.js';

/** The lengths that the JDBC driver reports. For a time, that of its text with no fraction. */
const LENGTHS = new Map(
  Object.entries({
    bool: 1,
    char: 1,
    int2: 5,
    int4: 10,
    oid: 10,
    int8: 19,
    float4: 8,
    float8: 17,
    date: 13,
    time: 8,
    timetz: 14,
    timestamp: 22,
    timestamptz: 28,
  }),
);

/** A type as Debezium describes it to `column.propagate.source.type`. */
export function declaredAs(type: PostgresType): Column['declared'] {
  return { type: type.declaredName, ...sizeOf(type.element ?? type) };
}

function sizeOf({ name, modifier }: PostgresType): { length: number; scale: number } {
  const length = LENGTHS.get(name) ?? UNBOUNDED;
  if (name.startsWith('time')) {
    const scale = digitsOf(modifier);
    return { length: length + (scale > 0 ? scale + 1 : 0), scale };
  }
  if (name === 'float4' || name === 'float8') return { length, scale: length };
  if (name === 'interval') return { length: 49, scale: modifier < 0 ? 6 : Math.min(modifier & 0xffff, 6) };
  if (name === 'numeric')
    return {
      length: numericBounds(modifier)?.precision ?? 131_089,
      scale: numericBounds(modifier)?.scale ?? 0,
    };
  if (modifier >= 0 && (name === 'varchar' || name === 'bpchar')) return { length: modifier - 4, scale: 0 };
  return { length: modifier >= 0 && (name === 'bit' || name === 'varbit') ? modifier : length, scale: 0 };
}
