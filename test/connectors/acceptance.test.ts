import fs from 'node:fs';
import { afterAll, beforeAll, describe, it } from 'vitest';
import fileSink from '../../connectors/file-sink/index.ts';
import fileSource from '../../connectors/file-source/index.ts';
import jdbcSource from '../../connectors/jdbc-source/index.ts';
import lakeSink from '../../connectors/lake-sink/index.ts';
import { sinkChecks, sourceChecks } from '../../core/testing/index.ts';
import { noPostgres, startPostgres } from '../servers/postgres.ts';
import { duck } from '../support/duckdb.ts';
import { tempDir } from '../support/temp-dir.ts';

const passes = (checks) => checks.forEach(({ name, run }) => it(name, run));

describe('the file source', () =>
  passes(
    sourceChecks({
      connector: fileSource,
      badValues: { 'batch.size': 'many' },
      idOf: ({ value }) => Number(value),
      setUp() {
        const file = `${tempDir()}/in.txt`;
        return { config: { file, topic: 't' }, add: (ids) => fs.appendFileSync(file, `${ids.join('\n')}\n`) };
      },
    }),
  ));

describe('the file sink', () =>
  passes(
    sinkChecks({
      connector: fileSink,
      idempotent: false,
      recordOf: (id) => ({ value: `${id}` }),
      setUp() {
        const file = `${tempDir()}/out.txt`;
        return {
          config: { file },
          read: () => fs.readFileSync(file, 'utf8').split('\n').slice(0, -1).map(Number),
        };
      },
    }),
  ));

describe('the lake sink', () =>
  passes(
    sinkChecks({
      connector: lakeSink,
      idempotent: true,
      badValues: { 'flush.size': '0' },
      recordOf: (id) => ({ value: { id } }),
      setUp() {
        const dir = tempDir();
        const config = { 'connector.class': 'ParquetSink', 'store.url': `file://${dir}`, 'flush.size': '10' };
        return {
          config,
          read: async () =>
            (await duck(`select id from '${dir}/topics/**/*.parquet'`)).map(({ id }) => Number(id)),
        };
      },
    }),
  ));

describe.skipIf(noPostgres)('on Postgres', () => {
  let postgres;
  let tables = 0;
  beforeAll(async () => void (postgres = await startPostgres(['wal_level=logical'])));
  afterAll(() => postgres.stop());

  async function newTable() {
    const table = `items_${++tables}`;
    await postgres.query(`create table ${table} (id int primary key)`);
    return { table, add: (ids) => postgres.query(`insert into ${table} select unnest($1::int[])`, [ids]) };
  }

  describe('the JDBC source', () =>
    passes(
      sourceChecks({
        connector: jdbcSource,
        badValues: { mode: 'sideways' },
        idOf: ({ value }) => value.id,
        async setUp() {
          const { table, add } = await newTable();
          const config = {
            'connection.url': postgres.jdbcUrl(),
            mode: 'incrementing',
            'incrementing.column.name': 'id',
            'table.whitelist': table,
            'poll.interval.ms': '20',
          };
          return { config, add };
        },
      }),
    ));
});
