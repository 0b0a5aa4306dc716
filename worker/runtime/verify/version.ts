import { packCells, unpackCells, type Write } from './facts.js';
import type { Difference } from './report.js';

const MAX_ALTERNATIVES = 8;
const MAX_SHOWN_FIELDS = 5;
const MAX_SHOWN_CHARS = 200;

export type FieldDifference = NonNullable<Difference['fields']>[number];

/** What a key holds after some of one partition's records. `keeps` names the cells of which they say nothing. */
export interface Version extends Write {
  /** The cells that an earlier record gave, with its offset. */
  readonly inherited?: ReadonlyMap<string, number>;
  /** What the key holds instead if dead letters were never replayed. Undefined stands for no record at all. */
  readonly instead?: readonly (Version | undefined)[];
}

export function advance(before: Version | undefined, write: Write): Version {
  const next = merge(before, write);
  const earlier = before?.instead ?? [];
  // A write that keeps cells does not settle what became of a dead letter before it.
  const others = write.keeps ? earlier.map((each) => merge(each, write)) : [];
  const instead = write.isDead ? [...earlier, before && { ...before, instead: undefined }] : others;
  if (instead.length === 0) return next;
  if (instead.length > MAX_ALTERNATIVES) instead.splice(1, 1);
  return { ...next, instead };
}

function merge(before: Version | undefined, write: Write): Version {
  const { keeps } = write;
  if (!keeps || write.cells === undefined || before?.cells === undefined) return write;
  const cells = unpackCells(write.cells);
  const given = [...cells.keys()];
  const inherited = new Map<string, number>();
  for (const [name, text] of unpackCells(before.cells)) {
    if (cells.has(name)) continue;
    if (keeps === 'rest' ? given.some((other) => overlaps(name, other)) : !keeps.includes(name)) continue;
    cells.set(name, text);
    inherited.set(name, before.inherited?.get(name) ?? before.offset);
  }
  return inherited.size === 0 ? write : { ...write, cells: packCells(cells), inherited };
}

/** An object takes the place of a plain value, and the other way round. */
function overlaps(one: string, other: string): boolean {
  return one.startsWith(`${other}.`) || other.startsWith(`${one}.`);
}

/** The records that make it when they are written in order. */
export function offsetsOf(version: Version | undefined): number[] {
  if (!version) return [];
  return [
    version.offset,
    ...(version.inherited?.values() ?? []),
    ...(version.instead ?? []).flatMap(offsetsOf),
  ];
}

/** How a destination's entry differs from what was written. */
export function entryFaults(written: string, keeps: Write['keeps'], entry: string): FieldDifference[] {
  if (written === entry) return [];
  const [expected, found] = [unpackCells(written), unpackCells(entry)];
  const strangers =
    keeps === 'rest' ? [] : [...found.keys()].filter((name) => !expected.has(name) && !keeps?.includes(name));
  const wrong = [...expected.keys()].filter((name) => expected.get(name) !== found.get(name));
  return shown([...wrong, ...strangers], expected, found);
}

/** How a copy differs from the source's row. A column that was added or dropped makes no event, so a null need not be there. */
export function rowFaults(row: string, copy: string, keeps: Write['keeps']): FieldDifference[] {
  if (row === copy) return [];
  const [expected, found] = [unpackCells(row), unpackCells(copy)];
  const isWrong = (name: string): boolean =>
    found.has(name) ? found.get(name) !== expected.get(name) : !keeps && expected.get(name) !== 'null';
  return shown([...expected.keys()].filter(isWrong), expected, found);
}

function shown(
  names: readonly string[],
  expected: ReadonlyMap<string, string>,
  found: ReadonlyMap<string, string>,
): FieldDifference[] {
  // Copied, since a slice would keep its whole line in memory.
  const cut = (text: string | undefined): string | null =>
    text === undefined ? null : Buffer.from(text.slice(0, MAX_SHOWN_CHARS)).toString();
  return names
    .slice(0, MAX_SHOWN_FIELDS)
    .map((name) => ({ name, expected: cut(expected.get(name)), found: cut(found.get(name)) }));
}

/** A delete that the sink stores as a row: rewritten by ExtractNewRecordState, or as its whole envelope. */
export function marksDeletion(cells: string): boolean {
  const all = unpackCells(cells);
  return /^"?(true|t|1)"?$/.test(all.get('__deleted') ?? '') || (all.get('op') === '"d"' && all.has('after'));
}
