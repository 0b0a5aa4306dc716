import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { UnreadableFile } from '../../../../connectors/lake-sink/format.ts';
import { formatProblems } from '../../../../connectors/lake-sink/formats/config.ts';
import { BadRecordError } from '../../../../core/sdk/index.ts';
import { SCHEMA, THREE_ROWS } from './every-type.ts';
import { openEncoder, optional, readBack, save, settingsOf, struct, writeFile } from './files.ts';

const ODD = ['order id', 'größe', '1st', 'order_id', 'a,b', '__proto__', ''];
const TABLES = [
  ['Parquet', 'parquet', {}, ODD],
  [
    'parquetjs-lite',
    'parquet',
    { 'parquet.writer': 'parquetjs-lite' },
    ODD.with(4, 'a_b').with(5, '__proto___'),
  ],
  ['Avro', 'avro', {}, ['order_id_', 'gr_C3_B6_C3_9Fe', 'x1st', 'order_id', 'a_2Cb', '__proto__', 'x']],
  ['JSON Lines', 'json', {}, ODD],
  ['CSV', 'csv', {}, ODD],
];

describe.each(TABLES)('%s', (_title, name, config, columns) => {
  it('writes odd column names, or maps them by its rule', async () => {
    const schema = struct(ODD.map((field) => [field, { type: 'int32' }]));
    const file = await writeFile(
      name,
      schema,
      [Object.fromEntries(ODD.map((field, at) => [field, at]))],
      config,
    );
    expect((await readBack(name, file)).rows.map(Object.entries)).toEqual([
      columns.map((column, at) => [column, at]),
    ]);
  });

  it('gives an absent field its default, and keeps NULL', async () => {
    const schema = struct({ id: { type: 'int32' }, n: { type: 'int32', defaultValue: 7 } });
    const { rows } = await readBack(
      name,
      await writeFile(name, schema, [{ id: 1 }, { id: 2, n: null }], config),
    );
    expect(rows).toEqual([
      { id: 1, n: 7 },
      { id: 2, n: null },
    ]);
  });

  it('keeps no trace of a bad record, or of a check', async () => {
    const { encoder } = await openEncoder(
      name,
      struct({ id: { type: 'int32' }, text: optional('string') }),
      config,
    );
    encoder.append({ id: 1, text: 'a' });
    expect(() => encoder.append({ id: 2, text: '\ud800' })).toThrow(BadRecordError);
    expect(() => encoder.check({ id: 3, text: '\ud800' })).toThrow(BadRecordError);
    encoder.check({ id: 4, text: 'b' });
    encoder.append({ id: 5, text: null });
    const { rows } = await readBack(name, save(encoder.finish(), 'data'));
    expect(rows).toEqual([
      { id: 1, text: 'a' },
      { id: 5, text: null },
    ]);
  });

  it('takes little memory for a file of one row', async () => {
    const { encoder, memory } = await openEncoder(name, struct({ id: { type: 'int32' } }), config);
    encoder.append({ id: 1 });
    expect(memory.bytes).toBeGreaterThan(0);
    expect(memory.bytes).toBeLessThan(1024);
  });
});

it.each([
  ['parquet', {}],
  ['avro', { 'avro.codec': 'snappy' }],
])('fails only with an explained error on a damaged %s file', async (name, config) => {
  const whole = fs.readFileSync(await writeFile(name, SCHEMA, THREE_ROWS, config));
  let noticed = 0;
  for (let at = 0; at < whole.length; at += 23) {
    const changed = Buffer.from(whole);
    changed[at] ^= 0x55;
    for (const bytes of [changed, whole.subarray(0, at)]) {
      await readBack(name, bytes).catch((error) => {
        expect(error).toBeInstanceOf(UnreadableFile);
        noticed++;
      });
    }
  }
  expect(noticed).toBeGreaterThan(whole.length / 23);
});

describe('settings', () => {
  it.each([
    ['io.confluent.connect.s3.format.bytearray.ByteArrayFormat', 'bytes'],
    ['io.confluent.connect.hdfs3.json.JsonFormat', 'json'],
    ['io.confluent.connect.hdfs.string.StringFormat', 'string'],
    ['csvformat', 'csv'],
  ])('takes %s for %s', (given, name) => {
    expect(settingsOf({ 'keys.format.class': given })['keys.format.class']).toBe(name);
  });

  it.each([
    ['keys.format.class', 'io.confluent.connect.hdfs.orc.OrcFormat', 'OrcFormat is not supported'],
    ['keys.format.class', 'com.example.JsonFormat', 'com.example.JsonFormat is not supported'],
    ['parquet.codec', 'lzo', '"lzo" is not one of'],
    ['format.bytearray.extension', '/../x', 'letters, digits'],
    ['csv.delimiter', '"', 'is not a delimiter'],
    ['csv.null.text', '0', 'could be taken for a value'],
  ])('refuses %s=%s', (key, value, message) => {
    expect(() => settingsOf({ [key]: value })).toThrow(message);
  });

  it.each([
    [{ 'avro.codec': 'bzip2' }, 'avro', 'avro.codec'],
    [{ 's3.compression.type': 'gzip' }, 'parquet', 's3.compression.type'],
    [{ 'parquet.writer': 'parquetjs-lite', 'parquet.codec': 'zstd' }, 'parquet', 'parquet.codec'],
  ])('refuses %j only where %s is written', (config, name, key) => {
    expect([...formatProblems(settingsOf(config), ['json', name])]).toMatchObject([{ key }]);
    expect([...formatProblems(settingsOf(config), ['json'])]).toEqual([]);
  });
});
