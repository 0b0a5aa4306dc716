// What the source does alike on every database.
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import connector from '../../../connectors/jdbc-source/index.ts';
import { FatalError, TransientError } from '../../../core/sdk/index.ts';
import { sourceChecks } from '../../../core/testing/index.ts';
import { until } from '../../support/until.ts';
import { follow, range, readOnce, stallingProxy } from './harness.ts';

export const MODES = ['incrementing', 'timestamp', 'timestamp+incrementing'];
const sorted = (ids) => ids.sort((a, b) => a - b);
const fill = (rows, at = () => '2024-01-01 00:00:00') =>
  `insert into @ (at) values ${range(1, rows)
    .map((n) => `('${at(n)}')`)
    .join()}`;

export function pollsLikeEveryDatabase(db) {
  describe('the acceptance suite', () => {
    const checks = sourceChecks({
      connector,
      badValues: { mode: 'sideways' },
      idOf: ({ value }) => value.id,
      async setUp() {
        const { name, config } = await db.table('incrementing');
        const add = (ids) => db.exec(`insert into ${name} (id) values (${ids.join('), (')})`);
        return { config: { ...config, 'poll.interval.ms': '20' }, add };
      },
    });
    for (const { name, run } of checks) it(name, run);
  });

  it("stores upstream's position, and resumes just after it", async () => {
    const row = (id) => `values (${id}, '2024-01-01 00:00:00.123')`;
    const { name, config } = await db.table(
      'timestamp+incrementing',
      `insert into @ ${row(9007199254740993n)}`,
    );
    const { positions } = await readOnce(config);
    expect(positions.at(-1)).toEqual({
      partition: { protocol: '1', table: db.prefix + name },
      offset: { incrementing: 9007199254740993n, timestamp: 1704067200123, timestamp_nanos: 123000000 },
    });
    await db.exec(`insert into ${name} ${row(9007199254740994n)}`);
    expect((await readOnce(config, { positions })).ids()).toEqual([9007199254740994n]);
  });

  it.each([
    ['timestamp', 1],
    ['timestamp+incrementing', 2000],
  ])('loses none of 5,000 rows of one timestamp to a kill in %s mode', async (mode, resumesAt) => {
    const { config } = await db.table(mode, fill(5000));
    const first = await readOnce(config, { stopAt: ({ records }) => records.length >= 2000 });
    expect(first.records).toHaveLength(2000);
    expect(sorted((await readOnce(config, { positions: first.positions })).ids())).toEqual(
      range(resumesAt, 5000),
    );
  });

  it.each([
    ['timestamp', 14],
    ['timestamp+incrementing', 10],
    ['incrementing', 10],
  ])('pages by a LIMIT in query.suffix without cutting a tie in %s mode', async (mode, largest) => {
    const { config } = await db.table(
      mode,
      fill(100, (n) => `2024-01-${10 + Math.floor(n / 7)} 00:00:00`),
    );
    const got = await readOnce({ ...config, 'query.suffix': 'LIMIT 10;' });
    expect([sorted(got.ids()), Math.max(...got.batches)]).toEqual([range(1, 100), largest]);
  });

  it('appends any query.suffix in bulk mode', async () => {
    const { config } = await db.table('bulk', fill(4));
    expect((await readOnce({ ...config, 'query.suffix': 'where id > 1 order by id desc' })).ids()).toEqual([
      4, 3, 2,
    ]);
  });

  it('reads a query that has its own WHERE, ORDER BY and semicolon', async () => {
    const { name } = await db.table('', fill(6));
    const config = {
      'connection.url': db.url(),
      mode: 'incrementing',
      'incrementing.column.name': 'id',
      'topic.prefix': 'even',
    };
    const query = `select id, ';' as ${db.quote("it's;")} from ${name} where id % 2 = 0 or id = 1 order by id desc; -- newest first`;
    const got = await readOnce({ ...config, query });
    expect([got.ids(), got.records[0].topic, got.values[0]["it's;"]]).toEqual([[1, 2, 4, 6], 'even', ';']);
    expect(got.positions.at(-1)).toEqual({ partition: { query: 'query' }, offset: { incrementing: 6 } });
    await expect(readOnce({ ...config, query: `select id, id from ${name}` })).rejects.toThrow(
      /two columns named "id"/,
    );
  });

  it('delivers a row written now in db.timezone, whatever the zone of the worker', async () => {
    vi.stubEnv('TZ', 'America/Denver');
    onTestFinished(() => vi.unstubAllEnvs());
    const { name, config } = await db.table('timestamp');
    const got = await follow({ ...config, 'db.timezone': 'Asia/Tokyo' });
    const instants = [];
    for (const count of [1, 2]) {
      instants.push(Date.now());
      const wall = new Date(instants.at(-1) + 9 * 3_600_000).toISOString().slice(0, -1).replace('T', ' ');
      await db.exec(`insert into ${name} (at) values ('${wall}')`);
      await until('the row', () => got.positions.length >= count);
    }
    expect([got.values.map(({ at }) => at), got.positions.at(-1).offset.timestamp]).toEqual([
      instants,
      instants[1],
    ]);
  });

  it('reads wall times around the clock changes as Java does, and skips no row after one', async () => {
    const walls = ['1880-01-01 00:00:00', '2023-11-05 01:30:00', '2024-03-10 02:30:00'];
    const { name, config } = await db.table(
      'timestamp',
      fill(3, (n) => walls[n - 1]),
    );
    Object.assign(config, { 'db.timezone': 'America/New_York', 'timestamp.initial': '-9000000000000' });
    const { values, positions } = await readOnce(config);
    expect(values.map(({ at }) => at)).toEqual(
      ['1880-01-01T04:56:02Z', '2023-11-05T06:30Z', '2024-03-10T07:30Z'].map(Date.parse),
    );
    await db.exec(`insert into ${name} (at) values ('2024-03-10 03:05:00')`);
    expect((await readOnce(config, { positions })).ids()).toEqual([4]);
  });

  it.each(['timestamp', 'timestamp+incrementing'])(
    'pages through wall times that the clocks skipped, and repeats none, in %s mode',
    async (mode) => {
      const walls = ['01:45:00', '01:59:59', '02:00:00', '02:30:00.5'].map((time) => `2024-03-10 ${time}`);
      const { name, config } = await db.table(
        mode,
        fill(4, (n) => walls[n - 1]),
      );
      Object.assign(config, { 'db.timezone': 'America/New_York', 'query.suffix': 'limit 1' });
      const first = await readOnce(config);
      expect(first.ids()).toEqual([1, 2, 3, 4]);
      await db.exec(`insert into ${name} (at) values ('2024-03-10 02:40:00'), ('2024-03-10 03:00:00')`);
      expect((await readOnce(config, { positions: first.positions })).ids()).toEqual([5, 6]);
    },
  );

  it('sees an update through the first timestamp column that is not NULL, mapped by table', async () => {
    const changed = db.wall.replace('not null', '');
    const { name, config } = await db.table(
      'timestamp+incrementing',
      `alter table @ add changed ${changed}; ${fill(3)}`,
    );
    Object.assign(config, {
      'timestamp.columns.mapping': `.*${name}:[changed|at]`,
      'incrementing.column.mapping': '.*:id',
    });
    const { positions } = await readOnce(config);
    await db.exec(`update ${name} set changed = '2024-06-01 00:00:00' where id = 2`);
    expect((await readOnce(config, { positions })).ids()).toEqual([2]);
    await expect(readOnce({ ...config, 'timestamp.columns.mapping': '.*:changed' })).rejects.toThrow(
      /may be NULL/,
    );
  });

  it('keeps decimals exact, and maps DECIMAL and NUMERIC alike', async () => {
    const { config } = await db.table(
      'bulk',
      'insert into @ values (1.5, -99999999.99, 7)',
      'a numeric(10,2), b decimal(10,2), c decimal(4)',
    );
    expect(Object.values((await readOnce(config)).values[0]).map(String)).toEqual([
      '1.50',
      '-99999999.99',
      '7',
    ]);
    const { values, records } = await readOnce({ ...config, 'numeric.mapping': 'best_fit' });
    expect(values).toEqual([{ a: 1.5, b: -99999999.99, c: 7 }]);
    expect(records[0].valueSchema.fields.map(({ schema }) => schema.type)).toEqual([
      'float64',
      'float64',
      'int16',
    ]);
  });

  it.each([
    ['micros_long', 1704067200123456],
    ['nanos_string', '1704067200123456000'],
    ['micros_iso_datetime_string', '2024-01-01T09:00:00.123456'],
  ])('keeps microseconds as %s', async (granularity, at) => {
    const { config } = await db.table(
      'bulk',
      fill(1, () => '2024-01-01 09:00:00.123456'),
    );
    const { values } = await readOnce({
      ...config,
      'db.timezone': '+09:00',
      'timestamp.granularity': granularity,
    });
    expect(values).toEqual([{ id: 1, at }]);
  });

  it('takes names with quotes, spaces, capitals and reserved words for names', async () => {
    const [table, id, at] = ['Order "of" `the` day\'s', 'Select', 'from `"\'; -- ?'];
    await db.exec(`create table ${db.quote(table)} (${db.quote(id)} ${db.id}, ${db.quote(at)} ${db.wall});
      insert into ${db.quote(table)} values (5, '1970-01-02 00:00:00')`);
    const { records } = await readOnce({
      ...{ 'connection.url': db.url(), mode: 'timestamp+incrementing', 'key.mode': 'primary_key' },
      ...{ 'table.whitelist': table, 'timestamp.column.name': at },
    });
    expect(records).toMatchObject([
      { topic: 'Order__of___the__day_s', key: { [id]: 5 }, value: { [id]: 5, [at]: 86_400_000 } },
    ]);
  });

  it('names a misspelt table or column, and the nearest match', async () => {
    await db.exec(`create table invoices (number ${db.id})`);
    const config = { 'connection.url': db.url(), mode: 'incrementing', 'table.whitelist': 'invoices' };
    for (const [wrong, message] of [
      [{ 'table.whitelist': 'invoises' }, /"invoises".*Did you mean "invoices"/],
      [{ 'incrementing.column.name': 'numbre' }, /"numbre".*Did you mean "number"/],
      [{ 'table.whitelist': '', 'table.include.list': '.*_none' }, /No table .* matches/],
    ]) {
      await expect(readOnce({ ...config, ...wrong })).rejects.toMatchObject({
        name: FatalError.name,
        message: expect.stringMatching(message),
      });
    }
  });

  it('finds new tables and views by pattern at the next listing', async () => {
    const config = {
      ...{
        'connection.url': db.url(),
        mode: 'incrementing',
        'incrementing.column.name': 'id',
        'table.types': 'TABLE,VIEW',
      },
      ...{ 'table.include.list': '.*stock_.*', 'table.exclude.list': '.*_old' },
    };
    await db.exec(
      `create table stock_a (id ${db.id}); insert into stock_a values (1); create table stock_old (x int)`,
    );
    const { positions } = await readOnce(config);
    await db.exec('create view stock_v as select id from stock_a');
    expect((await readOnce(config, { positions })).records.map(({ topic }) => topic)).toEqual(['stock_v']);
  });

  it('keeps one schema until a column is added, and no lock between polls', async () => {
    const { name, config } = await db.table('incrementing');
    const got = await follow(config);
    for (const [at, change] of ['', '', `alter table ${name} add note varchar(9) default 'n';`].entries()) {
      await db.exec(`${change} insert into ${name} (id) values (${at + 1})`);
      await until('the row', () => got.records.length > at);
    }
    expect(got.records[1].valueSchema).toBe(got.records[0].valueSchema);
    expect(got.values[2].note).toBe('n');
  });

  it('polls at its start and then by the schedule, in place of the interval', async () => {
    const { config } = await db.table('bulk', fill(1));
    const got = await follow({ ...config, 'poll.cron': '* * * * * *', 'poll.interval.ms': '86400000' });
    await until('three polls', () => got.records.length >= 3);
  });
}

export function guardsLikeEveryServer(db) {
  it.each(MODES)('delivers a lower row that commits after a higher one in %s mode', async (mode) => {
    const { name, config } = await db.table(mode);
    const slow = await db.session();
    await slow.query(`begin; ${db.inserting(name, 1)}`);
    await db.exec(db.inserting(name, 1));
    const unguarded = { ...config, 'late.commit.guard': 'false' };
    const { positions } = await readOnce(unguarded);
    const got = await follow(config);
    await until('the wait', () =>
      got.seen.waiting.at(-1)?.match(`open transaction of \\w+ ${slow.processID ?? slow.threadId}\\b`),
    );
    await slow.query('commit');
    await until('the rows', () => got.records.length >= 2);
    expect([got.ids(), (await readOnce(unguarded, { positions })).ids()]).toEqual([[1, 2], []]);
  });

  it('misses and repeats none of 100,000 rows from eight writers, and misses some with the guard off', async () => {
    const { name, config } = await db.table('', 'create index @_at on @ (at, id)');
    const guarded = await Promise.all(MODES.map((mode) => follow({ ...config, mode })));
    const unguarded = await follow({ ...config, mode: 'incrementing', 'late.commit.guard': 'false' });
    const pauses = fc.array(fc.integer({ min: 0, max: 60 }), { minLength: 50, maxLength: 50 });
    const writers = await Promise.all(range(1, 8).map(() => db.session()));
    const opening = `begin; ${db.inserting(name, 125)}`;
    await writers[0].query(opening);
    await Promise.all(
      fc.sample(pauses, { seed: 3, numRuns: 8 }).map(async (holds, number) => {
        const writer = writers[number];
        for (const [turn, ms] of holds.entries()) {
          // The very first stays open across a poll, however seldom a busy machine polls.
          if (number + turn === 0) await until('a poll', () => unguarded.positions.length > 0);
          else await writer.query(opening);
          await setTimeout(ms);
          await writer.query(`${db.inserting(name, 125)}; commit`);
        }
      }),
    );
    const last = 1_000_000;
    await db.exec(`insert into ${name} (id) values (${last})`);
    await until('the last row', () =>
      [...guarded, unguarded].every(({ values }) => values.at(-1)?.id === last),
    );
    for (const got of guarded)
      expect([got.values.length, new Set(got.ids()).size]).toEqual([100_001, 100_001]);
    expect(unguarded.values.length).toBeLessThan(100_001);
  }, 240_000);

  it('times out on a server that stops answering, and resumes afterwards', async () => {
    const { name, config } = await db.table('incrementing', fill(1));
    const proxy = await stallingProxy(db.server.port);
    const got = await follow({ ...config, 'connection.url': `${db.url(proxy.port)}&${db.oneSecond}` });
    await until('the first row', () => got.positions.length > 0);
    proxy.stalled = true;
    await expect(got.done).rejects.toMatchObject({
      name: TransientError.name,
      message: expect.stringMatching(/no answer for 1 s/),
    });
    await db.exec(db.inserting(name, 1));
    expect((await readOnce(config, { positions: got.positions })).ids()).toEqual([2]);
  });
}
