import fc from 'fast-check';
import { expect, it } from 'vitest';
import {
  DATE_SCHEMA,
  Decimal,
  decimalSchema,
  parseValueText,
  TIME_SCHEMA,
  TIMESTAMP_SCHEMA,
  toText,
} from '../../../core/data/index.js';

const of = (type) => ({ type });

it.each([
  ['null', null, null],
  ['true', of('boolean'), true],
  ['-128', of('int8'), -128],
  ['128', of('int16'), 128],
  ['32768', of('int32'), 32768],
  ['9007199254740993', of('int64'), 9007199254740993n],
  ['9223372036854775808', decimalSchema(0), new Decimal(9223372036854775808n, 0)],
  ['1.1', of('float32'), Math.fround(1.1)],
  ['3.141592653589793', of('float64'), Math.PI],
  ['1.10', decimalSchema(2), new Decimal(110n, 2)],
  ['1970-01-03', DATE_SCHEMA, 2],
  ['00:00:01.500Z', TIME_SCHEMA, 1500],
  ['1970-01-01T00:00:01.500Z', TIMESTAMP_SCHEMA, 1500],
  ['[1, 300]', { type: 'array', items: of('int16') }, [1, 300]],
  ['[16777217,1.1]', null, [16777217, 1.1]],
  ['["1970-01-03",1]', null, ['1970-01-03', 1]],
  ['[]', null, []],
  ['{"a\\"": 1}', { type: 'map', keys: of('string'), values: of('int8') }, new Map([['a"', 1]])],
])('reads %s', (text, schema, value) => {
  expect(parseValueText(text)).toEqual({ schema, value });
});

it.each([
  '',
  'a',
  '007',
  '+44',
  '1e3',
  '10:30',
  '1,2',
  '2023-02-30',
  '[1',
  '[1]x',
  '{"a":1,"a":2}',
  '["\\n"]',
  '['.repeat(9999),
])('leaves a string where a type would lose text (%#)', (text) => {
  expect(parseValueText(text)).toEqual({ schema: of('string'), value: text });
});

it('prints any number as it was written', () => {
  fc.assert(
    fc.property(fc.stringMatching(/^-?[0-9]{1,22}(\.[0-9]{1,22})?(E-?[0-9]{1,2})?$/), (text) => {
      const { schema, value } = parseValueText(text);
      expect(toText(schema, value)).toBe(text);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
