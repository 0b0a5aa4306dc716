import { isVariableScaleDecimal, logicalType, type Schema } from '../../../core/sdk/index.js';
import { isWithinLimits } from './avro-limits.js';

const WIDER: Partial<Record<Schema['type'], readonly Schema['type'][]>> = {
  int8: ['int16', 'int32', 'int64'],
  int16: ['int32', 'int64'],
  int32: ['int64'],
  float32: ['float64'],
};

/** Whether every value of `source` can be written under `target` with nothing dropped or rounded. */
export function holds(target: Schema, source: Schema): boolean {
  if (isNullable(source) && !isNullable(target)) return false;
  if (!isWithinLimits(target, source)) return false;
  switch (target.type) {
    case 'struct': {
      if (source.type !== 'struct' || isVariableScaleDecimal(source) !== isVariableScaleDecimal(target))
        return false;
      const unplaced = new Map(source.fields.map((field) => [field.name, field.schema]));
      const fits = target.fields.every(({ name, schema }) => {
        const given = unplaced.get(name);
        unplaced.delete(name);
        return given ? holds(schema, given) : isNullable(schema);
      });
      return fits && unplaced.size === 0;
    }
    case 'array':
      return source.type === 'array' && holds(target.items, source.items);
    case 'map':
      return source.type === 'map' && holds(target.keys, source.keys) && holds(target.values, source.values);
    default:
      return (
        (target.type === source.type || WIDER[source.type]?.includes(target.type) === true) &&
        target.name === source.name &&
        JSON.stringify(logicalType(target)) === JSON.stringify(logicalType(source))
      );
  }
}

/** A field with a default may hold NULL too, since a NULL is never replaced by the default. */
export function isNullable(schema: Schema): boolean {
  return schema.optional === true || (schema.defaultValue ?? null) !== null;
}
