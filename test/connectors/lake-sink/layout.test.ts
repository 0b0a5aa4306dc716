import fs from 'node:fs';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { hdfs3Sink, hdfsSink, s3Sink } from '../../../connectors/lake-sink/index.ts';
import { timePrinter } from '../../../connectors/lake-sink/layout/time-format.ts';
import { DATE_SCHEMA, parseZone } from '../../../core/sdk/index.ts';
import { duck } from '../../support/duckdb.ts';
import { sinkRecord } from '../../support/task-context.ts';
import { newLake, numbered, optional, ORDERS, range, struct } from './lake.ts';

const HOUR = 3_600_000;
const byField = (names, more = {}) =>
  newLake({ 'partitioner.class': 'FieldPartitioner', 'partition.field.name': names, ...more });
const stamped = (...times) =>
  times.map((time, id) => sinkRecord(ORDERS, id, { value: { id }, timestamp: Date.parse(time) }));

afterEach(() => vi.useRealTimers());

describe('file names', () => {
  const PARQUET = { 'format.class': 'io.confluent.connect.s3.format.parquet.ParquetFormat' };
  it.each([
    [s3Sink, PARQUET, 'topics/orders/partition=0/orders+0+0000000005.snappy.parquet'],
    [
      s3Sink,
      { 'format.class': 'AvroFormat', 'topics.dir': '' },
      'orders/partition=0/orders+0+0000000005.avro',
    ],
    [
      s3Sink,
      { 'format.class': 'JsonFormat', 's3.compression.type': 'gzip', 'file.delim': '-' },
      'topics/orders/partition=0/orders-0-0000000005.json.gz',
    ],
    [hdfsSink, {}, 'topics/orders/partition=0/orders+0+0000000005+0000000006.avro'],
    [hdfs3Sink, PARQUET, 'topics/orders/partition=0/orders+0+0000000005+0000000006.parquet'],
    [
      hdfsSink,
      { 'topics.dir': 'by/${2}/${1}', 'topic.capture.groups.regex': '(ord)(.*)' },
      'by/ers/ord/orders/partition=0/orders+0+0000000005+0000000006.avro',
    ],
  ])("are upstream's (%#)", async (sink, config, name) => {
    const lake = newLake({ 'flush.size': '10', ...config }, sink);
    await lake.run([numbered(5, 7)]);
    expect(lake.data()).toEqual([name]);
  });

  it("keep a topic's groups inside the store", async () => {
    const origin = { ...ORDERS, topic: 'a..b' };
    const lake = newLake({ 'topics.dir': '${1}/.${2}', 'topic.capture.groups.regex': 'a(..)b()' });
    await lake.run([numbered(0, 1, origin)], { partitions: [origin] });
    expect(lake.folders()).toEqual(['%2E%2E/.%/a..b/partition=0']);
    await expect(lake.start()).rejects.toThrow(/"orders" does not match topic.capture.groups.regex/);
  });
});

describe('the field partitioner', () => {
  it('makes a folder for each field, nested or not', async () => {
    const lake = byField('shop.id,paid,day,note');
    const schema = struct({
      shop: struct({ id: 'int64' }),
      paid: 'boolean',
      day: DATE_SCHEMA,
      note: optional('string'),
    });
    await lake.store(schema, [
      { shop: { id: 9007199254740993n }, paid: true, day: 19_000, note: 'größe 1' },
      { shop: { id: 7 }, paid: false, day: 0, note: null },
    ]);
    expect(lake.folders()).toEqual([
      'shop.id=7/paid=false/day=1970-01-01/note=null',
      'shop.id=9007199254740993/paid=true/day=2022-01-08/note=größe 1',
    ]);
  });

  const HOSTILE = [
    '../../../../x',
    '..',
    '.',
    '/etc',
    'a\\..\\b',
    '_hidden',
    'a=b:c?*',
    '100%2F',
    'two\nlines',
    '',
  ];

  it('keeps any value inside one folder, from which DuckDB reads it back', async () => {
    const lake = byField('shop');
    await lake.store(
      null,
      HOSTILE.map((shop, id) => ({ id, shop })),
    );
    expect(lake.folders().filter((folder) => /^shop=[^/]*$/.test(folder))).toHaveLength(HOSTILE.length);
    const rows = await duck(
      `select shop from read_parquet('${lake.dir}/topics/orders/*/*.parquet', hive_partitioning = true, hive_types_autocast = false) order by id`,
    );
    expect(rows.map(({ shop }) => shop)).toEqual(HOSTILE);
  });

  it('does so too where folders have no label, and hides none from readers', async () => {
    const lake = byField('shop', { 'partition.field.format.path': 'false' });
    await lake.store(
      null,
      [...HOSTILE, 'nul\0'].map((shop) => ({ shop })),
    );
    expect(new Set(lake.folders().filter((folder) => /^[^/_.][^/]*$/.test(folder))).size).toBe(
      HOSTILE.length + 1,
    );
    expect(fs.readdirSync(lake.dir)).toEqual(['topics']);
  });

  it('escapes half of a surrogate pair, which no URL of a store can hold', async () => {
    const lake = byField('shop', { 'format.class': 'JsonFormat' });
    await lake.store(null, [{ shop: 'cut \ud83d' }, { shop: 'whole \ud83d\ude00' }]);
    expect(lake.data().map((name) => name.split('/')[2])).toEqual(['shop=cut %EF%BF%BD', 'shop=whole 😀']);
  });

  it('refuses only the records whose field cannot name a folder, and warns of an absent one', async () => {
    const lake = byField('shop');
    const contents = [
      { value: { shop: 'x'.repeat(300) } },
      { value: { shop: [1] } },
      { value: { shops: 1 }, valueSchema: struct({ shops: 'int32' }) },
      { value: { id: 1 } },
    ];
    const records = contents.map((content, offset) => sinkRecord(ORDERS, offset, content));
    const { rejected, logs } = await lake.run([records], { tolerate: true });
    expect(rejected.map(({ error }) => error.message)).toEqual(
      [/over 255 bytes/, /must be text/, /Did you mean "shops"/].map((text) => expect.stringMatching(text)),
    );
    expect(lake.folders()).toEqual(['shop=null']);
    expect(logs.map(({ message }) => message)).toContainEqual(
      expect.stringContaining('have no field "shop"'),
    );
  });
});

describe('the time partitioners', () => {
  const byTime = (name, more) =>
    newLake({ 'partitioner.class': name, 'timestamp.extractor': 'Record', ...more });

  it("begin a day at the zone's midnight, and count the calendar's years", async () => {
    const lake = byTime('DailyPartitioner', { timezone: 'Asia/Kolkata' });
    await lake.run([stamped('2024-12-30T18:29:59.999Z', '2024-12-30T18:30Z', '1969-12-30T18:29Z')]);
    expect(lake.folders()).toEqual([
      'year=1969/month=12/day=30',
      'year=2024/month=12/day=30',
      'year=2024/month=12/day=31',
    ]);
  });

  it('give an hour that the clocks repeat one folder, and one that they skip none', async () => {
    const lake = byTime('HourlyPartitioner', { timezone: 'Europe/Berlin' });
    await lake.run([
      stamped('2024-03-31T00:30Z', '2024-03-31T01:30Z', '2024-10-27T00:30Z', '2024-10-27T01:30Z'),
    ]);
    expect(lake.folders().map((folder) => folder.slice(10))).toEqual([
      'month=03/day=31/hour=01',
      'month=03/day=31/hour=03',
      'month=10/day=27/hour=02',
    ]);
  });

  it('put fields above the time, which may come from a field too', async () => {
    const lake = byTime('com.canelmas.kafka.connect.FieldAndTimeBasedPartitioner', {
      'partition.field.name': 'shop',
      'partition.duration.ms': '900000',
      'path.format': "'dt'=YYYY-MM-dd/HHmm/",
      'timestamp.extractor': 'RecordField',
      'timestamp.field': 'at',
      timezone: '+01:00',
    });
    const times = ['2024-05-01 10:29:59+02', '2024-02-30', 1.7e15];
    const { rejected } = await lake.store(
      null,
      times.map((at) => ({ shop: 1, at })),
      { tolerate: true },
    );
    expect(lake.folders()).toEqual(['shop=1/dt=2024-05-01/0915']);
    expect(rejected.map(({ error }) => error.message)).toEqual(
      [/holds no time/, /must be epoch milliseconds/].map((text) => expect.stringMatching(text)),
    );
  });

  it('follow the clock by default, and a replay in a later hour doubles nothing', async () => {
    vi.useFakeTimers({ toFake: ['Date'], now: 0 });
    const lake = newLake({ 'partitioner.class': 'HourlyPartitioner', 'flush.size': '2' });
    await (await lake.start()).write(numbered(0, 3));
    vi.setSystemTime(HOUR);
    await lake.run([numbered(0, 4)]);
    expect(lake.folders().map((folder) => folder.slice(-7))).toEqual(['hour=00', 'hour=01']);
    expect(await lake.ids()).toEqual(range(0, 4));
  });

  it('make a file for each hour, not for each record, when two hours alternate', async () => {
    const lake = byTime('HourlyPartitioner', { 'rotate.interval.ms': `${2 * HOUR}` });
    await lake.run([stamped(...range(0, 100).map((id) => `2024-05-01T1${id % 2}:00Z`))]);
    expect(lake.files()).toHaveLength(2);
    expect(await lake.ids()).toEqual(range(0, 100));
  });

  it.each([
    ["xxxx-'W'ww-e", 'en', '2025-W01-1'],
    ["YY/M/D/'o''clock'=h a Z", 'en', "24/12/365/o'clock=1 PM -0330"],
    ['MMMM/EEE', 'en-US', 'December/Mon'],
    ['MMMM/EEEE', 'de', 'Dezember/Montag'],
  ])('print %s in %s as Joda-Time does', (pattern, locale, text) => {
    expect(timePrinter(pattern, parseZone('America/St_Johns'), locale)(Date.parse('2024-12-30T17:00Z'))).toBe(
      text,
    );
  });
});

it.each([
  ['PREFIX', 'schema_name=shop.Order/partition=0'],
  ['SUFFIX', 'partition=0/schema_name=shop.Order'],
])("adds the schema's name as a %s", async (affix, folder) => {
  const lake = newLake({ 's3.schema.partition.affix.type': affix });
  await lake.store(struct({ id: 'int32' }, { name: 'shop.Order' }), [{ id: 1 }]);
  expect(lake.folders()).toEqual([folder]);
});
