import { expect, it } from 'vitest';
import {
  boolean,
  choice,
  defineConfig,
  duration,
  integer,
  list,
  parseConfig,
  string,
  wholeMatch,
} from '../../../core/sdk/index.ts';

const spec = defineConfig(
  {
    url: string({ help: 'Where to connect.' }),
    mode: choice(['bulk', 'incrementing'], { default: 'bulk', help: '' }),
    column: string({ optional: true, help: '' }),
    tables: list({ was: ['whitelist'], help: '' }),
    rows: integer({ default: 10, min: 1, help: '' }),
    wait: duration({ default: 5, help: '' }),
    strict: boolean({ default: true, help: '' }),
  },
  {
    inert: { 'hadoop.*': 'There is no Hadoop client.', 'hive.database': 'There is no Hive.' },
    refused: { 'hive.*': { why: 'There is no Hive.', unless: ['false'] } },
    rules: [
      function* (settings) {
        if (settings.mode === 'incrementing' && !settings.column)
          yield { key: 'column', message: 'is needed' };
      },
    ],
  },
);
const keysOf = (problems) => problems.map(({ key }) => key);

it('reads older spellings, any letter case, stray spaces and empty values', () => {
  const raw = { url: ' u ', mode: 'BULK', whitelist: 'a, b,', strict: 'False', rows: '' };
  expect(parseConfig(spec, raw).settings).toEqual({
    url: 'u',
    mode: 'bulk',
    column: undefined,
    tables: ['a', 'b'],
    rows: 10,
    wait: 5,
    strict: false,
  });
});

it('lists every problem by key, those across keys included', () => {
  const raw = { mode: 'incrementing', rows: '0', wait: '1s', strict: 'yes', tables: 'a', whitelist: 'b' };
  const { errors, settings } = parseConfig(spec, raw);
  expect(keysOf(errors)).toEqual(['url', 'tables', 'rows', 'wait', 'strict', 'column']);
  expect(settings).toBeUndefined();
});

it('draws no conclusion from a key that is itself invalid', () => {
  expect(parseConfig(spec, { url: 'u', mode: 'incremental' }).errors).toEqual([
    { key: 'mode', message: expect.stringContaining('Did you mean "incrementing"?') },
  ]);
});

it('tells inert, refused and unknown keys apart', () => {
  const raw = {
    url: 'u',
    'hadoop.home': '/h',
    'hive.database': 'd',
    'hive.a': 'FALSE',
    'hive.b': 'true',
    urk: 'x',
  };
  const { errors, warnings, unknown } = parseConfig(spec, raw);
  expect([keysOf(errors), keysOf(warnings), unknown]).toEqual([
    ['hive.b'],
    ['hadoop.home', 'hive.database'],
    ['urk'],
  ]);
});

it('matches a pattern against the whole text, and refuses Java syntax that would match something else', () => {
  expect(['a', 'ab', 'b', 'B'].filter((text) => wholeMatch('a|b').test(text))).toEqual(['a', 'b']);
  expect(wholeMatch('(?i)b').test('B')).toBe(true);
  expect(() => wholeMatch('\\X')).toThrow(/Java syntax/);
  expect(() => wholeMatch('a)(b')).toThrow(/not a valid/);
});
