import { beforeAll, describe, expect, it } from 'vitest';
import { noPostgres } from '../../servers/postgres.ts';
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
