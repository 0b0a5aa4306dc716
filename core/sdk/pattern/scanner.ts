import {
  type CharSet,
  type Folding,
  not,
  property,
  range,
  SHORTHANDS,
  single,
  tabled,
} from './characters.js';

const CONTROLS = new Map(Object.entries({ t: 9, n: 10, f: 12, r: 13, a: 7, e: 27 }));
const MAX_DEPTH = 100;
/** A class is one step of a match, so its size has to be bounded too. */
const MAX_MEMBERS = 500;

/** Rewrites each `\Q...\E` as escapes of its characters, so that nothing later has to know of quoting. */
function unquoted(source: string): string {
  return source.replace(/\\Q(.*?)(?:\\E|$)|\\./gs, (escape, quoted: string | undefined) =>
    quoted === undefined
      ? escape
      : quoted.replace(/./gsu, (one) => `\\x{${one.codePointAt(0)?.toString(16)}}`),
  );
}

/** Reads the parts of a Java pattern that stand for one character: literals, escapes and classes. */
export class Scanner {
  readonly #source: string;
  readonly #text: string;
  #at = 0;
  #depth = 0;
  #members = 0;
  /** The letters of the inline flags in force. */
  flags = '';

  constructor(source: string) {
    this.#source = source;
    this.#text = unquoted(source);
  }

  get folding(): Folding {
    if (!this.flags.includes('i')) return 'none';
    return this.flags.includes('u') ? 'unicode' : 'ascii';
  }

  invalid(why: string): Error {
    return new Error(`"${this.#source}" is not a valid regular expression: ${why}.`);
  }

  unsupported(what: string): Error {
    return new Error(`${what} in "${this.#source}" is Java syntax that is not supported here.`);
  }

  /** Moves past `token`, a sticky expression, if it comes next. */
  take(token: RegExp): RegExpExecArray | null {
    if (this.flags.includes('x')) this.#take(/(?:[ \t-\r]|#[^\n\r]*)*/y);
    return this.#take(token);
  }

  #take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.#at;
    const found = token.exec(this.#text);
    if (found) this.#at = token.lastIndex;
    return found;
  }

  nested<T>(read: () => T): T {
    if (++this.#depth > MAX_DEPTH) throw this.invalid(`it nests more than ${MAX_DEPTH} deep`);
    const result = read();
    this.#depth--;
    return result;
  }

  characters(): CharSet {
    this.#members = 0;
    return tabled(this.#set() ?? single(this.#character(), this.folding));
  }

  #set(): CharSet | undefined {
    return this.take(/\[/y) ? this.nested(() => this.#class()) : this.#namedSet();
  }

  /** After `[`. A `^` negates the whole class, and `&&` binds more loosely than a run of members. */
  #class(): CharSet {
    const negated = this.#take(/\^/y) !== null;
    let members: CharSet[] = [];
    const sides = [members];
    do {
      if (this.take(/$/y)) throw this.invalid('a [ is never closed');
      if (this.take(/&&/y)) sides.push((members = []));
      else members.push(this.#member());
    } while (!this.take(/]/y));
    if (sides.some((side) => side.length === 0)) throw this.unsupported('&& with nothing on one side');
    const set: CharSet = (code) => sides.every((side) => side.some((member) => member(code)));
    return negated ? not(set) : set;
  }

  #member(): CharSet {
    if (++this.#members > MAX_MEMBERS) throw this.unsupported(`A class of over ${MAX_MEMBERS} members`);
    const set = this.#set();
    if (set) return set;
    const low = this.#character();
    if (!this.take(/-(?![[\]]|$)/y)) return single(low, this.folding);
    const high = this.#character();
    if (high < low) throw this.invalid('a range runs backwards');
    return range(low, high, this.folding);
  }

  #namedSet(): CharSet | undefined {
    const found = this.take(/\\([dwsvh])|\\(p)(?:\{([^}]*)}|(\w))/iy);
    if (!found) return undefined;
    const [escape, shorthand, p = '', long, short = ''] = found;
    const set = shorthand ? SHORTHANDS.get(shorthand.toLowerCase()) : property(long ?? short, this.folding);
    if (!set) throw this.unsupported(escape);
    return /[A-Z]/.test(shorthand ?? p) ? not(set) : set;
  }

  #character(): number {
    if (!this.take(/\\/y)) return this.#plain();
    const [, octal] = this.#take(/0([0-3][0-7]{2}|[0-7]{1,2})/y) ?? [];
    if (octal) return parseInt(octal, 8);
    const [, high, low] = this.#take(/u([dD][89abAB]\p{AHex}{2})\\u([dD][c-fC-F]\p{AHex}{2})/uy) ?? [];
    if (high && low) return 0x10000 + ((parseInt(high, 16) & 0x3ff) << 10) + (parseInt(low, 16) & 0x3ff);
    const hex = this.#take(/x(\p{AHex}{2})|x\{0*((?:10|\p{AHex})\p{AHex}{0,4})\}|u(\p{AHex}{4})/uy);
    if (hex) return parseInt(hex.slice(1).join(''), 16);
    if (this.#take(/c/y)) return this.#plain() ^ 0x40;
    const [letter] = this.#take(/[a-zA-Z\d]/y) ?? [];
    if (letter === undefined) return this.#plain();
    const control = CONTROLS.get(letter);
    if (control !== undefined) return control;
    throw 'NXG'.includes(letter)
      ? this.unsupported(`\\${letter}`)
      : this.invalid(`\\${letter} is a bad escape`);
  }

  #plain(): number {
    const code = this.#take(/./suy)?.[0].codePointAt(0);
    if (code === undefined) throw this.invalid('it ends too soon');
    return code;
  }
}
