import { describe, expect, it } from 'vitest';
import {
  BadRecordError,
  DATE_SCHEMA,
  Decimal,
  decimalSchema,
  parseConfig,
  TIME_SCHEMA,
  TIMESTAMP_SCHEMA,
} from '../../../core/sdk/index.ts';
import { converter, definitionOf, struct } from './converters.ts';

describe('StringConverter', () => {
  const inCharset = (name, role?) => converter('StringConverter', { 'converter.encoding': name }, role);
  const int = { type: 'int32', optional: true };

  it.each([
    [struct(['b', int], ['gone', int], ['2020', int]), { 2020: 2, gone: null, b: 1 }, 'Struct{b=1,2020=2}'],
    [{ type: 'array', items: { type: 'float64' } }, [1, 1e21], '[1.0, 1.0E21]'],
    [null, { a: [1, 1.5, null], b: { c: true } }, '{a=[1, 1.5, null], b={c=true}}'],
    [decimalSchema(10), new Decimal(12n, 10), '1.2E-9'],
    [{ type: 'bytes' }, Buffer.of(0, 255), 'AP8='],
    [TIMESTAMP_SCHEMA, 1_700_000_000_123, '2023-11-14T22:13:20.123Z'],
    [TIMESTAMP_SCHEMA, 9_000_000_000_000_000, '9000000000000000'],
    [DATE_SCHEMA, -1, '1969-12-31'],
    [TIME_SCHEMA, 3_600_001, '01:00:00.001'],
  ])('prints %j', (schema, value, text) => {
    expect(String(converter('StringConverter').write(schema, value))).toBe(text);
  });

  it.each([
    ['UTF-8', '\uFEFFé\uFFFD', 'efbbbfc3a9efbfbd'],
    ['ISO-8859-1', 'é\x80', 'e980'],
    ['Cp1252', '€', '80'],
    ['UTF-16', 'é', 'feff00e9'],
    ['UTF-16LE', '😀', '3dd800de'],
    ['Shift_JIS', 'あ', '82a0'],
  ])('writes and reads %s', (name, value, hex) => {
    expect(inCharset(name).write(null, value).toString('hex')).toBe(hex);
    expect(inCharset(name).read(Buffer.from(hex, 'hex'))).toEqual({
      schema: { type: 'string', optional: true },
      value,
    });
  });

  it.each([
    ['UTF-8', '\ud800', 'e9'],
    ['US-ASCII', 'é', 'e9'],
    ['Cp1252', 'あ', '9d'],
    ['UTF-16BE', '\udc00', 'd800'],
  ])('never puts a replacement character for what %s cannot hold', (name, text, hex) => {
    expect(() => inCharset(name).write(null, text)).toThrow(BadRecordError);
    expect(() => inCharset(name, 'key').read(Buffer.from(hex, 'hex'))).toThrow(
      /key\.converter\.converter\.encoding/,
    );
  });

  it('keeps null apart from the empty string', () => {
    const { read, write } = converter('StringConverter');
    expect([read(write(null, null)).value, read(write(null, '')).value]).toEqual([null, '']);
  });

  it.each(['klingon', 'base64'])('refuses the character set %s', (name) => {
    const { errors } = parseConfig(definitionOf('StringConverter').config, { 'converter.encoding': name });
    expect(errors).toEqual([{ key: 'converter.encoding', message: expect.stringContaining(name) }]);
  });
});

describe('ByteArrayConverter', () => {
  const { read, write } = converter('ByteArrayConverter');

  it('passes bytes and nulls through', () => {
    const value = Buffer.of(0, 255);
    expect(read(write(null, value))).toEqual({ schema: { type: 'bytes', optional: true }, value });
    expect(read(write(null, null)).value).toBeNull();
  });

  it('names the setting for anything else', () => {
    expect(() => write({ type: 'string' }, 'a')).toThrow(/is a string.*value\.converter/);
  });
});
