import { BadRecordError } from '../errors.js';
import { fold, type Folding } from './characters.js';
import type { Program } from './program.js';

/** A pattern gave up on a text. It would do so again, on any machine: the limit counts steps, not time. */
export class PatternLimitError extends BadRecordError {}

export interface Compiled {
  readonly source: string;
  readonly program: Program;
  readonly groupCount: number;
  readonly hasReferences: boolean;
}

const FAILED = -1;
const ANYWHERE = -1;
const UNSET = -1;
const BASE_STEPS = 500_000;
const STEPS_PER_CHARACTER = 100;
const MAX_STEPS = 10_000_000;
/** Most matches are over before it pays to remember anything. */
const FORKS_UNREMEMBERED = 500;
const MAX_REMEMBERED_BITS = 2 ** 27;

/**
 * Backtracks over one text in the order that Java does, so groups hold the same. Two things bound the work:
 * no fork is tried twice at one place, which makes `(a+)+b` linear, and what that cannot help runs out of steps.
 */
export class Matcher {
  readonly #compiled: Compiled;
  readonly #text: string;
  /** For each group: its start, its end, and where it was last opened. */
  readonly #slots: number[];
  #steps: number;

  constructor(compiled: Compiled, text: string) {
    this.#compiled = compiled;
    this.#text = text;
    this.#slots = new Array<number>(3 * (compiled.groupCount + 1)).fill(UNSET);
    this.#steps = Math.min(BASE_STEPS + STEPS_PER_CHARACTER * text.length, MAX_STEPS);
  }

  matchesWhole(): boolean {
    return this.#run(this.#compiled.program, 0, 0, this.#text.length) !== FAILED;
  }

  /** The first match that starts at `from` or later. */
  find(from: number): { start: number; end: number } | undefined {
    this.#slots.fill(UNSET);
    const end = this.#run(this.#compiled.program, from, this.#text.length, ANYWHERE);
    return end === FAILED ? undefined : { start: this.#slots[0] ?? UNSET, end };
  }

  /** Undefined for a group that took no part in the match. */
  group(index: number): string | undefined {
    const start = this.#slots[3 * index] ?? UNSET;
    return start === UNSET ? undefined : this.#text.slice(start, this.#slots[3 * index + 1]);
  }

  #spend(steps: number): void {
    if ((this.#steps -= steps) >= 0) return;
    throw new PatternLimitError(
      `the regular expression "${this.#compiled.source}" takes too many steps on a text of ${this.#text.length} characters. Simplify it: backreferences and repeats within repeats cost the most.`,
    );
  }

  /** Tries each start from `first` to `last`, and returns where the match ends. */
  #run(program: Program, first: number, last: number, goal: number): number {
    const text = this.#text;
    const slots = this.#slots;
    /** Triples: a fork to fall back on (instruction, place, turns), or a slot to restore (~slot, value, 0). */
    const trail: number[] = [];
    const set = (slot: number, value: number): void => {
      trail.push(~slot, slots[slot] ?? UNSET, 0);
      slots[slot] = value;
    };
    let tried: Uint8Array | undefined;
    let forks = 0;
    let [start, at, next] = [first, first, 0];
    /** How many of the enclosing turns of repeats have matched nothing so far. */
    let emptyTurns = 0;
    if (first > last) return FAILED;

    for (;;) {
      this.#spend(1);
      const step = program[next++];
      let ok = true;
      switch (step?.kind) {
        case undefined:
          if (goal === ANYWHERE || at === goal) return at;
          ok = false;
          break;
        case 'character': {
          const code = text.codePointAt(at);
          ok = code !== undefined && step.set(code);
          at += width(code);
          emptyTurns = 0;
          break;
        }
        case 'anchor':
          ok = step.holds(text, at);
          break;
        case 'jump':
          next = step.to;
          break;
        case 'fork':
        case 'lazy-fork':
          if (++forks === FORKS_UNREMEMBERED) tried = this.#memory(program);
          if (tried && emptyTurns === 0 && !mark(tried, at * program.length + next - 1)) ok = false;
          else if (step.kind === 'fork') trail.push(step.to, at, emptyTurns);
          else {
            trail.push(next, at, emptyTurns);
            next = step.to;
          }
          break;
        case 'begin-turn':
          emptyTurns++;
          break;
        case 'end-turn':
          if (emptyTurns === 0) break;
          emptyTurns--;
          next = step.to;
          break;
        case 'open':
          set(3 * step.group + 2, at);
          break;
        case 'close':
          set(3 * step.group, slots[3 * step.group + 2] ?? UNSET);
          set(3 * step.group + 1, at);
          break;
        case 'look':
          ok = this.#looks(step.body, at, step.behind) !== step.negated;
          break;
        case 'atomic':
        case 'reference': {
          const end =
            step.kind === 'atomic'
              ? this.#run(step.body, at, at, ANYWHERE)
              : this.#again(step.group, at, step.folding);
          ok = end !== FAILED;
          if (end > at) emptyTurns = 0;
          at = end;
        }
      }
      while (!ok) {
        if (trail.length === 0) {
          start += width(text.codePointAt(start));
          if (start > last) return FAILED;
          trail.push(0, start, 0);
        }
        emptyTurns = trail.pop() ?? 0;
        at = trail.pop() ?? 0;
        next = trail.pop() ?? 0;
        ok = next >= 0;
        if (!ok) slots[~next] = at;
      }
    }
  }

  /** A bit for each instruction at each place. With backreferences, a second try could end otherwise. */
  #memory(program: Program): Uint8Array | undefined {
    const bits = program.length * (this.#text.length + 1);
    if (this.#compiled.hasReferences || bits > MAX_REMEMBERED_BITS) return undefined;
    this.#spend(bits >> 10);
    return new Uint8Array((bits >> 3) + 1);
  }

  #looks(body: Program, at: number, behind: number | undefined): boolean {
    if (behind === undefined) return this.#run(body, at, at, ANYWHERE) !== FAILED;
    for (let start = at; start >= Math.max(0, at - behind); start--) {
      const splitsPair = width(this.#text.codePointAt(start - 1)) === 2;
      if (!splitsPair && this.#run(body, start, start, at) !== FAILED) return true;
    }
    return false;
  }

  /** Matches once more what a group holds. */
  #again(group: number, from: number, folding: Folding): number {
    const held = this.group(group);
    if (held === undefined) return FAILED;
    let at = from;
    for (const character of held) {
      this.#spend(1);
      const code = this.#text.codePointAt(at);
      if (code === undefined || fold(code, folding) !== fold(character.codePointAt(0) ?? 0, folding))
        return FAILED;
      at += width(code);
    }
    return at;
  }
}

/** In UTF-16 units. */
export function width(code: number | undefined): number {
  return code !== undefined && code > 0xffff ? 2 : 1;
}

/** Sets a bit, and says whether it was clear. */
function mark(bits: Uint8Array, index: number): boolean {
  const before = bits[index >> 3] ?? 0;
  return (bits[index >> 3] = before | (1 << (index & 7))) !== before;
}
