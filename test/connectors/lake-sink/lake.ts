import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { onTestFinished } from 'vitest';
import { parquetSink } from '../../../connectors/lake-sink/index.ts';
import { duck } from '../../support/duckdb.ts';
import { sinkRecord, startSink } from '../../support/task-context.ts';
import { tempDir } from '../../support/temp-dir.ts';

export const signal = new AbortController().signal;
export const ORDERS = { topic: 'orders', topicId: 'AAAAAAAAAAAAAAAAAAAAAA', partition: 0 };

export const struct = (fields, traits = {}) => ({
  type: 'struct',
  fields: Object.entries(fields).map(([name, schema]) => ({
    name,
    schema: typeof schema === 'string' ? { type: schema } : schema,
  })),
  ...traits,
});
export const optional = (schema) => ({
  ...(typeof schema === 'string' ? { type: schema } : schema),
  optional: true,
});
export const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);

const NUMBERED = struct({ id: 'int32' });

/** Records whose `id` is their offset. */
export const numbered = (from, to, origin = ORDERS) =>
  range(from, to).map((id) => sinkRecord(origin, id, { value: { id }, valueSchema: NUMBERED }));

/** A fresh folder, with ways to write to it as a worker would and to read it as a user would. */
export function newLake(config = {}, connector = parquetSink) {
  const dir = tempDir();
  const all = () =>
    fs.readdirSync(dir, { recursive: true }).filter((name) => fs.statSync(path.join(dir, name)).isFile());
  const lake = {
    dir,
    config: { 'connector.class': connector.classes[0], 'store.url': pathToFileURL(dir).href, ...config },
    table: `read_parquet('${dir}/**/*.parquet', union_by_name = true, hive_partitioning = false)`,
    files: () =>
      all()
        .filter((name) => name.endsWith('.parquet'))
        .sort(),
    /** Every data file, of any format. */
    data: () =>
      all()
        .filter((name) => !name.includes('_headrace+'))
        .sort(),
    folders: () => lake.files().map((name) => path.dirname(name).replace('topics/orders/', '')),
    text: (name) => fs.readFileSync(path.join(dir, name), 'utf8'),
    names: () => lake.files().map((name) => path.basename(name)),
    staged: () => all().filter((name) => name.endsWith('.tmp')),
    manifests: () =>
      all()
        .filter((name) => name.endsWith('.json'))
        .sort(),
    select: (columns = '*', rest = '') => duck(`select ${columns} from ${lake.table} ${rest}`),
    ids: async () => (await lake.select('id::int as id', 'order by 1')).map(({ id }) => id),
    async types() {
      const columns = await duck(`describe select * from ${lake.table}`);
      return Object.fromEntries(columns.map((column) => [column.column_name, column.column_type]));
    },

    async start({ partitions = [ORDERS], ...options } = {}) {
      const { task, seen } = await startSink(connector, lake.config, options);
      onTestFinished(() => task.close());
      const resume = await task.open(partitions, signal);
      const write = (records) => task.write(records, signal);
      const flush = (reason, delivered = []) => task.flush(new Map(delivered), reason, signal);
      return { task, seen, resume, write, flush };
    },

    /** One run from start to clean stop. */
    async run(batches, options = {}) {
      const { write, flush, seen } = await lake.start(options);
      for (const batch of batches) await write(batch);
      await flush('stopping');
      return seen;
    },

    store: (valueSchema, values, options = {}) =>
      lake.run([values.map((value, offset) => sinkRecord(ORDERS, offset, { value, valueSchema }))], options),
  };
  return lake;
}
