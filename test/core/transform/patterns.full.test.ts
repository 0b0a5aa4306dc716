import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { wholeMatch } from '../../../core/sdk/index.ts';
import { dateFormatter } from '../../../core/sdk/dates/format.ts';
import { dateParser } from '../../../core/sdk/dates/parse.ts';
import { parseDatePattern } from '../../../core/sdk/dates/pattern.ts';
import { connectClasspath } from '../../servers/connect.ts';
import { askUpstream } from './upstream.ts';

const words = (text) => text.trim().split(/\s+/);
const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: 1, numRuns });
const joined = (part, maxLength, between = '') =>
  fc.array(part, { minLength: 1, maxLength }).map((parts) => parts.join(between));

const ATOMS =
  words(String.raw`a a a b b A . . \. - é 😀 \w \W \d \s \S \h \v \n \r \x61 \u0062 \0141 \x{1F600} \cJ \Qa.\E \Q]\E ] }
  [ab] [^a] [a-z] [^A-Z] []a] [a-] [\w&&[^a]] [a[0-9]] [^a[b]] [^a-z&&[b]] [\Q-\E.] [\d-a] [À-Þ]
  \p{Alpha} \p{Lower} \P{Upper} \p{Punct} \p{L} \pL \p{Lu} \p{IsLatin} \p{IsAlphabetic}`);
const UNREPEATED = words(
  String.raw`^ $ \A \z \Z \R (?i) (?-i) (?iu) (?s) (?m) (?d) (?=a) (?!b|\.) (?<=a) (?<!a|bb) (?<=a{1,2})`,
);
const REPEATS = ['', '', '', '', ...words('* + ? {2} {0,2} {1,} *? +? ?? {1,2}? *+ ++ ?+')];
const { choice } = fc.letrec((tie) => ({
  choice: joined(joined(tie('term'), 3), 2, '|'),
  term: fc.oneof(
    { maxDepth: 2 },
    {
      weight: 5,
      arbitrary: fc
        .tuple(fc.constantFrom(...ATOMS), fc.constantFrom(...REPEATS))
        .map((parts) => parts.join('')),
    },
    { weight: 1, arbitrary: fc.constantFrom(...UNREPEATED) },
    {
      weight: 3,
      arbitrary: fc
        .tuple(
          fc.constantFrom('(', '(', '(?:', '(?i:', '(?>'),
          tie('choice'),
          fc.constant(')'),
          fc.constantFrom(...REPEATS),
        )
        .map((parts) => parts.join('')),
    },
  ),
}));
// Java starts a search between the halves of a surrogate pair, so those are in the written cases alone.
const text = fc.oneof(
  joined(fc.constantFrom('a', 'b'), 4),
  joined(fc.constantFrom(...'aaabbAB.-1 éÉ\n\r]'), 5),
  fc.constant(''),
);
const WRITTEN = [
  ...[
    String.raw`(a|b)\1`,
    String.raw`(?<n>a+)\k<n>`,
    String.raw`(?i)(a)\1`,
    String.raw`(a)?\1b`,
    String.raw`(a)\10`,
    String.raw`(a\1?)+`,
  ],
  ...[
    String.raw`\ba\B.*`,
    '(?x) a [ b] # c',
    String.raw`(?x)a\ b`,
    '(a*)*',
    '(a|)+b',
    '(|a)+',
    '(?=(a+))a*b',
    '.',
    '[^a]',
    '',
    'a|',
  ],
  ...words(
    String.raw`( ) [ [] [^] [b-a] a{2,1} a{ a{,2} {a} * a** \ \y \0 \x1 \u12 \k<x> (?<a_b>a) (?<n>a)(?<n>b) (?z) (?P<n>a) \p{Nope} [\b] \Qa \E`,
  ),
];
const REGEXES = [
  ...sample(fc.tuple(choice, fc.array(text, { minLength: 4, maxLength: 4 })), 5000).flatMap(
    ([regex, texts]) => texts.map((text) => ({ regex: `(${regex})`, text, replacement: '<$1>' })),
  ),
  ...WRITTEN.flatMap((regex) =>
    ['', 'a', 'aa', 'aA', 'aaa', 'aab', 'aa0', 'b', 'ab', 'a b'].map((text) => ({
      regex,
      text,
      replacement: '<$0>',
    })),
  ),
  ...words(String.raw`. [^a] \x{1F600} \uD83D\uDE00 😀+ [😀-😎] .{2}`).map((regex) => ({
    regex,
    text: '😀',
    replacement: '<$0>',
  })),
  ...words('$1$2 $12 $01 $3 ${n} ${m} ${ $ $x \\$1 \\\\ a\\ \\n').map((replacement) => ({
    regex: '(?<n>a)(b)?',
    text: 'aab',
    replacement,
  })),
];

const RUNS = [...'GyYMLwWDdFEuaHkKhmszZX'].flatMap((letter) =>
  [1, 2, 3, 4, 5].map((count) => letter.repeat(count)),
);
const FORMATS = [
  ...[
    'yyyy-MM-dd',
    'yyyyMMddHHmmssSSS',
    "yyyy-MM-dd'T'HH:mm:ss.SSSZ",
    "yyyy-MM-dd'T'HH:mm:ssXXX",
    'EEE MMM dd HH:mm:ss zzz yyyy',
  ],
  ...[
    'EEEE, d MMMM yyyy h:mm a',
    'M/d/y k:m:s.S',
    "yyyy.DDD G 'o''clock' K a ''",
    'YYYY-ww-u',
    'yyyy-MM W EEE',
    'yyyy-MM F EEE',
    'HH:mm',
    'yyyy-MM',
  ],
];
const newYears = Array.from({ length: 14 * 12 }, (_, at) =>
  Date.UTC(2015 + Math.floor(at / 14), 11, 25 + (at % 14), at % 24),
);
const TIMES = [0, -1, ...newYears, ...sample(fc.noBias(fc.integer({ min: -12e12, max: 25e13 })), 150)];
const PRINTS = [...RUNS, 'S', 'SS', 'SSS', 'q', "'a", ...FORMATS].flatMap((format) =>
  TIMES.map((ms) => ({ format, ms })),
);
const ZONES =
  words(`UTC GMT utc EST EDT CST CDT MST MDT PST PDT AKST AKDT HST WET WEST BST CET CEST EET EEST MSK SAST BRT JST KST HKT SGT
  AWST ACST AEST AEDT NZST NZDT GMT+2:00 GMT-05:30 +0530 -0800 +2500 Mars`);
const READS = [
  ...FORMATS.flatMap((format) => TIMES.map((ms) => ({ format, text: print(format, ms) }))),
  ...ZONES.flatMap((zone) =>
    ['01', '07'].map((month) => ({ format: 'yyyy-MM-dd HH:mm z', text: `2023-${month}-15 12:00 ${zone}` })),
  ),
  ...[
    ['yyyy-MM-dd', '2023-1-5', '2023-01-05T10:00:00+02:00', ' 2023- 01-05', '2023/01/05', '2023-01', '', 'x'],
    ['dd.MM.yy', '05.01.23', '05.01.99', '05.01.2023'],
    ['d MMM yyyy', '5 january 2023', '5 JAN 2023', '5 1 2023'],
    ['yyyy-MM-dd HH:mm:ss', '2023-01-05 10:00:00.5', '2023-01-05 10:00:00Z', '2023-01-05 24:00:00'],
    ['hh:mm', '12:30', '13:30'],
    ['HH:mmXXX', '10:00+05:30', '10:00Z', '10:00-00:30'],
    ['HH:mmX', '10:00+05'],
    ['EEE yyyy-MM-dd', 'Mon 2023-01-05'],
  ].flatMap(([format, ...texts]) => texts.map((text) => ({ format, text }))),
];

function print(format, ms) {
  return dateFormatter(parseDatePattern(format, 'java.text'))({ ms, nanos: 0 });
}

function ourAnswer({ regex, text, replacement, format, ms }) {
  try {
    if (format !== undefined)
      return text === undefined
        ? print(format, ms)
        : dateParser(parseDatePattern(format, 'java.text'))(text).ms;
    const pattern = wholeMatch(regex);
    const groups = (pattern.groups(text) ?? []).map((group) => group ?? null);
    return [groups, pattern.replace(text, replacement), pattern.replaceAll(text, replacement)];
  } catch (error) {
    if (error instanceof TypeError) throw error;
    return 'error';
  }
}

describe.skipIf(!connectClasspath)("against Java's own", () => {
  const answers = new Map();
  beforeAll(() => {
    const questions = [...REGEXES, ...PRINTS, ...READS];
    askUpstream(questions).forEach((answer, at) => answers.set(questions[at], answer));
  }, 300_000);

  it('the generated expressions often match', () => {
    expect(REGEXES.filter((question) => answers.get(question)[0]?.[0]?.length > 1).length).toBeGreaterThan(
      300,
    );
  });

  it.each([
    ['regular expressions match, capture and replace alike', REGEXES],
    ['date patterns print alike', PRINTS],
    ['date patterns read alike', READS],
  ])('%s', (_name, questions) => {
    const outcomes = questions.map((question) => ({
      ...question,
      theirs: answers.get(question),
      ours: ourAnswer(question),
    }));
    expect(outcomes.filter(({ theirs }) => theirs === 'error').length).toBeLessThan(questions.length / 10);
    expect(outcomes.filter(({ ours, theirs }) => !isDeepStrictEqual(ours, theirs)).slice(0, 10)).toEqual([]);
  });
});
