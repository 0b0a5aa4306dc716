// Each database behind one face, for the suite that runs against all of them.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import Database from 'libsql';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { startMysql } from '../../servers/mysql.ts';
import { session, usePostgres } from './harness.ts';

function withTables(database) {
  let tables = 0;
  return Object.assign(database, {
    /** A new table of `id` and `at`. In `sql`, which then runs, `@` stands for its name. */
    async table(mode, sql = '', columns = `id ${database.id}, at ${database.at}`) {
      const name = `t${++tables}`;
      await database.exec(`create table ${name} (${columns}); ${sql.replaceAll('@', name)}`);
      const config = {
        'connection.url': database.url(),
        'table.whitelist': name,
        'timestamp.column.name': 'at',
        mode,
      };
      return { name, config };
    },
  });
}

export function postgresDatabase() {
  const server = usePostgres();
  return withTables({
    server,
    prefix: 'public.',
    id: 'bigserial primary key',
    at: "timestamp not null default (now() at time zone 'UTC')",
    wall: 'timestamp not null',
    quote: (name) => `"${name.replaceAll('"', '""')}"`,
    url: (port = server.port) => `jdbc:postgresql://127.0.0.1:${port}/postgres?user=postgres`,
    oneSecond: 'socketTimeout=1',
    exec: (sql) => server.query(sql),
    session: () => session(server.url()),
    inserting: (table, rows) => `insert into ${table} select from generate_series(1, ${rows})`,
  });
}

export function mysqlDatabase(flavour) {
  const server = {};
  beforeAll(async () => {
    Object.assign(server, await startMysql(flavour, ['--default-time-zone=+00:00']));
    await server.query('create database shop');
  }, 300_000);
  afterAll(() => server.stop());
  return withTables({
    server,
    prefix: 'shop.',
    id: 'bigint auto_increment primary key',
    at: 'datetime(6) not null default now(6)',
    wall: 'datetime(6) not null',
    quote: (name) => `\`${name.replaceAll('`', '``')}\``,
    url: (port = server.port) => `jdbc:${flavour}://127.0.0.1:${port}/shop?user=root`,
    oneSecond: 'socketTimeout=1000',
    exec: (sql) => server.query(`use shop; ${sql}`),
    async session() {
      const connection = await server.connect({ database: 'shop' });
      onTestFinished(() => connection.destroy());
      return connection;
    },
    inserting: (table, rows) => `insert into ${table} values ${Array(rows).fill('()').join()}`,
  });
}

export function sqliteDatabase() {
  let [dir, writer] = [];
  beforeAll(() => {
    dir = fs.mkdtempSync(path.join(os.tmpdir(), 'headrace-sqlite-'));
    writer = new Database(`${dir}/my shop.db`, { timeout: 30_000 });
    writer.exec('pragma synchronous = off');
  });
  afterAll(() => fs.rmSync(dir, { recursive: true }));
  return withTables({
    prefix: '',
    id: 'integer primary key',
    at: 'datetime not null default current_timestamp',
    wall: 'datetime not null',
    quote: (name) => `"${name.replaceAll('"', '""')}"`,
    url: () => `jdbc:sqlite:${dir}/my shop.db`,
    exec: async (sql) => void writer.exec(sql),
  });
}
