import fs from 'node:fs';
import { afterAll, beforeAll, describe, it } from 'vitest';
import fileSink from '../../connectors/file-sink/index.ts';
import fileSource from '../../connectors/file-source/index.ts';
import jdbcSource from '../../connectors/jdbc-source/index.ts';
import { parquetSink as lakeSink } from '../../connectors/lake-sink/index.ts';
import mysqlConnectors from '../../connectors/mysql-cdc/index.ts';
import postgresCapture from '../../connectors/postgres-cdc/index.ts';
import { sinkChecks, sourceChecks } from '../../core/testing/index.ts';
import { noMariadb, startMysql } from '../servers/mysql.ts';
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

  describe('change capture', () =>
    passes(
      sourceChecks({
        connector: postgresCapture,
        badValues: { 'snapshot.mode': 'sometimes', 'table.include.list': '(' },
        idOf: ({ value }) => value?.after?.id,
        async setUp() {
          const { table, add } = await newTable();
          const login = {
            'database.hostname': '127.0.0.1',
            'database.port': `${postgres.port}`,
            'database.user': 'postgres',
            'database.dbname': 'postgres',
          };
          return {
            add,
            config: {
              ...login,
              'topic.prefix': 'p',
              'table.include.list': `public.${table}`,
              'slot.name': table,
              'publication.name': table,
            },
          };
        },
      }),
    ));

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

describe.skipIf(noMariadb)('change capture on MariaDB', () => {
  let server;
  let databases = 0;
  beforeAll(async () => void (server = await startMysql('mariadb')));
  afterAll(() => server.stop());

  passes(
    sourceChecks({
      connector: [mysqlConnectors].flat().at(-1),
      badValues: { 'database.server.id': 'one' },
      idOf: ({ value }) => value?.after?.id,
      async setUp() {
        const name = `shop_${++databases}`;
        await server.query(`create database ${name}; create table ${name}.items (id int primary key)`);
        const login = {
          'database.hostname': '127.0.0.1',
          'database.port': `${server.port}`,
          'database.user': 'root',
        };
        return {
          config: {
            ...login,
            'topic.prefix': 'p',
            'database.include.list': name,
            'database.server.id': `${100 + databases}`,
          },
          add: (ids) => server.query(`insert into ${name}.items values (${ids.join('), (')})`),
        };
      },
    }),
  );
});
