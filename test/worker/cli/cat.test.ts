import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { ANY_JSON } from '../../../connectors/lake-sink/schema/untyped.ts';
import { DATE_SCHEMA, Decimal, decimalSchema, TIMESTAMP_SCHEMA } from '../../../core/sdk/index.ts';
import { optional, save, struct, writeFile } from '../../connectors/lake-sink/formats/files.ts';
import { headrace, writeConfigs } from '../../support/headrace.ts';

const SCHEMA = struct({
  id: { type: 'int64' },
  total: decimalSchema(2, 30),
  at: optional(TIMESTAMP_SCHEMA),
  days: optional({ type: 'array', items: DATE_SCHEMA }),
});
const ROWS = [
  { id: 2n ** 53n + 1n, total: Decimal.parse('12345678901234567890.10'), at: -1, days: [0, -2147472692] },
  { id: 2, total: Decimal.parse('0.00'), at: null, days: null },
];
const LINES = [
  '{"id":9007199254740993,"total":12345678901234567890.10,"at":"1969-12-31T23:59:59.999Z","days":["1970-01-01","infinity"]}\n',
  '{"id":2,"total":0.00,"at":null,"days":null}\n',
];
const GZIP = { 's3.compression.type': 'gzip' };

async function cat(...args) {
  const { code, stdout, stderr } = await headrace(['cat', ...args]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

describe('headrace cat', () => {
  it('prints the schema and the exact rows of Parquet', async () => {
    const [title, columns, rows] = (await cat(await writeFile('parquet', SCHEMA, ROWS))).split('\n\n');
    expect(title).toMatch(/^parquet, [\d.]+ \w+, 2 rows$/);
    expect(columns.split('\n').map((line) => line.split(/ {2,}/))).toEqual([
      ['COLUMN', 'TYPE', 'NULLABLE'],
      ['id', 'int64', 'no'],
      ['total', 'decimal(30,2)', 'no'],
      ['at', 'timestamp(millis) with zone', 'yes'],
      ['days', 'list<date>', 'yes'],
    ]);
    expect(rows).toBe(LINES.join(''));
  });

  it('escapes the control characters that JSON may leave raw', async () => {
    const file = save([Buffer.from('{"a\u0085":"\u009b2J\u007f\u00e9"}\n')], 'odd.jsonl');
    expect(await cat('--json', file)).toBe('{"a\\u0085":"\\u009b2J\\u007f\u00e9"}\n');
  });

  it('prints what the sink has written, in each format', async () => {
    const line = '{"id":9007199254740993,"note":"a,\\"b\\""}';
    const file = save([Buffer.from(`${line}\n`)], 'orders.jsonl');
    const cwd = path.dirname(file);
    const formats = {
      ParquetFormat: ['JsonConverter', line],
      AvroFormat: ['JsonConverter', line],
      JsonFormat: ['JsonConverter', line],
      CsvFormat: ['JsonConverter', line],
      StringFormat: ['StringConverter', JSON.stringify(line)],
      ByteArrayFormat: ['ByteArrayConverter', `"${btoa(line)}"`],
    };
    const sinks = Object.entries(formats).map(([format, [converter]]) => [
      format,
      {
        'connector.class': 'ParquetSink',
        topics: 'orders',
        'store.url': `file:./${format}`,
        'format.class': format,
        'value.converter': converter,
        'value.converter.schemas.enable': 'false',
      },
    ]);
    const source = {
      'connector.class': 'FileStreamSource',
      file,
      topic: 'orders',
      'value.converter': 'StringConverter',
    };
    const configs = writeConfigs(cwd, { source, ...Object.fromEntries(sinks) });
    expect(await headrace(['run', configs, '--once'], { cwd })).toMatchObject({ code: 0 });
    for (const [format, [, printed]] of Object.entries(formats)) {
      const folder = path.join(cwd, format, 'topics/orders/partition=0');
      expect(await cat(path.join(folder, fs.readdirSync(folder)[0]), '--json')).toBe(`${printed}\n`);
    }
  });

  it('knows Avro by its content, and stops at --limit', async () => {
    const file = save([fs.readFileSync(await writeFile('avro', SCHEMA, ROWS))], 'no-extension');
    expect(await cat(file, '--json', '--limit', 1)).toBe(LINES[0]);
  });

  it('prints the schema alone as JSON', async () => {
    const file = await writeFile('csv', struct({ 'order id': { type: 'int32' } }), [{ 'order id': 1 }], GZIP);
    expect(JSON.parse(await cat(file, '--schema', '--json'))).toEqual({
      format: 'csv',
      bytes: fs.statSync(file).size,
      rows: null,
      columns: [{ name: 'order id', type: 'any', nullable: true }],
    });
  });

  it('prints gzipped bytes as base64, split at --separator', async () => {
    const config = { ...GZIP, 'format.bytearray.separator': '||' };
    const file = await writeFile('bytes', ANY_JSON, [Buffer.from('PAR1'), Buffer.of(255, 10)], config);
    expect(await cat(file, '--json', '--separator', '||')).toBe('"UEFSMQ=="\n"/wo="\n');
  });

  it('prints the rows before the damage, and then fails', async () => {
    const file = save([Buffer.from('{"a":1}\n{"a"')], 'cut.json');
    const { code, stdout, stderr } = await headrace(['cat', file, '--json']);
    expect([code, stdout]).toEqual([1, '{"a":1}\n']);
    expect(stderr).toMatch(/^\S+cut\.json has no whole JSON value on line 2 .*\n$/);
  });

  it.each([
    ['a file of another kind', (file) => file, 'is neither Parquet nor Avro'],
    ['a file that is not there', (file) => `${file}.avro`, 'does not exist'],
    ['a folder', path.dirname, 'Name one file'],
    ['an unknown scheme', () => 'ftp://host/file', 'ftp:// is not supported'],
  ])('explains %s in one line', async (_what, target, message) => {
    const { code, stderr } = await headrace(['cat', target(save([Buffer.from('ORC')], 'data.orc'))]);
    expect([code, stderr.trimEnd().split('\n')]).toEqual([1, [expect.stringContaining(message)]]);
  });
});
