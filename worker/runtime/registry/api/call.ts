import { isStruct, messageOf, type Struct } from '../../../../core/sdk/index.js';
import { parseJsonDocument } from '../../config/json-text.js';
import { RegistryError } from '../errors.js';
import { MAX_INT } from '../limits.js';

export const LATEST = -1;

/** A request, matched to its route. What the route's path does not name is empty. */
export interface Call {
  readonly subject: string;
  readonly version: string;
  readonly id: string;
  readonly query: URLSearchParams;
  readonly body: string | undefined;
}

/** An answer that is sent as it is, not as a JSON string. */
export class BareText {
  constructor(readonly text: string) {}
}

export const flag = ({ query }: Call, name: string): boolean => query.get(name)?.toLowerCase() === 'true';

export function versionOf({ version }: Call): number {
  if (version.toLowerCase() === 'latest' || version === '-1') return LATEST;
  if (/^\d+$/.test(version) && Number(version) >= 1 && Number(version) <= MAX_INT) return Number(version);
  throw new RegistryError(
    'invalid-version',
    `'${version.slice(0, 100)}' is not a version. Use a number from 1 to ${MAX_INT}, or "latest".`,
  );
}

export function paged<T>({ query }: Call, items: readonly T[]): T[] {
  const [offset = 0, limit = 0] = ['offset', 'limit'].map((name) => {
    const text = query.get(name) ?? '0';
    if (!/^-?\d+$/.test(text)) throw new RegistryError('bad-request', `"${name}" must be a whole number.`);
    return Math.max(Number(text), 0);
  });
  return items.slice(offset, limit > 0 ? offset + limit : undefined);
}

export function bodyOf({ body }: Call): Struct {
  let json;
  try {
    json = body ? parseJsonDocument(Buffer.from(body)) : {};
  } catch (error) {
    throw new RegistryError('bad-request', `The request body ${messageOf(error)}`);
  }
  if (!isStruct(json)) throw new RegistryError('bad-request', 'The request body must be a JSON object.');
  return json;
}

/** The first of these keys that says anything. Clients send the ones they do not use as null, false or empty. */
export function firstStated(body: Struct, keys: readonly string[]): string | undefined {
  const isStated = (value: unknown): boolean =>
    typeof value === 'object' && value !== null ? Object.values(value).some(isStated) : Boolean(value);
  return keys.find((key) => isStated(body[key]));
}
