import { isStruct, stringifyJson, type Value } from '../../core/sdk/index.js';

const NEEDS_ESCAPE = /[^ !#-[\]-\ud7ff\ue000-\uffff]/;

/** The same text as `stringifyJson` gives, sooner for the values that most documents are made of. */
export function jsonText(value: Value): string {
  if (typeof value === 'string') return NEEDS_ESCAPE.test(value) ? JSON.stringify(value) : `"${value}"`;
  return typeof value === 'object' && isOrdinary(value) ? JSON.stringify(value) : stringifyJson(value);
}

function isOrdinary(value: Value): boolean {
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== 'object' || value === null) return typeof value !== 'bigint';
  if (Array.isArray(value)) return value.every(isOrdinary);
  return isStruct(value) && Object.values(value).every(isOrdinary);
}
