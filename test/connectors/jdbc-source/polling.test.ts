import { describe, expect, it, onTestFinished, vi } from 'vitest';
import connector from '../../../connectors/jdbc-source/index.ts';
import { wallCeilingSql } from '../../../connectors/jdbc-source/postgres/cursor-sql.ts';
import { noPostgres } from '../../servers/postgres.ts';
import { startSource } from '../../support/task-context.ts';
import { until } from '../../support/until.ts';
import { follow, readOnce, session, usePostgres } from './harness.ts';

describe.skipIf(noPostgres)('JDBC source: polling', () => {
  const server = usePostgres();
  let tables = 0;
  async function table(mode, fill = '', at = 'timestamp not null default now()') {
    const name = `t${++tables}`;
    await server.query(
      `create table ${name} (id bigserial primary key, at ${at}); ${fill.replaceAll('@', name)}`,
    );
    const config = {
      'connection.url': server.url(),
      'table.whitelist': name,
      'timestamp.column.name': 'at',
      mode,
    };
    return { name, config };
  }
  const fill = (rows, at = `'2024-01-01'`) =>
    `insert into @ (at) select ${at} from generate_series(1, ${rows}) g`;

  it.each([
    ['incrementing', { incrementing: 9007199254740993n }],
    ['timestamp', { timestamp: 1704067200123, timestamp_nanos: 123456000 }],
    [
      'timestamp+incrementing',
      { incrementing: 9007199254740993n, timestamp: 1704067200123, timestamp_nanos: 123456000 },
    ],
  ])("stores upstream's position in %s mode, and resumes just after it", async (mode, offset) => {
    const { name, config } = await table(
      mode,
      `insert into @ values (9007199254740993, '2024-01-01 00:00:00.123456')`,
    );
    const { positions } = await readOnce(config);
    expect(positions.at(-1)).toEqual({ partition: { protocol: '1', table: `public.${name}` }, offset });
    await server.query(`insert into ${name} values (9007199254740994, '2024-01-01 00:00:00.123457')`);
    expect((await readOnce(config, { positions })).ids()).toEqual([9007199254740994n]);
    const old = [{ partition: { table: name }, offset }];
    expect((await readOnce(config, { positions: old })).ids()).toEqual([9007199254740994n]);
  });

  it('delivers a row written now in db.timezone, whatever the zone of the worker', async () => {
    vi.stubEnv('TZ', 'America/Denver');
    onTestFinished(() => vi.unstubAllEnvs());
    const { name, config } = await table('timestamp');
    const got = await follow({ ...config, 'db.timezone': 'Asia/Tokyo' });
    const instants = [];
    for (const count of [1, 2]) {
      const [{ ms }] = await server.query(`insert into ${name} (at) values (now() at time zone 'Asia/Tokyo')
        returning floor(extract(epoch from now()) * 1000)::float8 ms`);
      instants.push(ms);
      await until('the row', () => got.positions.length >= count);
    }
    expect(got.values.map(({ at }) => at)).toEqual(instants);
    expect(got.positions.at(-1).offset.timestamp).toBe(instants[1]);
  });

  it('stays out of an hour that the clocks will repeat', async () => {
    const client = await session(server.url());
    await client.query(`set timezone = 'America/New_York'`);
    const at = async (utc) =>
      (await client.query(`select (${wallCeilingSql(`timestamptz '${utc}'`)})::text c`)).rows[0].c;
    expect(await at('2024-11-03 05:30Z')).toBe('2024-11-03 00:30:00');
    expect(await at('2024-11-03 06:30Z')).toBe('2024-11-03 01:30:00');
  });

  it('sees an update through the first timestamp column that is not NULL', async () => {
    const { name, config } = await table(
      'timestamp+incrementing',
      `alter table @ add changed timestamptz; ${fill(3)}`,
    );
    config['timestamp.column.name'] = 'changed, at';
    const { positions } = await readOnce(config);
    await server.query(`update ${name} set changed = '2024-06-01' where id = 2`);
    expect((await readOnce(config, { positions })).ids()).toEqual([2]);
  });

  it('honours the initial values and the delay, and says when rows lie before the start', async () => {
    const { config } = await table(
      'timestamp',
      `insert into @ values (-5, '1960-01-01'), (1, '2024-01-01'), (2, now())`,
    );
    const delayed = await readOnce({ ...config, 'timestamp.delay.interval.ms': '3600000' });
    expect([delayed.ids(), delayed.warnings()]).toEqual([
      [1],
      [expect.stringContaining('Lower timestamp.initial')],
    ]);
    expect((await readOnce({ ...config, 'timestamp.initial': '-999999999999' })).ids()).toEqual([-5, 1, 2]);
    const byId = { ...config, mode: 'incrementing' };
    expect((await readOnce(byId)).warnings()[0]).toContain('Lower incrementing.initial');
    expect((await readOnce({ ...byId, 'incrementing.initial': '-9' })).ids()).toEqual([-5, 1, 2]);
  });

  it('stores a start of "now", so that a restart does not move it', async () => {
    const { name, config } = await table('timestamp', fill(1));
    config['timestamp.initial'] = '-1';
    const first = await readOnce(config);
    await server.query(`insert into ${name} default values`);
    expect([first.ids(), (await readOnce(config, { positions: first.positions })).ids()]).toEqual([[], [2]]);
  });

  it('warns when ids have started again, and when a sequence is cached', async () => {
    const { name, config } = await table('incrementing', `${fill(1)}; alter sequence @_id_seq cache 20`);
    const got = await readOnce(config, {
      positions: [{ partition: { table: name }, offset: { incrementing: 50 } }],
    });
    expect(got.warnings()).toEqual([
      expect.stringContaining('CACHE 20'),
      expect.stringContaining('position 50'),
    ]);
  });

  it('keeps one schema between polls until a column is added, and no transaction', async () => {
    const { name, config } = await table('incrementing');
    const got = await follow(config);
    for (const [at, change] of ['', '', `alter table ${name} add note text default 'n';`].entries()) {
      await server.query(`${change} insert into ${name} default values`);
      await until('the row', () => got.records.length > at);
    }
    expect(got.records[1].valueSchema).toBe(got.records[0].valueSchema);
    expect(got.values[2].note).toBe('n');
    const activity = `select state, xact_start from pg_stat_activity where application_name = 'headrace-jdbc-source'`;
    const idle = await until('a rest', async () =>
      (await server.query(activity)).find(({ state }) => state !== 'active'),
    );
    expect(idle).toEqual({ state: 'idle', xact_start: null });
  });

  it('reads the whole table again at each bulk poll', async () => {
    const got = await follow((await table('bulk', fill(2))).config, {
      stopAt: ({ records }) => records.length >= 4,
    });
    await got.done;
    expect([got.ids(), got.positions]).toEqual([[1, 2, 1, 2], []]);
  });

  it('fixes the finish line of every table before it reads the first', async () => {
    const [a, b] = [await table('incrementing', fill(1)), await table('incrementing', fill(1))];
    const { task } = await startSource(connector, { ...a.config, 'table.whitelist': `${a.name},${b.name}` });
    onTestFinished(() => task.close());
    let rows = 0;
    for await (const { records } of task.read(new AbortController().signal)) {
      rows += records.length;
      await server.query(`insert into ${a.name} default values; insert into ${b.name} default values`);
    }
    expect(rows).toBe(2);
  });

  const query = (sql) => ({ 'connection.url': server.url(), mode: 'bulk', 'topic.prefix': 'q', query: sql });

  it('bounds a batch in rows and in bytes, and still delivers a row of 5 MB', async () => {
    expect(
      (await readOnce({ ...query('select generate_series(1, 7)'), 'batch.max.rows': '3' })).batches,
    ).toEqual([3, 3, 1]);
    const wide = await readOnce(
      query(`select repeat('x', n) x from unnest('{400000,400000,400000,5000000,1}'::int[]) n`),
    );
    expect([wide.batches, wide.values[3].x.length]).toEqual([[2, 1, 1, 1], 5_000_000]);
  });

  it('holds the server back while nobody pulls from 20 million rows', async () => {
    const { task } = await startSource(
      connector,
      query(`select generate_series(1, 20000000), repeat('x', 100)`),
    );
    onTestFinished(() => task.close());
    await task.read(new AbortController().signal)[Symbol.asyncIterator]().next();
    const progress = `select tuples_processed::int sent from pg_stat_progress_copy join pg_stat_activity using (pid)
      where wait_event = 'ClientWrite'`;
    let last;
    let unchanged = 0;
    await until('the server to stall', async () => {
      const [row] = await server.query(progress);
      unchanged = row && row.sent === last ? unchanged + 1 : 0;
      last = row?.sent;
      return unchanged === 5;
    });
    expect(last).toBeLessThan(500_000);
  });
});
