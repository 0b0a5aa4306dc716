import fs from 'node:fs';
import avro from 'avsc';
import { onTestFinished } from 'vitest';
import connector from '../../../connectors/iceberg-sink/index.ts';
import { python } from '../../servers/python.ts';
import { duck } from '../../support/duckdb.ts';
import { sinkRecord, startSink } from '../../support/task-context.ts';
import { tempDir } from '../../support/temp-dir.ts';

export const signal = new AbortController().signal;
export const origin = (partition = 0, topicId = 'A'.repeat(22)) => ({ topic: 'orders', topicId, partition });
export const range = (from: number, to: number) => Array.from({ length: to - from }, (_, at) => from + at);
export const withIds = (from: number, to: number) => range(from, to).map((id) => ({ id }));

export const EVOLVING = {
  'iceberg.tables': 'shop.orders',
  'iceberg.tables.auto-create-enabled': 'true',
  'iceberg.tables.evolve-schema-enabled': 'true',
};

/** A task that owns one partition. */
export async function sinkOn(config, { partition = origin(), ...options } = {}) {
  const { task, seen } = await startSink(connector, config, options);
  onTestFinished(() => task.close());
  const resume = (await task.open([partition], signal)).get(partition);
  let next = resume ?? 0;
  const sink = {
    task,
    seen,
    resume,
    partition,
    write(values, { from = next, valueSchema = null, timestamp = undefined } = {}) {
      next = from + values.length;
      return task.write(
        values.map((value, at) => sinkRecord(partition, from + at, { value, valueSchema, timestamp })),
        signal,
      );
    },
    flush: async (reason = 'revoked') =>
      (await task.flush(new Map([[partition, next]]), reason, signal)).get(partition),
    async commit(values, how?) {
      await sink.write(values, how);
      return sink.flush();
    },
    reasons: () => seen.rejected.map(({ error }) => error.message),
  };
  return sink;
}

const LOSSY_LONG = avro.types.LongType.__with({
  fromBuffer: (bytes) => Number(bytes.readBigInt64LE()),
  toBuffer: () => Buffer.alloc(8),
  fromJSON: Number,
  toJSON: Number,
  isValid: (value) => typeof value === 'number',
  compare: (a, b) => a - b,
});

const local = (location: string) => location.replace(/^file:(\/\/)?/, '');

export function avroRecords(location: string) {
  const parseHook = (schema) => avro.Type.forSchema(schema, { registry: { long: LOSSY_LONG } });
  return avro.createFileDecoder(local(location), { parseHook }).toArray();
}

export async function dataFilesOf(metadata, branch = 'main') {
  const head = metadata?.snapshots?.find(
    (each) => each['snapshot-id'] === metadata.refs[branch]?.['snapshot-id'],
  );
  const manifests = head ? await avroRecords(head['manifest-list']) : [];
  const entries = await Promise.all(manifests.map((manifest) => avroRecords(manifest.manifest_path)));
  return entries
    .flat()
    .filter(({ status }) => status !== 2)
    .map((entry) => local(entry.data_file.file_path));
}

/** Follows the metadata with avsc's own file reader, and reads the files with DuckDB. */
export async function rowsOf(metadata, select = '*', branch = 'main') {
  const files = await dataFilesOf(metadata, branch);
  if (files.length === 0) return [];
  const list = files.map((file) => `'${file}'`).join(', ');
  return duck(
    `select ${select} from read_parquet([${list}], union_by_name = true, hive_partitioning = false) order by id`,
  );
}

export const idsOf = async (metadata, branch?) =>
  (await rowsOf(metadata, 'id', branch)).map(({ id }) => Number(id));

/** A hadoop catalog in a new folder. */
export function warehouse(more = {}, dir = tempDir()) {
  const folder = (table: string) => `${dir}/${table.replaceAll('.', '/')}/metadata`;
  function version(table = 'shop.orders') {
    const names = fs.existsSync(folder(table)) ? fs.readdirSync(folder(table)) : [];
    return Math.max(0, ...names.map((name) => Number(/^v(\d+)\.metadata\.json$/.exec(name)?.[1] ?? 0)));
  }
  const file = (table = 'shop.orders') => `${folder(table)}/v${version(table)}.metadata.json`;
  const metadata = (table?) =>
    version(table) > 0 ? JSON.parse(fs.readFileSync(file(table), 'utf8')) : undefined;
  return {
    dir,
    config: { 'iceberg.catalog.type': 'hadoop', 'iceberg.catalog.warehouse': dir, ...EVOLVING, ...more },
    version,
    file,
    metadata,
    ids: (table?, branch?) => idsOf(metadata(table), branch),
    rows: (select?) => rowsOf(metadata(), select),
    columns: (table?) =>
      metadata(table)
        .schemas.at(-1)
        .fields.map(({ name, type }) => `${name} ${type.type ?? type}`),
    /** Commits a change as another writer would. */
    alter(change) {
      const next = metadata();
      change(next);
      fs.writeFileSync(`${folder('shop.orders')}/v${version() + 1}.metadata.json`, JSON.stringify(next));
    },
  };
}

/** Runs Python with pyiceberg's classes at hand, and returns what it passes to `show`. */
export async function pyiceberg(code: string, ...args: string[]) {
  const prelude = `
import json, sys
from pyiceberg.table import StaticTable
from pyiceberg.catalog import load_catalog
def show(value): print(json.dumps(value, default=lambda v: v.hex() if isinstance(v, bytes) else str(v)))
def rows(table, *filter): return sorted(table.scan(*filter).to_arrow().to_pylist(), key=lambda row: row['id'])
def files(table, filter): return len(list(table.scan(filter).plan_files()))
`;
  return JSON.parse(await python(prelude + code, ...args));
}
