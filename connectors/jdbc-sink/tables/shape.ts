import { perSchema, type Schema } from '../../../core/sdk/index.js';
import type { Change, Fields } from '../change.js';

let schemas = 0;
const numberOf = perSchema<Schema, number>(() => ++schemas);

/** Changes of the same shape share a plan. */
export function shapeOf({ verb, record, key, row, kept }: Change): string {
  const fields = ({ values, schema }: Fields): unknown => (schema ? numberOf(schema) : Object.keys(values));
  return JSON.stringify([verb, record.topic, fields(key), fields(row), kept]);
}

/** A quick test that may say no to equal shapes. */
export function hasSameShape(a: Change, b: Change): boolean {
  return (
    a.verb === b.verb &&
    a.record.topic === b.record.topic &&
    a.kept === b.kept &&
    hasSameFields(a.key, b.key) &&
    hasSameFields(a.row, b.row)
  );
}

function hasSameFields(a: Fields, b: Fields): boolean {
  if (a.schema || b.schema) return a.schema === b.schema;
  const [ours, theirs] = [Object.keys(a.values), Object.keys(b.values)];
  return ours.length === theirs.length && ours.every((name, at) => name === theirs[at]);
}
