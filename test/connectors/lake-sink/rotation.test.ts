import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { closingTime } from '../../../connectors/lake-sink/rotation.ts';
import { MICRO_TIMESTAMP_SCHEMA } from '../../../core/sdk/index.ts';
import { sinkRecord } from '../../support/task-context.ts';
import { newLake, numbered, ORDERS, range, struct } from './lake.ts';

const HOUR = 3_600_000;
const SHORT_NAMES = { 'filename.offset.zero.pad.width': '0' };

afterEach(() => vi.useRealTimers());

describe('closing files', () => {
  it("cuts at flush.size under upstream's names, and not at a periodic flush", async () => {
    const lake = newLake({ 'flush.size': '3' });
    const { write, flush } = await lake.start();
    await write(numbered(0, 5));
    expect(await flush('interval', [[ORDERS, 5]])).toEqual(new Map([[ORDERS, 3]]));
    expect(lake.files()).toEqual(['topics/orders/partition=0/orders+0+0000000000+0000000002.parquet']);
    expect(await flush('stopping', [[ORDERS, 6]])).toEqual(new Map([[ORDERS, 6]]));
    expect(lake.names()[1]).toBe('orders+0+0000000003+0000000004.parquet');
  });

  it.each([
    ['Parquet', { 'parquet.codec': 'gzip' }],
    ['Json', {}],
    ['Json', { 's3.compression.type': 'gzip' }],
    ['Avro', { 'avro.codec': 'deflate' }],
  ])('cuts %s files near rotate.size.bytes, with %j', async (format, codec) => {
    const size = 50_000;
    const lake = newLake({ 'format.class': `${format}Format`, 'rotate.size.bytes': `${size}`, ...codec });
    const text = (id) => createHash('md5').update(`${id}`).digest('hex').repeat(3);
    await lake.store(
      null,
      range(0, 10_000).map((id) => ({ id, text: text(id) })),
    );
    const sizes = lake
      .data()
      .map((name) => fs.statSync(`${lake.dir}/${name}`).size)
      .slice(0, -1);
    expect(sizes.length).toBeGreaterThan(2);
    expect(sizes.filter((bytes) => Math.abs(bytes / size - 1) > 0.15)).toEqual([]);
  });

  it('finishes only the partitions that are revoked', async () => {
    const lake = newLake(SHORT_NAMES);
    const second = { ...ORDERS, partition: 1 };
    const { write, flush } = await lake.start({ partitions: [ORDERS, second] });
    await write([...numbered(0, 2), ...numbered(0, 2, second)]);
    expect(await flush('revoked', [[second, 2]])).toEqual(new Map([[second, 2]]));
    expect(lake.names()).toEqual(['orders+1+0+1.parquet']);
  });

  it.each([
    [{ 'rotate.interval.ms': '60000' }, 60_000],
    [{ 'rotate.interval.ms': '60000', 'timestamp.extractor': 'Record' }, 60_000],
    [{ 'rotate.schedule.interval.ms': `${HOUR}`, timezone: 'Asia/Kolkata' }, 20 * 60_000],
  ])('closes a file on time though no further record comes, with %j', async (config, wait) => {
    vi.useFakeTimers({
      toFake: ['Date', 'setTimeout', 'clearTimeout'],
      now: Date.parse('2024-05-01T10:10Z'),
    });
    const lake = newLake(config);
    const { write, flush, seen } = await lake.start();
    await write(numbered(0, 2));
    vi.advanceTimersByTime(wait - 1);
    expect(await flush('interval', [[ORDERS, 2]])).toEqual(new Map());
    expect(seen.flushRequests).toBe(0);
    vi.advanceTimersByTime(1);
    expect(seen.flushRequests).toBe(1);
    expect(await flush('interval', [[ORDERS, 2]])).toEqual(new Map([[ORDERS, 2]]));
    expect(lake.files()).toHaveLength(1);
  });

  it('makes no file for each record when records alternate between two hours', async () => {
    const lake = newLake({
      'rotate.interval.ms': `${HOUR}`,
      'timestamp.extractor': 'Record',
      ...SHORT_NAMES,
    });
    await lake.run([
      range(0, 50).map((id) => sinkRecord(ORDERS, id, { value: { id }, timestamp: (id % 2) * HOUR })),
    ]);
    expect(lake.names()).toEqual(['orders+0+0+0.parquet', 'orders+0+1+49.parquet']);
  });

  it('reads the time from a field, and rejects a record that has none', async () => {
    const field = { 'timestamp.extractor': 'RecordField', 'timestamp.field': 'meta.at' };
    const lake = newLake({ 'rotate.interval.ms': `${HOUR}`, ...field, ...SHORT_NAMES });
    const valueSchema = struct({ meta: struct({ at: MICRO_TIMESTAMP_SCHEMA }) });
    const contents = [
      ...[0, HOUR * 1000 - 1, HOUR * 1000].map((at) => ({ value: { meta: { at } }, valueSchema })),
      ...['1970-01-01T02:00:00', 'soon', '1970-01-01T03:59:00+01:00'].map((at) => ({
        value: { meta: { at } },
      })),
    ];
    const { rejected } = await lake.run([contents.map((c, i) => sinkRecord(ORDERS, i, c))], {
      tolerate: true,
    });
    expect(lake.names()).toEqual(['orders+0+0+1.parquet', 'orders+0+2+2.parquet', 'orders+0+3+5.parquet']);
    expect(rejected.map(({ error }) => error.message)).toEqual([expect.stringContaining('timestamp.field')]);
  });

  it.each([
    [24, '2024-03-31T00:30+01:00', '2024-04-01T00:00+02:00'],
    [24, '2024-10-27T00:30+02:00', '2024-10-28T00:00+01:00'],
    [1, '2024-03-31T01:30+01:00', '2024-03-31T03:00+02:00'],
    [1, '2024-10-27T02:30+02:00', '2024-10-27T02:00+01:00'],
    [7, '2024-06-01T22:00+02:00', '2024-06-02T00:00+02:00'],
  ])('schedules every %i hours in Berlin from %s to %s', (hours, now, next) => {
    const settings = {
      'rotate.interval.ms': -1,
      'rotate.schedule.interval.ms': hours * HOUR,
      timezone: 'Europe/Berlin',
    };
    expect(closingTime(settings)(Date.parse(now))).toBe(Date.parse(next));
  });
});

describe('tombstones', () => {
  const tombstones = range(0, 3).map((offset) => sinkRecord(ORDERS, offset, { key: 'k' }));

  it('are bad records by default', async () => {
    await expect(newLake().run([tombstones])).rejects.toThrow(/behavior.on.null.values/);
  });

  it('advance offsets for good when ignored, though no file is written', async () => {
    const lake = newLake({ 'behavior.on.null.values': 'ignore' });
    const { write, flush } = await lake.start();
    await write(tombstones);
    expect(await flush('interval', [[ORDERS, 3]])).toEqual(new Map([[ORDERS, 3]]));
    expect(lake.files()).toEqual([]);
    expect((await lake.start()).resume.get(ORDERS)).toBe(3);
  });
});
