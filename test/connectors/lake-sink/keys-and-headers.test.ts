import { describe, expect, it } from 'vitest';
import { s3Sink } from '../../../connectors/lake-sink/index.ts';
import { duck } from '../../support/duckdb.ts';
import { sinkRecord } from '../../support/task-context.ts';
import { newLake, ORDERS } from './lake.ts';

const STEM = 'topics/orders/partition=0/orders+0+0000000000';
const withAll = (format, more = {}) =>
  newLake(
    {
      'flush.size': '100',
      'store.kafka.keys': 'true',
      'store.kafka.headers': 'true',
      ...Object.fromEntries(['', 'keys.', 'headers.'].map((part) => [`${part}format.class`, format])),
      ...more,
    },
    s3Sink,
  );
const records = (...contents) => [contents.map((content, offset) => sinkRecord(ORDERS, offset, content))];
const header = (key, value) => ({ key, schema: null, value });

describe('keys and headers', () => {
  it("go to files beside the values', as upstream names and wraps them", async () => {
    const lake = withAll('JsonFormat');
    const headers = [header('n', 7), header('n', null), header('trace', { a: ['b'] })];
    await lake.run(
      records({ key: 'a', value: { x: 1 }, headers }, { key: { id: 2 }, value: { x: 'two', y: 2 } }),
    );
    expect(lake.data().map((name) => [name, lake.text(name)])).toEqual([
      [
        `${STEM}.headers.json`,
        '{"headers":[{"key":"n","value":"7"},{"key":"n","value":null},{"key":"trace","value":"{\\"a\\":[\\"b\\"]}"}]}\n{"headers":[]}\n',
      ],
      [`${STEM}.json`, '{"x":1}\n{"x":"two","y":2}\n'],
      [`${STEM}.keys.json`, '"a"\n{"id":2}\n'],
    ]);
  });

  it('are Avro unless a format is named', async () => {
    const lake = withAll('JsonFormat', { 'keys.format.class': '', 'headers.format.class': '' });
    await lake.run(records({ key: 'a', value: 1, headers: [header('n', 'v')] }));
    expect(lake.data()).toEqual(['.headers.avro', '.json', '.keys.avro'].map((end) => STEM + end));
  });

  it('stay row for row with the values when one part of a record is refused', async () => {
    const lake = withAll('ParquetFormat');
    const row = (key, id, text = `${id}`) => ({
      key,
      keySchema: { type: 'int8' },
      value: { id },
      headers: [header('h', text)],
    });
    const { rejected } = await lake.run(
      records(row(0, 0), row(300, 1), row(null, 2), row(3, 3, '\ud800'), row(4, 4)),
      {
        tolerate: true,
      },
    );
    expect(rejected.map(({ record }) => record.stored.offset)).toEqual([1, 2, 3]);
    const files = ['', '.keys', '.headers'].map((part) => `'${lake.dir}/${STEM}${part}.snappy.parquet'`);
    expect(
      await duck(`select id::int id, key, headers[1].value h from ${files.join(' positional join ')}`),
    ).toEqual([
      { id: 0, key: 0, h: '0' },
      { id: 4, key: 4, h: '4' },
    ]);
  });

  it('are all that is written of a tombstone, in a folder of its own', async () => {
    const lake = withAll('JsonFormat', {
      'behavior.on.null.values': 'write',
      'store.kafka.headers': 'false',
      'partitioner.class': 'DailyPartitioner',
      'timestamp.extractor': 'RecordField',
    });
    await lake.run(records({ key: 'a', value: { timestamp: 0 } }, { key: 'a' }));
    expect(lake.data()).toEqual([
      'topics/orders/tombstone/orders+0+0000000001.keys.json',
      'topics/orders/year=1970/month=01/day=01/orders+0+0000000000.json',
      'topics/orders/year=1970/month=01/day=01/orders+0+0000000000.keys.json',
    ]);
    expect(lake.text(lake.data()[0])).toBe('"a"\n');
    expect((await lake.start()).resume.get(ORDERS)).toBe(2);
  });
});
