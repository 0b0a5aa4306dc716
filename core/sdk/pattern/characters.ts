/** Whether a code point belongs to a set. */
export type CharSet = (code: number) => boolean;

/** Java ignores case in ASCII alone, unless the `u` flag is set too. */
export type Folding = 'none' | 'ascii' | 'unicode';

function setOf(oneCharacter: RegExp): CharSet {
  return (code) => oneCharacter.test(String.fromCodePoint(code));
}

export function not(set: CharSet): CharSet {
  return (code) => !set(code);
}

/** Looks up each ASCII character once, however many members the set has. */
export function tabled(set: CharSet): CharSet {
  const ascii: (boolean | undefined)[] = [];
  return (code) => (code < 0x80 ? (ascii[code] ??= set(code)) : set(code));
}

function recased(code: number, folding: Folding, to: 'toLowerCase' | 'toUpperCase'): number {
  if (folding === 'none' || (folding === 'ascii' && code > 0x7f)) return code;
  const before = String.fromCodePoint(code);
  const after = before[to]();
  return after.length === before.length ? (after.codePointAt(0) ?? code) : code;
}

/** The same number for every case of a letter. */
export function fold(code: number, folding: Folding): number {
  return recased(recased(code, folding, 'toUpperCase'), folding, 'toLowerCase');
}

export function single(wanted: number, folding: Folding): CharSet {
  if (folding === 'none') return (code) => code === wanted;
  const folded = fold(wanted, folding);
  return (code) => fold(code, folding) === folded;
}

export function range(low: number, high: number, folding: Folding): CharSet {
  const holds: CharSet = (code) => code >= low && code <= high;
  if (folding === 'none') return holds;
  return (code) => holds(code) || holds(recased(code, folding, 'toUpperCase')) || holds(fold(code, folding));
}

export const isWord = setOf(/\w/);
export const isVerticalSpace = setOf(/[\n-\r\x85\u2028\u2029]/);
const isDigit = range(0x30, 0x39, 'none');
const isSpace = setOf(/[ \t-\r]/);

/** By the letter of their escape. The capital letter is the opposite set. */
export const SHORTHANDS = new Map<string, CharSet>([
  ['d', isDigit],
  ['w', isWord],
  ['s', isSpace],
  ['v', isVerticalSpace],
  ['h', setOf(/[ \t\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000]/)],
]);

const POSIX = new Map<string, CharSet>([
  ['Lower', setOf(/[a-z]/)],
  ['Upper', setOf(/[A-Z]/)],
  ['ASCII', range(0, 0x7f, 'none')],
  ['Alpha', setOf(/[a-zA-Z]/)],
  ['Digit', isDigit],
  ['Alnum', setOf(/[a-zA-Z\d]/)],
  ['Punct', setOf(/[!-/:-@[-`{-~]/)],
  ['Graph', setOf(/[!-~]/)],
  ['Print', setOf(/[ -~]/)],
  ['Blank', setOf(/[ \t]/)],
  ['Cntrl', (code) => code < 0x20 || code === 0x7f],
  ['XDigit', setOf(/[\da-fA-F]/)],
  ['Space', isSpace],
]);

const UNICODE_PROPERTIES = new Map([
  ['IsAlphabetic', 'Alphabetic'],
  ['IsLetter', 'L'],
  ['IsDigit', 'Nd'],
  ['IsPunctuation', 'P'],
  ['IsControl', 'Cc'],
  ['IsWhite_Space', 'White_Space'],
]);

/** The set that `\p{name}` stands for: a POSIX class, or a Unicode category or script. */
export function property(name: string, folding: Folding): CharSet | undefined {
  const caseless = folding !== 'none';
  const posix = POSIX.get(caseless && (name === 'Lower' || name === 'Upper') ? 'Alpha' : name);
  if (posix) return posix;
  const category = /^(?:Is|gc=|general_category=)?([CLMNPSZ][a-z]?)$/.exec(name)?.[1];
  const script = /^(?:Is|sc=|script=)(\w+)$/.exec(name)?.[1];
  const ours =
    UNICODE_PROPERTIES.get(name) ??
    (category ? `gc=${caseless && /^L[ult]$/.test(category) ? 'LC' : category}` : `sc=${script}`);
  try {
    return setOf(new RegExp(`\\p{${ours}}`, 'u'));
  } catch {
    return undefined;
  }
}
