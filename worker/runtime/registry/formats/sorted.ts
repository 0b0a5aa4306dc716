import { isStruct, stringifyJson, type Value } from '../../../../core/data/index.js';

/** The value with every object's keys in order. Maps hold them, since an object puts keys like `2020` first. */
export function sortedKeys(value: Value): Value {
  if (Array.isArray(value)) return value.map(sortedKeys);
  if (!isStruct(value)) return value;
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return new Map(entries.map(([key, each]) => [key, sortedKeys(each)]));
}

export const sortedJson = (value: Value): string => stringifyJson(sortedKeys(value));
