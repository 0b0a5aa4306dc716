import type { Cells, Effect } from '../../../core/sdk/index.js';

/** What a record did to a key. */
export interface Write {
  /** The partition, by its place in the scope. */
  readonly lane: number;
  readonly offset: number;
  readonly timestamp: number;
  /** Undefined for a delete. */
  readonly cells: string | undefined;
  readonly keeps: readonly string[] | 'rest' | undefined;
  /** It was set aside, and may have been replayed since. */
  readonly isDead: boolean;
}

/** One thing that is known of a key: a record, the destination's entry, or the source's row. Cells are packed. */
export type Fact =
  | { readonly kind: 'record'; readonly write: Write }
  | { readonly kind: 'entry' | 'row'; readonly cells: string };

/** As JSON, it has no tab or line break. */
export function idOf(target: string, key: string): string {
  return JSON.stringify([target, key]);
}

export function partsOf(id: string): [target: string, key: string] {
  return JSON.parse(id) as [string, string];
}

/** Equal cells in the same order give equal text, which saves unpacking most of them. */
export function packCells(cells: Cells): string {
  return JSON.stringify([...cells]);
}

export function unpackCells(text: string): Map<string, string> {
  return new Map(JSON.parse(text) as [string, string][]);
}

export function recordLine(
  effect: Extract<Effect, { key: string }>,
  lane: number,
  { offset, timestamp }: { offset: number; timestamp: number },
  isDead: boolean,
): string {
  const keeps = effect.kind === 'write' && effect.keeps ? JSON.stringify(effect.keeps) : '';
  const cells = effect.kind === 'write' ? packCells(effect.cells) : '';
  return `${isDead ? 'dead' : 'record'}\t${cells}\t${lane}\t${offset}\t${timestamp}\t${keeps}`;
}

export function cellsLine(kind: 'entry' | 'row', cells: Cells): string {
  return `${kind}\t${packCells(cells)}`;
}

export function readLine(line: string): [id: string, fact: Fact] {
  const [id = '', kind, cells = '', lane, offset, timestamp, keeps] = line.split('\t');
  if (kind === 'entry' || kind === 'row') return [id, { kind, cells }];
  const write: Write = {
    lane: Number(lane),
    offset: Number(offset),
    timestamp: Number(timestamp),
    cells: cells || undefined,
    keeps: !keeps ? undefined : keeps === '"rest"' ? 'rest' : (JSON.parse(keeps) as string[]),
    isDead: kind === 'dead',
  };
  return [id, { kind: 'record', write }];
}
