import { beforeAll, describe, expect, it } from 'vitest';
import connector from '../../../connectors/jdbc-source/index.ts';
import { FatalError, settingsFrom } from '../../../core/sdk/index.ts';
import { noPostgres } from '../../servers/postgres.ts';
import { readOnce, usePostgres } from './harness.ts';

describe.skipIf(noPostgres)('JDBC source: tables and keys', () => {
  const server = usePostgres();
  beforeAll(() =>
    server.query(`create schema sales; create schema archive;
      create table sales.orders (id serial primary key, at timestamp not null default '2024-01-01');
      create table archive.orders (id int generated always as identity primary key);
      create table lines (line int, "order" int, note text, primary key ("order", line));
      create table notes (code int, body text);
      create view recent as select * from sales.orders;
      insert into sales.orders values (1), (2); insert into archive.orders default values;
      insert into lines values (2, 1, 'x'); insert into notes values (9, 'y')`),
  );
  const full = (config) => ({ 'connection.url': server.jdbcUrl(), mode: 'bulk', ...config });
  const read = (config, options) => readOnce(full(config), options);
  const topicsOf = ({ records }) => [...new Set(records.map(({ topic }) => topic))];

  it.each([
    [{ 'table.whitelist': 'notes, sales.orders', 'topic.prefix': 'pg-' }, ['pg-notes', 'pg-orders']],
    [{ 'table.blacklist': 'orders,"public"."notes"' }, ['lines']],
    [{ 'table.include.list': 'public\\..*', 'table.exclude.list': '.*notes' }, ['lines']],
    [{ 'table.include.list': 'notes' }, ['notes']],
    [{ 'schema.pattern': 'sal%' }, ['orders']],
    [{ 'table.types': 'view' }, ['recent']],
  ])('selects by %j', async (config, topics) => {
    expect(topicsOf(await read(config))).toEqual(topics);
  });

  it('spreads tables over tasks, with none left idle', async () => {
    const config = { 'schema.pattern': '%l%' };
    const tasks = await Promise.all([0, 1].map((taskId) => read(config, { maxTasks: 2, taskId })));
    expect(tasks.map(topicsOf)).toEqual([['lines', 'orders'], ['notes']]);
    expect((await read(config, { maxTasks: 9 })).shares).toHaveLength(3);
  });

  it('keeps tables of one name in two schemas apart', async () => {
    const got = await read({
      mode: 'incrementing',
      'table.whitelist': 'orders',
      'topic.naming': 'schema.table',
    });
    expect(topicsOf(got)).toEqual(['archive.orders', 'sales.orders']);
    expect(
      Object.fromEntries(got.positions.map(({ partition, offset }) => [partition.table, offset])),
    ).toEqual({
      'archive.orders': { incrementing: 1 },
      'sales.orders': { incrementing: 2 },
    });
  });

  it('takes cursor columns by table', async () => {
    const got = await read({
      mode: 'incrementing',
      'table.whitelist': 'lines,sales.orders',
      'incrementing.column.mapping': '.*lines:LINE',
    });
    expect([got.positions[0].offset, got.records.length]).toEqual([{ incrementing: 2 }, 3]);
  });

  it('keys records by primary key, or else by key.columns', async () => {
    const got = await read({
      'table.whitelist': 'lines,notes',
      'key.mode': 'primary_key',
      'key.columns': 'code',
    });
    expect(got.records.map(({ key }) => key)).toEqual([{ order: 1, line: 2 }, { code: 9 }]);
    expect(got.records[0].keySchema).toEqual({
      type: 'struct',
      fields: ['order', 'line'].map((name) => ({ name, schema: { type: 'int32' } })),
    });
    expect((await read({ 'table.whitelist': 'lines' })).records[0]).toMatchObject({
      key: null,
      keySchema: null,
    });
  });

  it("finds a query's tables by currentSchema", async () => {
    const url = `${server.jdbcUrl()}&currentSchema=archive`;
    expect((await read({ 'connection.url': url, query: 'table orders', 'topic.prefix': 'q' })).ids()).toEqual(
      [1],
    );
  });

  const notes = { 'table.whitelist': 'notes', mode: 'incrementing' };
  it.each([
    [
      { 'table.whitelist': 'notes,oders' },
      /"postgres" matches "oders". Did you mean "orders"\? \(table.whitelist/,
    ],
    [{ 'table.include.list': 'sale\\..*' }, /matches "sale\\\.\.\*".*\(table.include.list/],
    [{ 'table.whitelist': 'recent' }, /is a VIEW. Add VIEW to table.types/],
    [{ 'schema.pattern': 'none' }, /No table is left/],
    [{ 'table.whitelist': 'orders' }, /"archive.orders" and "sales.orders" would share.*topic.naming/],
    [notes, /no serial, identity or auto-increment column.*incrementing.column.name/],
    [
      { ...notes, 'incrementing.column.name': 'cod' },
      /"cod" is not in table "public.notes". Did you mean "code"/,
    ],
    [{ ...notes, 'incrementing.column.name': 'body' }, /is text, not an integer/],
    [{ ...notes, 'incrementing.column.name': 'code' }, /may be NULL.*validate.non.null/],
    [{ ...notes, mode: 'timestamp', 'timestamp.column.name': 'code' }, /is integer, not a timestamp/],
    [{ 'table.whitelist': 'notes', 'key.mode': 'primary_key' }, /no primary key in table "public.notes"/],
    [{ query: 'select 1 a, 2 a', 'topic.prefix': 'q' }, /two columns named "a"/],
    [{ query: 'select bdy from notes', 'topic.prefix': 'q' }, /the query: column "bdy".*notes.body/],
  ])('fails on %j, in check as in a task', async (config, message) => {
    const settings = settingsFrom(connector.config, full(config));
    const context = { connectorName: 'test', log: { warnOnce() {} } };
    for (const attempt of [
      () => read(config),
      () => connector.check(settings, context, new AbortController().signal),
    ]) {
      const error = await attempt().catch((thrown) => thrown);
      expect(error).toBeInstanceOf(FatalError);
      expect(error.message).toMatch(message);
    }
  });
});
