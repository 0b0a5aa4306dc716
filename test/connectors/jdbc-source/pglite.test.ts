import { PGlite } from '@electric-sql/pglite';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';
import { expect, it, onTestFinished } from 'vitest';
import { freePort } from '../../servers/process.ts';
import { until } from '../../support/until.ts';
import { follow, range, session } from './harness.ts';

it('polls PGlite with two tasks while another client of its one session inserts', async () => {
  const db = await PGlite.create();
  const port = await freePort();
  const server = new PGLiteSocketServer({ db, port, host: '127.0.0.1', maxConnections: 10 });
  await server.start();
  onTestFinished(async () => {
    await server.stop();
    await db.close();
  });
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  const writer = await session(url);
  await writer.query(`create table orders (id serial primary key, total numeric(10,2) not null);
    create table lines (id serial primary key, at timestamptz default now())`);

  const config = { 'connection.url': url, mode: 'incrementing', 'key.mode': 'primary_key' };
  const [lines, orders] = await Promise.all([0, 1].map((taskId) => follow(config, { maxTasks: 2, taskId })));
  for (const id of range(1, 100)) {
    await writer.query('insert into orders (total) values ($1)', [`${id}.25`]);
    for (const sql of ['begin', 'insert into lines default values', 'commit']) await writer.query(sql);
  }
  const arrived = until('every row', () => orders.records.length + lines.records.length >= 200);
  await Promise.race([arrived, orders.done, lines.done]);
  expect(orders.values.map(({ total }) => String(total))).toEqual(range(1, 100).map((id) => `${id}.25`));
  expect(lines.records.map(({ key }) => key.id)).toEqual(range(1, 100));
  expect(orders.records[0].valueSchema.fields[1].schema.optional).toBeUndefined();
});
