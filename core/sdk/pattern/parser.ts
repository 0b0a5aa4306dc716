import {
  type Anchor,
  lastLineEnd,
  lineEnd,
  lineEnders,
  lineStart,
  textEnd,
  textStart,
  wordBoundary,
} from './anchors.js';
import { type CharSet, type Folding, isVerticalSpace, not, single } from './characters.js';
import { Scanner } from './scanner.js';

export interface Repeat {
  readonly kind: 'repeat';
  readonly body: Node;
  readonly min: number;
  readonly max: number;
  readonly lazy: boolean;
}

export type Leaf =
  | { readonly kind: 'character'; readonly set: CharSet }
  | { readonly kind: 'anchor'; readonly holds: Anchor }
  | { readonly kind: 'reference'; readonly group: number; readonly folding: Folding };

export type Node =
  | Leaf
  | Repeat
  | { readonly kind: 'sequence' | 'choice'; readonly parts: readonly Node[] }
  | { readonly kind: 'capture'; readonly body: Node; readonly group: number }
  | { readonly kind: 'atomic'; readonly body: Node }
  /** `behind` is the most UTF-16 units that the body of a lookbehind can match. */
  | {
      readonly kind: 'look';
      readonly body: Node;
      readonly negated: boolean;
      readonly behind: number | undefined;
    };

export interface Groups {
  readonly count: number;
  readonly names: ReadonlyMap<string, number>;
}

const character = (set: CharSet): Node => ({ kind: 'character', set });
const anchor = (holds: Anchor): Node => ({ kind: 'anchor', holds });

const CR_LF: Node = { kind: 'sequence', parts: [0x0d, 0x0a].map((code) => character(single(code, 'none'))) };
const LINE_BREAK: Node = { kind: 'choice', parts: [CR_LF, character(isVerticalSpace)] };

function longest(node: Node): number {
  switch (node.kind) {
    case 'character':
      return 2;
    case 'anchor':
    case 'look':
      return 0;
    case 'reference':
      return Infinity;
    case 'sequence':
      return node.parts.reduce((sum, part) => sum + longest(part), 0);
    case 'choice':
      return node.parts.reduce((most, part) => Math.max(most, longest(part)), 0);
    case 'repeat':
      return longest(node.body) * node.max;
    default:
      return longest(node.body);
  }
}

/** Reads the syntax of `java.util.regex.Pattern`. */
export class Parser {
  readonly groups = { count: 0, names: new Map<string, number>() };
  readonly #in: Scanner;

  constructor(source: string, ignoreCase: boolean) {
    this.#in = new Scanner(source);
    if (ignoreCase) this.#in.flags = 'i';
  }

  parse(): Node {
    const tree = this.#choice();
    if (!this.#in.take(/$/y)) throw this.#in.invalid('a ) closes nothing');
    return tree;
  }

  #choice(): Node {
    const parts = [this.#sequence()];
    while (this.#in.take(/\|/y)) parts.push(this.#sequence());
    return { kind: 'choice', parts };
  }

  #sequence(): Node {
    const parts: Node[] = [];
    while (!this.#in.take(/(?=[|)]|$)/y)) {
      if (!this.#takeFlags(/\(\?([a-zA-Z]*)(?:-([a-zA-Z]*))?\)/y)) parts.push(this.#repeated(this.#atom()));
    }
    return { kind: 'sequence', parts };
  }

  #takeFlags(token: RegExp): boolean {
    const found = this.#in.take(token);
    if (!found) return false;
    const [, on = '', off = ''] = found;
    const [other] = /[^idmsux]/.exec(on + off) ?? [];
    if (other === 'U' || other === 'c') throw this.#in.unsupported(`The flag (?${other})`);
    if (other) throw this.#in.invalid(`there is no flag (?${other})`);
    this.#in.flags = [...new Set(this.#in.flags + on)].filter((flag) => !off.includes(flag)).join('');
    return true;
  }

  #repeated(body: Node): Node {
    const found = this.#in.take(/([?*+])|\{(\d{1,9})(,(\d{0,9}))?}/y);
    if (!found) return body;
    const [text, sign, least, comma, most] = found;
    const min = sign ? Number(sign === '+') : Number(least);
    const max = sign === '?' ? 1 : sign || comma === ',' ? Infinity : Number(most ?? least);
    if (max < min) throw this.#in.invalid(`${text} runs backwards`);
    const [mode] = this.#in.take(/[?+]/y) ?? [];
    if (mode !== '+') return { kind: 'repeat', body, min, max, lazy: mode === '?' };
    return {
      kind: 'atomic',
      body: { kind: 'repeat', body: { kind: 'atomic', body }, min, max, lazy: false },
    };
  }

  #atom(): Node {
    const { flags } = this.#in;
    const unixLines = flags.includes('d');
    if (this.#in.take(/(?=\()/y)) return this.#in.nested(() => this.#group());
    const [token] = this.#in.take(/[.^$?*+{]|\\b\{g}|\\[AzZbBR]/y) ?? [];
    switch (token) {
      case undefined:
        return this.#reference() ?? character(this.#in.characters());
      case '.':
        return character(flags.includes('s') ? () => true : not(lineEnders(unixLines)));
      case '^':
        return anchor(flags.includes('m') ? lineStart(unixLines) : textStart);
      case '$':
        return anchor(flags.includes('m') ? lineEnd(unixLines) : lastLineEnd(unixLines));
      case '\\A':
        return anchor(textStart);
      case '\\z':
        return anchor(textEnd);
      case '\\Z':
        return anchor(lastLineEnd(unixLines));
      case '\\b':
        return anchor(wordBoundary);
      case '\\B':
        return anchor((text, at) => !wordBoundary(text, at));
      case '\\R':
        return LINE_BREAK;
      case '\\b{g}':
        throw this.#in.unsupported(token);
      default:
        throw this.#in.invalid(
          `${token} repeats nothing. Write \\${token} for the character, or .* for any text`,
        );
    }
  }

  #reference(): Node | undefined {
    const [, digit, name] = this.#in.take(/\\([1-9])|\\k<(\w+)>/y) ?? [];
    if (digit === undefined && name === undefined) return undefined;
    let group = name === undefined ? Number(digit) : this.groups.names.get(name);
    if (group === undefined) throw this.#in.invalid(`no group named ${name} comes before \\k<${name}>`);
    // A further digit belongs to the number only while so many groups have been opened.
    for (let next; digit && (next = this.#in.take(/(?=(\d))/y)); this.#in.take(/\d/y)) {
      const longer: number = group * 10 + Number(next[1]);
      if (longer > this.groups.count) break;
      group = longer;
    }
    return { kind: 'reference', group, folding: this.#in.folding };
  }

  #group(): Node {
    const outer = this.#in.flags;
    const body = (): Node => {
      const inner = this.#choice();
      if (!this.#in.take(/\)/y)) throw this.#in.invalid('a ( is never closed');
      this.#in.flags = outer;
      return inner;
    };
    if (this.#takeFlags(/\(\?([a-zA-Z]*)(?:-([a-zA-Z]*))?:/y)) return body();
    if (this.#in.take(/\(\?>/y)) return { kind: 'atomic', body: body() };
    const look = this.#in.take(/\(\?(<?)([=!])/y);
    if (look) {
      const inner = body();
      const behind = look[1] ? longest(inner) : undefined;
      if (!Number.isFinite(behind ?? 0)) throw this.#in.unsupported('A lookbehind with no longest match');
      return { kind: 'look', body: inner, negated: look[2] === '!', behind };
    }
    const opening = this.#in.take(/\(\?<([a-zA-Z][a-zA-Z\d]*)>|\((?!\?)/y);
    if (!opening) throw this.#in.invalid('(? starts no known group. A name has only letters and digits');
    const [, name] = opening;
    const group = ++this.groups.count;
    if (name && this.groups.names.has(name)) throw this.#in.invalid(`two groups are named ${name}`);
    if (name) this.groups.names.set(name, group);
    return { kind: 'capture', group, body: body() };
  }
}
