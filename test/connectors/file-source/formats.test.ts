import fs from 'node:fs';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import connector from '../../../connectors/file-source/index.ts';
import { Decimal, parseConfig } from '../../../core/sdk/index.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';
import { driven, schemaJson } from './source.ts';

function fileOf(content, config) {
  const file = `${tempDir()}/in`;
  fs.writeFileSync(file, content);
  return { file, ...driven(connector, { file, topic: 't', ...config }) };
}

async function read(content, config) {
  const source = fileOf(content, config);
  await source.once();
  return source.values();
}

/** Kills the task after every batch, until a run has none. */
async function inSteps(source) {
  for (let before = -1; before < source.positions.length;) {
    before = source.positions.length;
    await source.once({ afterBatch: ({ positions }) => positions[0].offset.position > 0 });
  }
  return source.values();
}

describe('multi-line records', () => {
  const config = { 'multiline.start.pattern': '^\\d{4} ' };
  const trace = '2026 ERROR boom\njava.lang.Error\n\tat a.B(B.java:1)\n\nCaused by: x';

  it('keeps a stack trace whole, across reads and restarts', async () => {
    const records = ['before any start', trace, `2026 big${'\n\tat a.B'.repeat(200_000)}`, '2026 last'];
    const source = fileOf(records.join('\n').replaceAll('\n', '\r\n'), { ...config, 'batch.size': '1' });
    expect(await inSteps(source)).toEqual(records);
  });

  it('holds a record back until the next starts, or the file falls quiet', async () => {
    const patient = fileOf('2026 first\n2026 ERROR\n', { ...config, 'multiline.timeout.ms': '600000' });
    await patient.follow();
    await patient.arrived(1);
    fs.appendFileSync(patient.file, '\tat a.B\n2026 next\n');
    await patient.arrived(2);
    const prompt = fileOf(`${trace}\n`, { ...config, 'multiline.timeout.ms': '10' });
    await prompt.follow();
    await prompt.arrived(1);
    expect([patient.values(), prompt.values()]).toEqual([['2026 first', '2026 ERROR\n\tat a.B'], [trace]]);
  });

  it('splits a record at the bound, and loses no line', async () => {
    const values = await read('2026 a\nbbbb\ncccc\ndddd\n', { ...config, 'max.line.bytes': '12' });
    expect(values).toEqual(['2026 a\nbbbb', 'cccc\ndddd']);
  });
});

it.each([
  ['windows-1252', Buffer.of(0x80, 0xe9, 10), '€é'],
  ['Shift_JIS', Buffer.of(0x93, 0xfa, 0x96, 0x7b, 10), '日本'],
  ['UTF-16BE', Buffer.from('hi\n', 'utf16le').swap16(), 'hi'],
  ['windows-1252', Buffer.from('\uFEFFé\n'), 'é'],
])('decodes %s', async (charset, bytes, text) => {
  expect(await read(bytes, { 'file.charset': charset })).toEqual([text]);
});

describe('JSON Lines', () => {
  it('keeps every digit, and makes a dead letter of a malformed line', async () => {
    const source = fileOf('{"n":9007199254740993}\n\n{"n":\n[0.12345678901234567890]', { format: 'json' });
    const { rejected, inputs } = await source.once({ tolerate: true });
    expect(source.values()).toEqual([{ n: 9007199254740993n }, [Decimal.parse('0.12345678901234567890')]]);
    expect([rejected[0].message, String(inputs)]).toEqual([
      expect.stringContaining(`Line 3 of ${source.file}: it is not valid JSON. Each line`),
      '{"n":',
    ]);
  });

  it('types values and makes a key by the schemas', async () => {
    const source = fileOf('{"id":"7","total":1.5,"at":"2026-01-02T03:04:05.006+01:00"}\n', {
      format: 'json',
      'key.schema': schemaJson({ id: 'INT64' }),
      'value.schema': schemaJson({ id: 'INT64', total: 'Decimal', at: 'Timestamp', note: 'STRING?' }),
    });
    await source.once();
    expect(source.records).toMatchObject([
      {
        key: { id: 7 },
        value: { id: 7, total: new Decimal(150n, 2), at: Date.UTC(2026, 0, 2, 2, 4, 5, 6), note: null },
      },
    ]);
  });
});

describe('CSV', () => {
  const plain = { format: 'csv' };
  const typed = { ...plain, 'value.schema': schemaJson({ id: 'INT64', name: 'STRING', total: 'Decimal?' }) };
  const clean = 'id,name,total\n1,Zoë,12.50\n2,"two\nlines ""q""",7\n';

  it('gives what csv-parse gives, though killed after every row', async () => {
    const cell = fc.string({ unit: fc.constantFrom(...'ab ,;"\n\\é😀'), maxLength: 6 });
    const quote = (text) => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
    const check = async (rows) => {
      const text = `a,b,c\n${rows.map((row) => `x,${row.map(quote).join()}\n`).join('')}`;
      const source = fileOf(text, { ...plain, 'batch.size': '1' });
      expect(await inSteps(source)).toEqual(parse(text, { columns: true }));
    };
    await fc.assert(fc.asyncProperty(fc.array(fc.tuple(cell, cell), { maxLength: 5 }), check), {
      seed: 6,
      numRuns: 60,
    });
  });

  it.each(
    Object.entries({
      semicolons: clean.replaceAll(',', ';'),
      tabs: clean.replaceAll(',', '\t'),
      'a sep= line': `sep=:\n${clean.replaceAll(',', ':')}`,
      'a BOM and CRLF': `\uFEFF${clean.replaceAll('\n', '\r\n')}`,
      'UTF-16': Buffer.from(`\uFEFF${clean}`, 'utf16le'),
      'empty rows': `\n\n${clean.replace('total\n', 'total\n\n  \n')}\n\n`,
      'rows of separators': `,,\n${clean.replace('total\n', 'total\n,,\n')},,\n,\n`,
      'a title': `Orders of May\n${clean}`,
      'a padded title': `Orders,,\nMay 2026,,\n,,\n${clean}`,
      'trailing empty columns': clean.replace(/(total|50|7)\n/g, '$1,,\n'),
      'spaces in the header': clean.replace('id,name,', ' id , name,'),
      'a space after each separator': clean.replaceAll(',', ', '),
      'no last newline': clean.trimEnd(),
    }),
  )('reads a file with %s as a clean one', async (_name, content) => {
    expect(await read(content, typed)).toEqual([
      { id: 1, name: 'Zoë', total: new Decimal(1250n, 2) },
      { id: 2, name: 'two\nlines "q"', total: new Decimal(700n, 2) },
    ]);
    expect(await read(content, plain)).toEqual(parse(clean, { columns: true }));
  });

  it.each([
    ['a;b,c\n1;2,3\n', plain, /both "," and ";".*csv\.separator\.char/],
    ['tags\na;b\nc;d\n', plain, /title or the header.*csv\.skip\.lines/],
    ['Who,,,Sum\nid,first,last,total\n1,a,b,2\n', plain, /two rows.*csv\.skip\.lines/],
    ['a,a\n1,2\n', plain, /"a" twice/],
    ['1,x,2\n', typed, /names a field of value\.schema.*csv\.first\.row\.as\.header/],
    ['id,total\n1,2\n', typed, /no column "name"/],
    ['id;name;total\n1;x;1.250\n', typed, /Line 2 .*"total" is 1\.250.*parser\.decimal\.mark/],
    [Buffer.from('caf\xe9,b\n1,2\n', 'latin1'), plain, /Line 1 .*file\.charset/],
  ])('names the cause for %j', async (content, config, message) => {
    await expect(read(content, config)).rejects.toThrow(message);
  });

  it.each(['3,c,"3"\n', '3,c,3\n'])('loses only the line with a stray quote, before %j', async (last) => {
    const source = fileOf(`id,name,total\n1,"a,1\n2,b,2\n${last}4,5" disk,4\n5,short\n`, typed);
    const { rejected, inputs } = await source.once({ tolerate: true });
    expect(source.values().map(({ name }) => name)).toEqual(['b', 'c', '5" disk']);
    expect(inputs.map(String)).toEqual(['1,"a,1', '5,short']);
    expect(rejected.map(({ message }) => message.split(':')[0])).toEqual(
      [2, 6].map((n) => `Line ${n} of ${source.file}`),
    );
  });

  it('reads the whole rows of a short file that ends in half a row', async () => {
    const source = fileOf('a,b\n1,2\n3,', { ...plain, 'multiline.timeout.ms': '0' });
    await source.follow();
    await source.arrived(1);
    expect(source.values()).toEqual([{ a: '1', b: '2' }]);
  });

  it('says in its status that an open quote holds it up', async () => {
    const source = fileOf('a,b\n1,"open\n', { ...plain, 'multiline.timeout.ms': '0' });
    const { seen } = await source.follow();
    await until('the status', () => seen.waiting.at(-1)?.includes(`line 2 of ${source.file}`));
    fs.appendFileSync(source.file, 'closed"\n');
    await source.arrived(1);
    expect(source.values()).toEqual([{ a: '1', b: 'open\nclosed' }]);
  });

  const cell = async (type, text, config = {}) =>
    (await read(`v\n"${text}"\n`, { ...plain, 'value.schema': schemaJson({ v: type }), ...config }))[0].v;
  const DAY = Date.UTC(2026, 1, 13) / 86_400_000;
  const formats = (pattern) => ({ 'parser.timestamp.date.formats': pattern });
  const berlin = { 'parser.timestamp.timezone': 'Europe/Berlin' };

  it.each([
    ['INT64', '-9223372036854775808', -(2n ** 63n)],
    ['INT32', ' 1,234,567 ', 1234567],
    ['INT32', '1.234', 1234, { 'parser.decimal.mark': 'comma' }],
    ['INT32?', '', null],
    ...['(7)', '7-', '\u22127', '－７'].map((text) => ['INT8', text, -7]),
    ['FLOAT64', '1,5', 1.5],
    ['BOOLEAN', 'TRUE', true],
    ...['1234,5', '1.234,50', '1,234.5', '1\u202f234,5', "1'234.50"].map((text) => [
      'Decimal',
      text,
      new Decimal(123450n, 2),
    ]),
    ...[
      '2026-02-13',
      '2026/2/13',
      '13.02.2026',
      '13/02/2026',
      '2/13/2026',
      '13-Feb-2026',
      'February 13, 2026',
      '20260213',
      '2026-02-13 00:00:00',
    ].map((text) => ['Date', text, DAY]),
    ['Date', '01/02/2026', DAY - 12, formats('dd/MM/yyyy')],
    ['Date', '2026-02-13', DAY, berlin],
    ['Time', '1:02:03 PM', 46_923_000],
    ['Timestamp', '2026-02-13 01:02:03.456', Date.UTC(2026, 1, 13, 1, 2, 3, 456), formats('yyyy-MM-dd')],
    ['Timestamp', '2026-07-01 12:00', Date.UTC(2026, 6, 1, 10), berlin],
    ['Timestamp', '2026-07-01T12:00:00Z', Date.UTC(2026, 6, 1, 12), berlin],
    ['Timestamp', '1969-12-31T23:59:59.999', -1],
  ])('reads the %s %j', async (type, text, value, config) => {
    expect(await cell(type, text, config)).toEqual(value);
  });

  it.each([
    ['INT64', '9223372036854775808', /too large for INT64/],
    ['INT64', '1.23457E+15', /exponent/],
    ['INT32', '1,234', /parser\.decimal\.mark/],
    ['INT32', '', /not optional/],
    ['Decimal', '1.005', /2 decimal places/],
    ['BOOLEAN', 'maybe', /neither/],
    ['Date', '01/02/2026', /day or the month.*parser\.timestamp\.date\.formats/],
    ['Date', '2026-02-30', /no such day/],
    ['Date', '2026-02-13 10:00', /time of day/],
    ['Timestamp', '2026-02-13 01:02:03.4567', /finer/],
  ])('refuses the %s %j', async (type, text, message) => {
    await expect(cell(type, text)).rejects.toThrow(message);
  });

  it('keeps the order of fields whose names are numbers', async () => {
    const schema = '{"type":"STRUCT","fieldSchemas":{"name":{"type":"STRING"},"2026":{"type":"INT8"}}}';
    const config = { ...plain, 'value.schema': schema, 'csv.first.row.as.header': 'false' };
    expect(await read('x;1\n', config)).toEqual([{ name: 'x', 2026: 1 }]);
  });
});

it.each([
  ['file.charset', { 'file.charset': 'UTF-7' }],
  ['value.schema', { 'value.schema': schemaJson({ a: 'STRING' }) }],
  ['value.schema', { format: 'csv', 'value.schema': schemaJson({ a: 'TEXT' }) }],
  ['key.schema', { format: 'csv', 'key.schema': schemaJson({ a: 'STRING' }) }],
  ['multiline.start.pattern', { 'multiline.start.pattern': '(' }],
])('refuses a bad %s', (key, config) => {
  expect(parseConfig(connector.config, { file: 'f', topic: 't', ...config }).errors).toMatchObject([{ key }]);
});
