import { getField, isStruct, type Struct, type Value } from '../../data/index.js';

/** Members of parsed JSON. One that is absent, or of another type, is undefined. */
export function memberOf(json: Value | undefined, name: string): Value | undefined {
  return isStruct(json) ? getField(json, name) : undefined;
}

export function textOf(json: Value | undefined, name: string): string | undefined {
  const member = memberOf(json, name);
  return typeof member === 'string' ? member : undefined;
}

export function integerOf(json: Value | undefined, name: string): number | undefined {
  const member = memberOf(json, name);
  return typeof member === 'number' && Number.isSafeInteger(member) ? member : undefined;
}

export function listOf(json: Value | undefined, name: string): Value[] | undefined {
  const member = memberOf(json, name);
  return Array.isArray(member) ? member : undefined;
}

/** The members of an object that are text. */
export function textsIn(json: Value | undefined): Record<string, string> {
  const entries = isStruct(json) ? Object.entries(json) : [];
  return Object.fromEntries(
    entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string'),
  );
}

/** An object of the members that are defined, in their order. */
export function defined(members: Readonly<Record<string, Value | undefined>>): Struct {
  const entries = Object.entries(members);
  return Object.fromEntries(entries.filter((entry): entry is [string, Value] => entry[1] !== undefined));
}
