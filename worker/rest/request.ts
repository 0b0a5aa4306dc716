import { RefusedError } from '../../core/cluster/cluster.js';
import { getField, isStruct, type Struct, type Value } from '../../core/sdk/index.js';

const MAX_PAGE = 200;

/** The shape of every request: what Fastify hands over is checked here before it is trusted. */
export interface Route<Param extends string = never> {
  Params: Record<Param, string>;
  Querystring: Partial<Record<string, string | string[]>>;
  Body: Value | undefined;
}

export type ByName = Route<'name'>;

export function invalid(message: string): RefusedError {
  return new RefusedError('invalid', message);
}

export function objectIn(value: Value | undefined, what = 'The request body'): Struct {
  if (isStruct(value)) return value;
  throw invalid(`${what} must be a JSON object.`);
}

export function listIn(struct: Struct, field: string): Value[] {
  const value = getField(struct, field) ?? [];
  if (Array.isArray(value)) return value;
  throw invalid(`"${field}" must be a list.`);
}

export function textIn(struct: Struct, field: string): string | undefined {
  const value = getField(struct, field) ?? undefined;
  if (value === undefined || typeof value === 'string') return value;
  throw invalid(`"${field}" must be a string.`);
}

export function numberIn(struct: Struct, field: string): number | undefined {
  const value = getField(struct, field) ?? undefined;
  if (value === undefined || (typeof value === 'number' && Number.isSafeInteger(value))) return value;
  throw invalid(`"${field}" must be a whole number.`);
}

export function required<T>(value: T | undefined, field: string): T {
  if (value === undefined) throw invalid(`"${field}" is required.`);
  return value;
}

/** A path segment or a query parameter. */
export function wholeNumber(text: string | string[] | undefined, what: string): number {
  if (typeof text === 'string' && /^\d{1,15}$/.test(text)) return Number(text);
  throw invalid(`${what} must be a whole number.`);
}

export function isTrue(text: string | string[] | undefined): boolean {
  return String(text).toLowerCase() === 'true';
}

export function fieldsIn(body: Struct, known: readonly string[]): Struct {
  const unknown = Object.keys(body).find((field) => !known.includes(field));
  if (unknown !== undefined)
    throw invalid(`"${unknown}" is not a field here. The fields are ${known.join(', ')}.`);
  return body;
}

export function flagIn(body: Struct, field: string): boolean {
  const value = getField(body, field) ?? false;
  if (typeof value === 'boolean') return value;
  throw invalid(`"${field}" must be true or false.`);
}

/** A `limit` on records that are shown. */
export function pageSize(text: string | string[] | undefined): number {
  const limit = text === undefined ? 20 : wholeNumber(text, '"limit"');
  if (limit < 1 || limit > MAX_PAGE) throw invalid(`"limit" must be from 1 to ${MAX_PAGE}.`);
  return limit;
}
