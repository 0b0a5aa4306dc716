import fs from 'node:fs';
import { gunzipSync, inflateRawSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ANY_JSON } from '../../../../connectors/lake-sink/schema/untyped.ts';
import { Decimal, decimalSchema, parseJson } from '../../../../core/sdk/index.ts';
import { duck } from '../../../support/duckdb.ts';
import { SCHEMA, THREE_ROWS } from './every-type.ts';
import { openEncoder, optional, readBack, struct, writeFile } from './files.ts';

const textOf = async (...args) => fs.readFileSync(await writeFile(...args), 'utf8');

describe('JSON Lines', () => {
  it('writes a record with no schema as it came', async () => {
    const lines = [
      '{"order id":9007199254740993,"x":0.1000000000000000000001}',
      '{"x":"a\\nb","y":null}',
      '[1]',
      '"\\ud800"',
    ];
    expect(await textOf('json', ANY_JSON, lines.map(parseJson))).toBe(`${lines.join('\n')}\n`);
  });

  it("writes a struct's decimals as json.decimal.format says", async () => {
    const file = [struct({ price: decimalSchema(2) }), [{ price: Decimal.parse('1.50') }]];
    expect(await textOf('json', ...file)).toBe('{"price":"AJY="}\n');
    expect(await textOf('json', ...file, { 'json.decimal.format': 'numeric' })).toBe('{"price":1.50}\n');
  });

  it('reads a file with a byte order mark, CRLF and blank lines, and names a bad line', async () => {
    expect((await readBack('json', Buffer.from('\ufeff{"a":1}\r\n\r\nnull\r\n2'))).rows).toEqual([
      { a: 1 },
      null,
      2,
    ]);
    await expect(readBack('json', Buffer.from('1\n\n{"a":'))).rejects.toThrow(
      'has no whole JSON value on line 3',
    );
  });
});

describe('gzip', () => {
  const rows = Array.from({ length: 30_000 }, (_, n) => ({ n, text: `row ${n * n}` }));
  const schema = struct({ n: { type: 'int32' }, text: { type: 'string' } });

  it.each(['json', 'csv'])('makes one member of a large %s file', async (name) => {
    const file = await writeFile(name, schema, rows, { 's3.compression.type': 'gzip' });
    const [bytes, plain] = [fs.readFileSync(file), await textOf(name, schema, rows)];
    expect(file.endsWith(`data.${name}.gz`)).toBe(true);
    expect(gunzipSync(bytes).toString() === plain).toBe(true);
    expect(inflateRawSync(bytes.subarray(10)).length).toBe(plain.length);
    expect(JSON.stringify((await readBack(name, file)).rows) === JSON.stringify(rows)).toBe(true);
    await expect(readBack(name, bytes.subarray(0, -4))).rejects.toThrow('is not whole gzip data');
  });

  it('follows s3.compression.level', async () => {
    const sizeAt = async (level) =>
      fs.statSync(
        await writeFile('json', schema, rows, {
          's3.compression.type': 'gzip',
          's3.compression.level': level,
        }),
      ).size;
    expect(await sizeAt('0')).toBeGreaterThan(2 * (await sizeAt('1')));
  });
});

describe('raw bytes and text', () => {
  const values = [
    Buffer.of(0x1f, 0x8b, 0xff),
    Buffer.of(),
    Buffer.alloc(65_526, 1),
    Buffer.alloc(200_000, 2),
  ];

  it.each([undefined, '\r\n', ' ', '<end>'])(
    'writes each value and then the separator %j',
    async (separator) => {
      const config = {
        'format.bytearray.extension': '.raw',
        ...(separator && { 'format.bytearray.separator': separator }),
      };
      const file = await writeFile('bytes', ANY_JSON, values, config);
      expect(file.endsWith('data.raw')).toBe(true);
      const expected = Buffer.concat(values.flatMap((value) => [value, Buffer.from(separator ?? '\n')]));
      expect(fs.readFileSync(file).equals(expected)).toBe(true);
      const hex = (all) => all.map((bytes) => bytes.toString('hex'));
      expect(hex((await readBack('bytes', file, config)).rows)).toEqual(hex(values));
    },
  );

  it('takes an empty separator for none', async () => {
    const config = { 'format.bytearray.separator': '' };
    expect(await textOf('bytes', ANY_JSON, [Buffer.from('a'), Buffer.from('b')], config)).toBe('ab');
  });

  it('writes and reads lines of text', async () => {
    const file = await writeFile('string', ANY_JSON, ['größe', '', ' b\r']);
    expect(fs.readFileSync(file, 'utf8')).toBe('größe\n\n b\r\n');
    expect((await readBack('string', file)).rows).toEqual(['größe', '', ' b\r']);
  });

  it.each([
    ['bytes', 'text', /takes only bytes. Read the topic with ByteArrayConverter/],
    ['string', { a: 1 }, /takes only text. Read the topic with StringConverter/],
    ['string', '\ud800', /well-formed Unicode/],
  ])('refuses for %s the value %j', async (name, value, message) => {
    const { encoder } = await openEncoder(name, ANY_JSON);
    expect(() => encoder.append(value)).toThrow(message);
  });
});

describe('CSV', () => {
  const PAIR = struct({ a: optional('string'), b: optional('string') });
  const FORMULAS = ['=1+1', '+49', '-x', '@a', ' =1', '\tx', "'q"];

  it('writes every type with every digit', async () => {
    const [header, ...rows] = parse(await textOf('csv', SCHEMA, THREE_ROWS));
    expect(header).toEqual(Object.keys(THREE_ROWS[0]));
    expect(rows).toEqual([
      // prettier-ignore
      ['-128', '-32768', '-2147483648', '-9223372036854775808', '0.1', '-0.0', 'NaN', 'false', '', '', '-9999999.99', '-9999999999999999999999999999.9999999999', '0001-01-01', '00:00:00.000', '1969-12-31T23:59:59.999Z', '00:00:00.000001', '1969-12-31T23:59:59.999999', '[]', '{}'],
      // prettier-ignore
      ['127', '32767', '2147483647', '9007199254740993', '-Infinity', '4.9E-324', '1.7976931348623157E308', 'true', '\ufeffgröße 😀\0\n', 'AP8=', '1.50', '9999999999999999999999999999.9999999999', '9999-12-31', '23:59:59.999', '2026-01-01T00:00:00.123Z', '23:59:59.999999', '9999-12-31T23:59:59.999999', '[{"sku":"a","tags":[1,null]},null,{"sku":"b","tags":[]},{"sku":"c","tags":null}]', '{"__proto__":1,"b":null}'],
      header.map(() => ''),
    ]);
  });

  it.each([',', ';', '|', '\t'])(
    'keeps text, and NULL apart from empty, with the delimiter %j',
    async (delimiter) => {
      const sign = fc.constantFrom(...'",;|\t\r\n\\ =0é');
      const cell = fc.option(
        fc.oneof(
          fc.string({ unit: sign }),
          fc.constantFrom('007', 'NULL', '\\N', 'true', '1.50', ...FORMULAS),
        ),
      );
      const rows = fc.sample(fc.record({ a: cell, b: cell }), { seed: 5, numRuns: 300 });
      const file = await writeFile('csv', PAIR, rows, { 'csv.delimiter': delimiter });
      const options = `delim = '${delimiter}', header = true, all_varchar = true, allow_quoted_nulls = false, quote = '"', escape = '"'`;
      expect(await duck(`from read_csv('${file}', ${options})`)).toEqual(rows);
      expect((await readBack('csv', file)).rows).toEqual(rows);
    },
  );

  it('writes no header and a text for NULL on request', async () => {
    const config = { 'csv.header': 'false', 'csv.null.text': '\\N' };
    const file = await writeFile('csv', PAIR, [{ a: null, b: '\\N' }], config);
    expect(fs.readFileSync(file, 'utf8')).toBe('\\N,"\\N"\n');
    expect((await readBack('csv', file, config)).rows).toEqual([{ column1: null, column2: '\\N' }]);
  });

  it('keeps the NULL rows of a file with one column', async () => {
    const file = await writeFile('csv', optional('string'), ['a', null, '', null]);
    expect((await readBack('csv', file)).rows.map(({ value }) => value)).toEqual(['a', null, '', null]);
  });

  it('disarms formulas in cells and names on request, and leaves numbers alone', async () => {
    const schema = struct({ '=name': { type: 'string' }, n: { type: 'int32' } });
    const rows = [...FORMULAS, 'a=b'].map((text) => ({ '=name': text, n: -1 }));
    expect(parse(await textOf('csv', schema, rows, { 'csv.escape.formulas': 'true' }))).toEqual([
      ["'=name", 'n'],
      ...FORMULAS.map((text) => [`'${text}`, '-1']),
      ['a=b', '-1'],
    ]);
  });

  it('reads a file as people save it', async () => {
    const { rows } = await readBack('csv', Buffer.from('\ufeffid;note\r\n\r\n007;"a\r\nb"\r\n1.50;x'));
    expect(rows).toEqual([
      { id: '007', note: 'a\r\nb' },
      { id: Decimal.parse('1.50'), note: 'x' },
    ]);
  });

  it.each([
    ['a,b\n1,2\n3\n', 'has 1 cells on line 3, but 2'],
    ['a,b\n1,"2\n3,4\n', 'has a quote on line 2 that is never closed'],
    ['a,b\n"1"x,2\n', 'stray quote or carriage return in cell 1 of line 2'],
    ['a,b;c\n', 'its delimiter must be given'],
    ['a\0,\0b\0', 'is not UTF-8 text at line 1'],
    ['a,a\n1,2\n', 'two columns of one name'],
    ['a\n\xe9\n', 'is not UTF-8 text at line 2'],
  ])('refuses to guess at %j', async (text, message) => {
    await expect(readBack('csv', Buffer.from(text, 'latin1'))).rejects.toThrow(message);
  });
});
