import { describe, expect, it } from 'vitest';
import { maySubscribe, subscribes } from '../../../core/cluster/topic-names.js';
import { FatalError, PatternLimitError, perName, wholeMatch } from '../../../core/sdk/index.js';

const r = String.raw;

describe('a pattern', () => {
  it.each([
    [r`\Qa.b\E+`, 'a.bb', 'axb'],
    [r`\p{Alpha}+`, 'abC', 'é'],
    [r`\p{L}\P{IsGreek}`, 'éa', 'éα'],
    [r`a(?i)b|c`, 'C', 'Ab'],
    [r`(?i:é)a`, 'éa', 'Éa'],
    [r`(?iu)é`, 'É', 'e'],
    [r`(?x) a b # note`, 'ab', 'a b'],
    [r`\Aa\z`, 'a', 'a\n'],
    [r`[a-z&&[^b]]`, 'a', 'b'],
    [r`[]a]`, ']', 'b'],
    [r`(?!tmp).*(?<!_old)`, 'orders', 'orders_old'],
    [r`(?<x>.)\k<x>\1`, 'aaa', 'aab'],
    [r`(a)?\1b`, 'aab', 'b'],
    [r`a*+[ab]`, 'aab', 'aa'],
    [r`(?>a|ab)c`, 'ac', 'abc'],
    ['.', '😀', '\u0085'],
  ])('%s matches %j and not %j', (source, yes, no) => {
    expect([yes, no].map((text) => wholeMatch(source).test(text))).toEqual([true, false]);
  });

  it('ignores case when told to', () => {
    expect(wholeMatch(r`public\.[a-z]+`, { ignoreCase: true }).test('PUBLIC.Orders')).toBe(true);
  });

  it('gives the groups of a whole match', () => {
    expect(wholeMatch('(a+?)(x)?(b*)').groups('aab')).toEqual(['aab', 'aa', undefined, 'b']);
    expect(wholeMatch('(a)').groups('aa')).toBeUndefined();
  });

  it('replaces as Java does', () => {
    expect(wholeMatch(r`(\w+)\.(?<t>\w+)`).replace('a.b c.d', '${t}\\$$10$0')).toBe('b$a0a.b c.d');
    expect(wholeMatch('(.*)').replaceAll('a', '<$1>')).toBe('<a><>');
  });

  it.each([
    ['$2', /no group 2/],
    ['${topic}', /no group named topic/],
    ['a$', /needs a group/],
    ['a\\', /ends in a backslash/],
  ])('finds fault with the replacement %s', (replacement, message) => {
    expect(wholeMatch('(a)').replacementProblem(replacement)).toMatch(message);
  });

  it.each([
    ['*.log', /\* repeats nothing/],
    ['(a', /never closed/],
    ['[a', /never closed/],
    [r`\y`, /bad escape/],
    [r`\p{InGreek}`, /\\p\{InGreek} .* not supported/],
    ['(?U)a', /\(\?U\) .* not supported/],
    ['(?<=a*)b', /lookbehind .* not supported/],
    ['((a{999}){999}){999}', /too large/],
    ['('.repeat(200), /nests more than/],
  ])('refuses %s', (source, message) => {
    expect(() => wholeMatch(source)).toThrow(message);
  });

  it.each(['(a+)+b', '(a|aa)*b', '(a*)*b', '(.*a){20}b', '(?=(a+)+b).*'])('answers for %s', (source) => {
    expect(wholeMatch(source).test('a'.repeat(249))).toBe(false);
    expect(wholeMatch(source).test(`${'a'.repeat(249)}b`)).toBe(true);
  });

  it('gives up where backreferences leave no short way', () => {
    expect(() => wholeMatch(r`(a+)+\1b`).test('a'.repeat(249))).toThrow(PatternLimitError);
  });
});

it('fails a subscription whose pattern gives up, and keeps its records', () => {
  const subscription = { pattern: r`(a+)+\1b` };
  const topic = { name: 'a'.repeat(100), internal: false };
  expect(() => subscribes(subscription, topic)).toThrow(FatalError);
  expect(() => subscribes(subscription, topic)).toThrow(/topics.regex/);
  expect(maySubscribe(subscription, topic)).toBe(true);
});

it('remembers an answer for each name, but not for ever more names', () => {
  let calls = 0;
  const answer = perName(() => void calls++);
  answer('a');
  answer('a');
  expect(calls).toBe(1);
  for (let name = 0; name < 10_000; name++) answer(String(name));
  answer('a');
  expect(calls).toBe(10_002);
});
