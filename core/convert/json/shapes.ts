import { isStruct, type Struct, type Value } from '../../data/index.js';
import {
  type Cursor,
  LETTER_N,
  objectScan,
  QUOTE,
  type Scan,
  scanBoolean,
  scanExact,
  scanString,
  skip,
} from './tokens.js';

const [LETTER_F, LETTER_T] = [102, 116];
const MAX_MEMBERS = 200;
/** A shape costs about as much to learn as a few hundred records cost to parse. */
const [FIRST_PATIENCE, MOST_PATIENCE] = [16, 65_536];

/**
 * The fast way to read plain JSON: most topics repeat one object's members, in one order and with no spaces.
 * It learns that shape from records that the plain way has read, ever more rarely if they keep changing.
 */
export class ShapeScanner {
  #scan: Scan | undefined;
  #misses = 0;
  #patience = FIRST_PATIENCE;

  /** What `parseJson` would give, or undefined. A text that it reads has no line end and no name twice. */
  scan(text: string): Value | undefined {
    const cursor = { text, at: 0 };
    const value = this.#scan?.(cursor);
    return cursor.at === text.length ? value : undefined;
  }

  missed(value: Value): void {
    if (++this.#misses < this.#patience) return;
    [this.#misses, this.#patience] = [0, Math.min(this.#patience * 4, MOST_PATIENCE)];
    if (isStruct(value)) this.#scan = shapeOf(value, { members: MAX_MEMBERS }) ?? this.#scan;
  }
}

/** Undefined for an object that is too large, or holds an array. */
function shapeOf(object: Struct, room: { members: number }): Scan | undefined {
  const members: [string, Scan][] = [];
  for (const [name, value] of Object.entries(object)) {
    if (Array.isArray(value) || name.length > MAX_MEMBERS || --room.members < 0) return undefined;
    const inner = isStruct(value) ? shapeOf(value, room) : scanScalar;
    if (!inner) return undefined;
    members.push([
      name,
      inner === scanScalar ? inner : (cursor) => (skip(cursor, 'null') ? null : inner(cursor)),
    ]);
  }
  return objectScan(members, JSON.stringify);
}

function scanScalar(cursor: Cursor): Value | undefined {
  switch (cursor.text.charCodeAt(cursor.at)) {
    case QUOTE:
      return scanString(cursor);
    case LETTER_N:
      return skip(cursor, 'null') ? null : undefined;
    case LETTER_T:
    case LETTER_F:
      return scanBoolean(cursor);
    default:
      return scanExact(cursor);
  }
}
