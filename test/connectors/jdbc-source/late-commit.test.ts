import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import connector from '../../../connectors/jdbc-source/index.ts';
import { noPostgres } from '../../servers/postgres.ts';
import { startSource } from '../../support/task-context.ts';
import { until } from '../../support/until.ts';
import { follow, readOnce, session, usePostgres } from './harness.ts';

const MODES = ['incrementing', 'timestamp', 'timestamp+incrementing'];

describe.skipIf(noPostgres)('JDBC source: transactions that commit late', () => {
  const server = usePostgres(['max_prepared_transactions=2']);
  beforeAll(() =>
    server.query(
      `create role reader login password 'pw'; alter default privileges grant select on tables to reader`,
    ),
  );
  let tables = 0;
  async function table(mode) {
    const name = `t${++tables}`;
    await server.query(`create table ${name} (id serial primary key, at timestamptz not null default now())`);
    const config = {
      'connection.url': server.url(),
      'connection.user': 'reader',
      'connection.password': 'pw',
      'table.whitelist': name,
      'timestamp.column.name': 'at',
      mode,
    };
    return { name, config, insert: `insert into ${name} default values` };
  }
  const blocked = (got, text) => until(text, () => got.seen.waiting.at(-1)?.includes(text));
  const arrival = (got, count) => until('the rows', () => got.records.length >= count);

  it.each(MODES)('delivers a lower row that commits after a higher one in %s mode', async (mode) => {
    const { config, insert } = await table(mode);
    const slow = await session(server.url());
    await slow.query(`begin; ${insert}`);
    await server.query(insert);
    const got = await follow(config);
    await blocked(got, `process ${slow.processID} (user "postgres")`);
    expect(got.records).toEqual([]);
    await slow.query('commit');
    await arrival(got, 2);
    expect(got.ids()).toEqual([1, 2]);
    await until('the wait to end', () => got.seen.waiting.at(-1) === undefined);
  });

  it.each([
    ['incrementing', (name) => `begin; select nextval('${name}_id_seq')`],
    ['timestamp', () => `begin`],
  ])('waits in %s mode for a transaction that has written nothing yet', async (mode, opening) => {
    const { name, config } = await table(mode);
    const slow = await session(server.url());
    await slow.query(opening(name));
    await server.query(`insert into ${name} values (2)`);
    const got = await follow(config);
    await blocked(got, `process ${slow.processID}`);
    await slow.query(`insert into ${name} values (1); commit`);
    await arrival(got, 2);
    expect(got.ids()).toEqual([1, 2]);
  });

  it.each(['incrementing', 'timestamp'])(
    'goes on waiting in %s mode when the blocker is prepared',
    async (mode) => {
      const { config, insert } = await table(mode);
      const slow = await session(server.url());
      await slow.query(`begin; ${insert}`);
      await server.query(insert);
      const got = await follow(config);
      await blocked(got, 'process');
      await slow.query(`prepare transaction 'late'`);
      await blocked(got, 'prepared transaction');
      await slow.query(`commit prepared 'late'`);
      await arrival(got, 2);
      expect(got.ids()).toEqual([1, 2]);
    },
  );

  it('waits for the writers of a table that has taken the name of the one it read', async () => {
    const [old, next] = [await table('incrementing'), await table('incrementing')];
    await server.query(`${old.insert}; ${next.insert}`);
    const { task, seen } = await startSource(
      connector,
      { ...old.config, 'poll.interval.ms': '10' },
      { once: false },
    );
    const abort = new AbortController();
    onTestFinished(() => (abort.abort(), task.close()));
    const batches = task.read(abort.signal)[Symbol.asyncIterator]();
    while ((await batches.next()).value.positions.length === 0);
    await server.query(`drop table ${old.name}; alter table ${next.name} rename to ${old.name}`);
    const slow = await session(server.url());
    await slow.query(`begin; ${old.insert}`);
    await server.query(old.insert);
    let ids;
    void batches.next().then(({ value }) => (ids = value.records.map((record) => record.value.id)));
    await until('a poll', () => ids ?? seen.waiting.at(-1)?.includes('process'));
    await slow.query('commit');
    await until('the rows', () => ids);
    expect(ids).toEqual([2, 3]);
  });

  it('reads a date only when its day is over, though the day has 25 hours', async () => {
    await server.query(
      `create table days (id int, at date not null); insert into days values (1, '2023-11-05')`,
    );
    const idsAt = async (time) => {
      await server.query(`create schema if not exists stopped;
        create or replace function stopped.clock_timestamp() returns timestamptz language sql as $$select '${time}'::timestamptz$$`);
      const got = await readOnce({
        ...{ 'connection.url': server.url(), 'connection.currentSchema': 'stopped,pg_catalog' },
        ...{ 'table.whitelist': 'days', mode: 'timestamp', 'timestamp.column.name': 'at' },
        'db.timezone': 'America/New_York',
      });
      return got.ids();
    };
    expect([await idsAt('2023-11-05 23:59-05'), await idsAt('2023-11-06 00:01-05')]).toEqual([[], [1]]);
  });

  it("reads one table's ids while another waits, and does not wait with the guard off", async () => {
    const [held, free] = [await table('incrementing'), await table('incrementing')];
    await (await session(server.url())).query(`begin; ${held.insert}`);
    await server.query(`${held.insert}; ${free.insert}`);
    const got = await follow({ ...held.config, 'table.whitelist': `${held.name},${free.name}` });
    await arrival(got, 1);
    expect(got.records.map(({ topic }) => topic)).toEqual([free.name]);
    expect((await readOnce({ ...held.config, 'late.commit.guard': 'false' })).ids()).toEqual([2]);
  });
});
