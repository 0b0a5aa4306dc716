// Each database behind one interface. What a test reads comes through the database's own driver.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import Sqlite from 'libsql';
import pg from 'pg';
import { onTestFinished } from 'vitest';
import connectors from '../../../connectors/jdbc-sink/index.ts';
import { noMariadb, noMysql, startMysql } from '../../servers/mysql.ts';
import { noPostgres, startPostgres } from '../../servers/postgres.ts';
import { sinkRecord, startSink } from '../../support/task-context.ts';

export const [confluent, debezium] = connectors;
export const signal = new AbortController().signal;

const asText = (rows) =>
  rows.map((row) =>
    row.map((cell) =>
      cell === null ? null : Buffer.isBuffer(cell) ? `\\x${cell.toString('hex')}` : String(cell),
    ),
  );

export async function postgres() {
  const server = await startPostgres(['timezone=UTC']);
  const connect = async () => {
    const client = new pg.Client({ connectionString: server.url(), types: { getTypeParser: () => String } });
    await client.on('error', () => {}).connect();
    return client;
  };
  return {
    server,
    connect,
    url: server.jdbcUrl(),
    quote: (name) => pg.escapeIdentifier(name),
    async sql(text) {
      const client = await connect();
      const result = await client.query({ text, rowMode: 'array' }).finally(() => client.end());
      return result.rows;
    },
    stop: () => server.stop(),
  };
}

export async function mysql(flavour: 'mysql' | 'mariadb' = 'mysql') {
  // The laxest mode, in which the server clips and wraps whatever it is allowed to.
  const server = await startMysql(flavour, [
    '--sql-mode=',
    '--max-allowed-packet=2M',
    '--default-time-zone=+05:00',
  ]);
  await server.query('create database shop');
  return {
    server,
    url: `jdbc:mysql://127.0.0.1:${server.port}/shop?user=root`,
    quote: (name) => `\`${name.replaceAll('`', '``')}\``,
    async sql(text) {
      const options = {
        database: 'shop',
        rowsAsArray: true,
        multipleStatements: false,
        bigNumberStrings: true,
      };
      const connection = await server.connect(options);
      const [rows] = await connection.query(text).finally(() => connection.destroy());
      return Array.isArray(rows) ? asText(rows) : [];
    },
    stop: () => server.stop(),
  };
}

export async function sqlite() {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'headrace-test-'));
  const file = path.join(dir, 'shop.db');
  const database = new Sqlite(file, { timeout: 10_000 });
  return {
    file,
    url: `jdbc:sqlite:${file}?busy_timeout=30000`,
    quote: (name) => pg.escapeIdentifier(name),
    async sql(text) {
      if (/^select/.test(text)) return asText(database.prepare(text).safeIntegers().raw().all());
      database.exec(text);
      return [];
    },
    stop: () => fs.rmSync(dir, { recursive: true, force: true }),
  };
}

export const DATABASES = [
  { name: 'postgres', start: postgres, absent: noPostgres },
  { name: 'mysql', start: () => mysql('mysql'), absent: noMysql },
  { name: 'mariadb', start: () => mysql('mariadb'), absent: noMariadb },
  { name: 'sqlite', start: sqlite, absent: false },
];

let tables = 0;
export const freshName = () => `t${++tables}`;

export const struct = (fields, traits = {}) => ({
  type: 'struct',
  ...traits,
  fields: Object.entries(fields).map(([name, schema]) => ({
    name,
    schema: typeof schema === 'string' ? { type: schema, optional: true } : { optional: true, ...schema },
  })),
});

/** A task that owns one partition. `put` writes records and flushes them. */
export async function sink(db, topic, config = {}, options = {}) {
  const { connector = confluent, topicId = 'A'.repeat(22), from = 0, ...rest } = options;
  const { task, seen } = await startSink(connector, { 'connection.url': db.url, ...config }, rest);
  onTestFinished(() => task.close());
  const origin = { topic, topicId, partition: 0 };
  const own = (await task.open([origin], signal))?.get(origin);
  let offset = own ?? from;
  const write = (contents) =>
    task.write(
      contents.map((content) => sinkRecord(origin, offset++, content)),
      signal,
    );
  const flush = (reason = 'stopping') => task.flush(new Map([[origin, offset]]), reason, signal);
  const put = async (contents) => (await write(contents), flush());
  return {
    ...{ task, seen, origin, own, write, flush, put },
    rows: (values, valueSchema = null) => put(values.map((value) => ({ value, valueSchema }))),
    warnings: () => seen.logs.filter(({ level }) => level === 'warn').map(({ message }) => message),
    rejected: () => seen.rejected.map(({ record, error }) => [record.stored.offset, error.message]),
  };
}
