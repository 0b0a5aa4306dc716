import fc from 'fast-check';
import { expect, it } from 'vitest';
import { readPasted } from '../../../worker/console/form/pasted.ts';
import { indented } from '../../../worker/console/json-text.ts';

it('lays JSON out as JSON.stringify does', () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 5 }), (value) => {
      expect(indented(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
    }),
    { seed: 1 },
  );
});

it('keeps every digit of a number', () => {
  expect(indented('[9223372036854775807,1.10]')).toBe('[\n  9223372036854775807,\n  1.10\n]');
  const pasted = '\uFEFF{"name":"a",\r\n"config":{"n":9223372036854775807,"on":true,"text":"x: 1"}}';
  expect(Object.fromEntries(readPasted(pasted))).toEqual({
    name: 'a',
    n: '9223372036854775807',
    on: 'true',
    text: 'x: 1',
  });
});

it('says what is wrong with a pasted config', () => {
  expect(() => readPasted('{"topics":["a"]}')).toThrow('"topics" must be text');
  expect(() => readPasted('topics=a')).toThrow('That is not JSON');
});
