import fs from 'node:fs';
import avro from 'avsc';
import { describe, expect, it } from 'vitest';
import { duck } from '../../support/duckdb.ts';
import { sinkRecord } from '../../support/task-context.ts';
import { newLake, optional, ORDERS, range, struct } from './lake.ts';

const withoutNulls = (row) => Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null));

/** Each reads one file's rows without the product's help. */
const READERS = {
  Json: async (file) =>
    fs
      .readFileSync(file, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  Avro: (file) => avro.createFileDecoder(file).toArray(),
  Csv: async (file) =>
    (await duck(`select to_json(t)::text as row from read_csv('${file}', hive_partitioning = false) t`)).map(
      ({ row }) => JSON.parse(row),
    ),
};

describe.each(Object.keys(READERS))('%s files', (format) => {
  async function stored(batches, config = {}) {
    const lake = newLake({ 'format.class': `${format}Format`, ...config });
    await lake.run(batches);
    const files = await Promise.all(lake.data().map((name) => READERS[format](`${lake.dir}/${name}`)));
    return files.map((rows) => rows.map(withoutNulls));
  }

  it('lose no value of plain JSON whose fields appear, vanish and change type', async () => {
    const values = [
      { id: 0, x: 1 },
      { id: 1, y: true },
      { id: 2, x: { a: 2 } },
    ];
    const files = await stored(values.map((value, offset) => [sinkRecord(ORDERS, offset, { value })]));
    const changed = format === 'Json' ? values[2] : { id: 2, x_json: '{"a":2}' };
    expect(files.flat()).toEqual([values[0], values[1], changed]);
    expect(files).toHaveLength(format === 'Json' ? 1 : 3);
  });

  it('take two compatible schemas that alternate into one file', async () => {
    const schemas = [
      struct(
        { id: 'int64', note: optional('string'), size: { type: 'int32', defaultValue: 5 } },
        { version: 2 },
      ),
      struct({ id: 'int32' }, { version: 1 }),
    ];
    const records = range(0, 4).map((id) =>
      sinkRecord(ORDERS, id, {
        valueSchema: schemas[id % 2],
        value: id % 2 ? { id } : { id, note: 'n', size: 1 },
      }),
    );
    expect(await stored([records], { 'schema.compatibility': 'BACKWARD' })).toEqual([
      records.map(({ value }) => ({ size: 5, ...value })),
    ]);
  });
});
