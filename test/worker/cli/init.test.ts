import fs from 'node:fs';
import path from 'node:path';
import Sqlite from 'libsql';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { connectionKeys, Vault } from '../../../connectors/starter/vault.ts';
import { noMariadb, startMysql } from '../../servers/mysql.ts';
import { noPostgres, startPostgres } from '../../servers/postgres.ts';
import { duck } from '../../support/duckdb.ts';
import { headrace } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { startWorker } from '../../support/worker.ts';
import { served } from '../rest/serving.ts';

const PASSWORD = 'p@ss/w%rd';

/** Runs `init`, and returns a function that runs what it wrote, as its output says to. */
async function init(cwd, args, env = {}) {
  const { code, stdout, stderr } = await headrace(['init', ...args], { cwd });
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  const command = /^ {2}headrace (run .*)$/m.exec(stdout)[1].split(' ');
  const run = async () => {
    const result = await headrace([...command, '--once'], { cwd, env: { ...process.env, ...env } });
    expect(result.code, result.stderr).toBe(0);
  };
  return { stdout, run };
}

const rowsIn = (file, sql) => new Sqlite(file).prepare(sql).raw().all();

it.each([
  [
    'postgres://me:p%40ss@host/db?sslmode=require',
    'postgres://me@host/db?sslmode=require',
    { 'connection.password': 'p@ss' },
  ],
  [
    'jdbc:mysql://host:3306/db?user=me&PASSWORD=a%26b',
    'jdbc:mysql://host:3306/db?user=me',
    { 'connection.password': 'a&b' },
  ],
  [
    'jdbc:postgresql://host:5432/db?sslpassword=k',
    'jdbc:postgresql://host:5432/db',
    { 'connection.sslpassword': 'k' },
  ],
])('takes the secrets out of %s', (url, bare, secrets) => {
  const vault = new Vault('shop');
  const keys = connectionKeys(url, 'database', vault);
  expect(Object.keys(secrets).map((key) => keys[key])).toEqual([
    expect.stringMatching(/^\$\{env:SHOP_DATABASE_\w+\}$/),
  ]);
  expect(vault.filled(keys)).toEqual({ 'connection.url': bare, ...secrets });
});

it('polls each SQLite table in the best way that it allows, into a lake, and overwrites no file', async () => {
  const cwd = tempDir();
  new Sqlite(path.join(cwd, 'Shop.db')).exec(`
    create table orders (id integer primary key autoincrement, item text);
    create table "price, list: größe" (code text primary key, cents integer);
    create table stock (code text primary key, updated_at timestamp not null);
    create table log (line text);
    insert into orders (item) values ('tea'), ('jam'); insert into "price, list: größe" values ('tea', 250);
    insert into stock values ('tea', '2020-01-01 00:00:00')`);
  const { stdout, run } = await init(cwd, ['sqlite:Shop.db', 'lake']);
  for (const line of [
    /^orders +Polled by id/m,
    /^stock +Polled by updated_at/m,
    /^price.* Read whole/m,
    /^log +LEFT OUT.*primary key/m,
  ])
    expect(stdout).toMatch(line);
  await run();
  expect(
    await duck(
      `select item, code, cents::int cents from read_parquet('${cwd}/lake/**/*.parquet', union_by_name = true) order by all`,
    ),
  ).toEqual([
    { item: 'jam', code: null, cents: null },
    { item: 'tea', code: null, cents: null },
    { item: null, code: 'tea', cents: 250 },
    { item: null, code: 'tea', cents: null },
  ]);
  expect(await headrace(['init', 'sqlite:Shop.db', 'lake'], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--out'),
  });
});

describe.skipIf(noPostgres)('from PostgreSQL', () => {
  let postgres;
  beforeAll(async () => {
    postgres = await startPostgres(['wal_level=logical']);
    await postgres.query(`create role reader login password '${PASSWORD}'; create schema old;
      create table orders (id serial primary key, total numeric(8,2)); create table old.orders (id int primary key);
      insert into orders (total) values (1.50), (2.25); insert into old.orders values (7); grant select on orders to reader`);
  });
  afterAll(() => postgres?.stop());
  const url = (user) =>
    `postgres://${user}:${encodeURIComponent(PASSWORD)}@127.0.0.1:${postgres.port}/postgres`;

  it('captures changes into another database, with the password only in the environment', async () => {
    const cwd = tempDir();
    const { stdout, run } = await init(cwd, [url('postgres'), 'sqlite:copy.db', '--name', 'shop'], {
      SHOP_DATABASE_PASSWORD: PASSWORD,
    });
    const written = fs
      .readdirSync(`${cwd}/pipeline/connectors`)
      .map((name) => fs.readFileSync(`${cwd}/pipeline/connectors/${name}`));
    expect(stdout + written.join()).not.toMatch(/w%(25)?rd/);
    expect(stdout).toContain('export SHOP_DATABASE_PASSWORD=');
    expect(
      await postgres.query(
        'select slot_name from pg_replication_slots union select pubname from pg_publication',
      ),
    ).toEqual([]);
    await run();
    await postgres.query('delete from orders where id = 1; insert into orders (total) values (3)');
    await run();
    expect(
      rowsIn(`${cwd}/copy.db`, 'select id from public_orders union all select id from old_orders'),
    ).toEqual([[2], [3], [7]]);
  });

  it('falls back to polling for a login that may not replicate, and says what would mend that', async () => {
    const { worker, log } = await startWorker();
    const { call } = await served(worker, log);
    const request = {
      database: url('reader'),
      destination: 'https://elastic:hunter2@127.0.0.1:1/',
      name: 'shop',
    };
    const { body } = await call('POST', '/init', request);
    expect(body.notes, body.message).toEqual([expect.stringMatching(/polled.*REPLICATION/s)]);
    expect(body.tables).toMatchObject([
      { name: 'public.orders', included: true },
      { name: 'old.orders', included: false },
    ]);
    expect(body.connectors[1].config).toMatchObject({
      'connection.url': 'https://127.0.0.1:1',
      'connection.password': '${env:SHOP_DESTINATION_PASSWORD}',
    });
    expect(JSON.stringify(body)).not.toContain('hunter2');

    for (const [change, message] of [
      [{ tables: ['oders'] }, /no table "oders".*orders/],
      [{ destination: 'gs://key:hunter2@lake' }, /^The destination gs:\/\/ is not supported(?!.*hunter2)/],
      [{ database: 'oracle://host' }, /Oracle is not a supported/],
      [{ name: 'a b' }, /The name must/],
    ])
      expect(await call('POST', '/init', { ...request, ...change })).toMatchObject({
        status: 400,
        body: { message: expect.stringMatching(message) },
      });
  });
});

it.skipIf(noMariadb)("captures a MariaDB database's changes", async () => {
  const [cwd, mariadb] = [tempDir(), await startMysql('mariadb')];
  onTestFinished(() => mariadb.stop());
  await mariadb.query(
    `create database shop; create table shop.orders (id int primary key, item text); insert into shop.orders values (1, 'tea')`,
  );
  const { stdout, run } = await init(cwd, [`mysql://root@127.0.0.1:${mariadb.port}/shop`, 'sqlite:copy.db']);
  expect(stdout).toMatch(/^shop\.orders +Copied, and then each change/m);
  await run();
  expect(rowsIn(`${cwd}/copy.db`, 'select id, item from orders')).toEqual([[1, 'tea']]);
});
