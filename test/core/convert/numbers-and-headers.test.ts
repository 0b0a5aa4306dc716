import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DATE_SCHEMA, TIME_SCHEMA } from '../../../core/data/index.ts';
import { converter, struct } from './converters.ts';

describe('the number converters', () => {
  it.each([
    ['Short', 'int16', -2, 'fffe'],
    ['Integer', 'int32', 258, '00000102'],
    ['Long', 'int64', 9007199254740993n, '0020000000000001'],
    ['Long', 'int64', -1, 'ffffffffffffffff'],
    ['Float', 'float32', -0, '80000000'],
    ['Double', 'float64', 1.5, '3ff8000000000000'],
    ['Boolean', 'boolean', true, '01'],
  ])('%sConverter has the bytes of Java', (name, type, value, hex) => {
    const { write, read } = converter(`${name}Converter`);
    expect(write({ type }, value).toString('hex')).toBe(hex);
    expect(read(Buffer.from(hex, 'hex'))).toEqual({ schema: { type, optional: true }, value });
    expect(write(null, null)).toBeNull();
    expect(read(null).value).toBeNull();
  });

  it.each([
    ['Short', 32768, /outside the range of int16/],
    ['Integer', 1.5, /has a fraction/],
    ['Float', 0.1, /would round/],
    ['Double', 9007199254740993n, /would round/],
    ['Long', { id: 1 }, /is an object.*ExtractField/],
    ['Boolean', 1, /takes only a boolean/],
  ])('%sConverter alters nothing to make it fit', (name, value, message) => {
    expect(() => converter(`${name}Converter`).write(null, value)).toThrow(message);
  });
});

describe('SimpleHeaderConverter', () => {
  const { write, read } = converter('SimpleHeaderConverter', {}, 'header');

  it.each([
    ['12', { type: 'int8' }, 12],
    ['true', { type: 'boolean' }, true],
    ['1970-01-03', DATE_SCHEMA, 2],
    ['00:00:01.500Z', TIME_SCHEMA, 1500],
    ['["a","b\\""]', { type: 'array', items: { type: 'string' } }, ['a', 'b"']],
    ...['007', 'null', '[1, 2]', ''].map((text) => [text, { type: 'string' }, text]),
  ])('reads %j', (text, schema, value) => expect(read(text)).toEqual({ schema, value }));

  it('writes a struct as a map, and bytes in base64', () => {
    const schema = struct(['n', { type: 'float64' }], ['b', { type: 'bytes', optional: true }]);
    expect(String(write(schema, { n: 1, b: Buffer.of(1) }))).toBe('{"n":1.0,"b":"AQ=="}');
    expect(() => write(null, '\ud800')).toThrow(/half of a UTF-16/);
  });

  it('writes again, byte for byte, whatever it has read', () => {
    const pieces = fc.constantFrom(...'[]{},:" \\.-E019', 'null', 'true', '2020-02-03', 'é', '\uFEFF');
    const headers = fc.oneof(fc.uint8Array(), fc.string({ unit: pieces }), fc.json());
    fc.assert(
      fc.property(headers, (header) => {
        const { schema, value } = read(header);
        expect(write(schema, value)).toEqual(Buffer.from(header));
      }),
      { seed: 3, numRuns: 3000 },
    );
  });
});
