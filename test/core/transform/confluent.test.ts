import { describe, expect, it } from 'vitest';
import { BadRecordError, Decimal } from '../../../core/sdk/index.ts';
import { problemsOf, step } from './steps.ts';

it('Drop treats the schema as told', () => {
  const keySchema = { type: 'int32' };
  const drop = (behavior) =>
    step('Drop$Key', { 'schema.behavior': behavior })({ key: 24, keySchema, value: 'v' });
  expect(drop('')).toMatchObject({ key: null, keySchema: null, value: 'v' });
  expect(drop('retain').keySchema).toBe(keySchema);
  expect(drop('force_optional')).toMatchObject({ key: null, keySchema: { type: 'int32', optional: true } });
  expect(() => drop('validate')).toThrow(BadRecordError);
});

it('TombstoneHandler drops tombstones, or refuses them', () => {
  const warnings = [];
  expect(step('TombstoneHandler', { behavior: 'ignore' }, warnings)({})).toBeNull();
  expect(step('TombstoneHandler', {}, warnings)({})).toBeNull();
  expect(warnings).toHaveLength(1);
  const strict = step('TombstoneHandler', { behavior: 'fail' });
  expect(() => strict({})).toThrow(BadRecordError);
  expect(strict({ value: 0 }).value).toBe(0);
});

it('ExtractTopic reads a key, a field, a path or the last header', () => {
  const headers = [1, 2].map((value) => ({ key: 'h', schema: { type: 'int8' }, value }));
  const topic = (side, config) =>
    step(`ExtractTopic$${side}`, config)({ key: 'k', value: { a: 'x', n: { 'b.c': ['y'] } }, headers }).topic;
  expect(topic('Key', {})).toBe('k');
  expect(topic('Value', { field: 'a' })).toBe('x');
  expect(topic('Value', { field: '$.n["b.c"][0]', 'field.format': 'JSON_PATH' })).toBe('y');
  expect(topic('Header', { field: 'h' })).toBe('2');
  expect(topic('Value', { field: 'absent', 'skip.missing.or.null': 'true' })).toBe('t');
  expect(() => topic('Value', { field: 'absent' })).toThrow(/skip.missing.or.null/);
  expect(() => topic('Value', { field: 'n', 'skip.missing.or.null': 'true' })).toThrow(/is an object/);
});

describe('Filter', () => {
  const value = {
    ...{
      name: "O'Stout",
      amount: 41.5,
      price: new Decimal(1250n, 2),
      id: 9007199254740993n,
      rate: Math.fround(1.1),
    },
    ...{ paid: true, note: null, after: { kind: 'a' }, items: [{ n: 1 }, { n: 2 }] },
  };
  const filter = (condition, config = {}) =>
    step('Filter$Value', { 'filter.condition': condition, 'filter.type': 'include', ...config });

  it.each([
    ['$[?(@.amount < 42)]', '$[?(@.amount >= 42)]'],
    ['$[?(@.name =~ /.*stout/i)]', '$[?(@.name =~ /Stout/)]'],
    ["$[?(@['name'] == 'O\\'Stout')]", '$[?(@.name != "O\'Stout")]'],
    ['$[?(@.price == 12.5)]', '$[?(@.price > 12.5)]'],
    ['$[?(@.id == 9007199254740993)]', '$[?(@.id == 9007199254740992)]'],
    ['$[?(@.rate == 1.1)]', '$[?(@.rate > 1.1)]'],
    [
      '$[?(@.paid == false && @.amount > 0 || @.after.kind)]',
      '$[?(@.paid == false && (@.amount > 0 || @.after.kind))]',
    ],
    ["$.after[?(@.kind in ['a', 'b'])]", "$.after[?(@.kind nin ['a'])]"],
    ['$.items[?(@.n == 2)]', '$.items[?(@.n == 3)]'],
    ['$[?(@.note == null)]', '$[?(@.name == null)]'],
    ['$[?(!@.constructor)]', '$[?(!(@.paid == true))]'],
    ['$[?(@.absent == 1 || @.paid == true)]', '$[?(@.absent == 1 && @.paid == false)]'],
  ])('holds %s, and not %s', (yes, no) => {
    const kept = (config) => [yes, no].map((condition) => filter(condition, config)({ value }) !== null);
    expect(kept({})).toEqual([true, false]);
    expect(kept({ 'filter.type': 'exclude' })).toEqual([false, true]);
  });

  it.each([{}, { a: null }, null])('does as told with %j', (value) => {
    const run = (behavior) => filter('$[?(@.a != 1)]', { 'missing.or.null.behavior': behavior })({ value });
    expect(() => run('')).toThrow(/missing.or.null.behavior/);
    expect(run('exclude')).toBeNull();
    expect(run('include')).not.toBeNull();
  });

  it('drops nothing over a pair of quotes', () => {
    expect(() => filter("$[?(@.amount == '41.5')]")({ value })).toThrow(/a number, with a string/);
  });

  it.each([
    ['$..a[?(@.b)]', '..a'],
    ['$[?(@.a size 2)]', 'size 2'],
    ['$[?(@.a.length() > 2)]', '() > 2'],
    ['$[?(@.a == @.b)]', '@.b'],
    ['$.a[*][?(@.b)]', '[*]'],
  ])('refuses %s by name', (condition, part) => {
    expect(problemsOf('Filter$Key', { 'filter.condition': condition, 'filter.type': 'include' })).toEqual([
      expect.stringContaining(`not supported from "${part}`),
    ]);
  });
});
