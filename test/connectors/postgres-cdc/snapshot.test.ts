import { describe, expect, it } from 'vitest';
import { noPostgres } from '../../servers/postgres.ts';
import { brief, database, fill, ORDERS, range, replay, usePostgres } from './harness.ts';

const SIGNALS = 'create table signals (id serial primary key, type text, data text);';
const reads = (records) => records.filter(({ value }) => value?.op === 'r');

describe.skipIf(noPostgres)('snapshots of Postgres', () => {
  const server = usePostgres();
  const mirrors = async (db, name = 'orders') =>
    expect(replay(db.records, name)).toEqual(await db.sql(`select * from ${name} order by id`));

  describe('the first', () => {
    it('reads all tables as of the start of the slot, so the stream has no gap or overlap', async () => {
      const db = await database(
        server,
        `create table a (id int primary key, note text); create table z (id int primary key); ${ORDERS}${fill(1, 3, 'a')}${fill(1, 2)}`,
      );
      let next = 3;
      await db.once({ beforeStore: () => db.sql(fill(next, next++)) });
      expect(db.records.map(({ value }) => value.source.snapshot)).toEqual([
        'first',
        'true',
        'last_in_data_collection',
        'first_in_data_collection',
        'last',
      ]);
      await db.once();
      expect(db.records.slice(3).map(brief)).toEqual([
        'r1',
        'r2',
        ...range(3, next - 1).map((id) => `c${id}`),
      ]);
    });

    it('resumes near where it was killed, and converges on what changed meanwhile', async () => {
      const db = await database(server, ORDERS + fill(1, 5000), { 'max.batch.size': '100' });
      await db.once({ stopAt: ({ records }) => records.length >= 4500 });
      await db.sql(
        `update orders set note = 'new' where id in (1, 4999); delete from orders where id in (2, 4998); update orders set id = 0 where id = 4997`,
      );
      expect(db.handBackProblem()).toContain('public.orders is unfinished');
      const rest = await db.once();
      expect(db.handBackProblem()).toBeUndefined();
      expect(reads(rest.records).length).toBeLessThan(500);
      await mirrors(db);
    });

    it('resumes on a key of several columns with awkward text', async () => {
      const db = await database(
        server,
        `create table "Odd ""name" ("b'" text, "a" timestamptz, primary key (a, "b'"));
        insert into "Odd ""name" select E'it''s\\t\\\\' || n % 3, '2020-01-01'::timestamptz + n / 3 * interval '1 microsecond' from generate_series(0, 11) n`,
        { 'max.batch.size': '2' },
      );
      while (db.records.length < 12) await db.once({ stopAt: ({ records }) => records.length > 1 });
      expect([db.records.length, new Set(db.records.map(brief)).size]).toEqual([12, 12]);
      expect(db.records[0].key).toEqual({ a: '2020-01-01T00:00:00.000000Z', "b'": "it's\t\\0" });
    });

    it.each([
      ['a type whose operators are off the search path', 'ext.citext', 'chr(64 + n + n % 2 * 32)', 'k'],
      ['a domain over one, after another column', 'label', 'chr(64 + n + n % 2 * 32)', 'part, k'],
      ['a composite type', 'pair', 'row(n, n)::pair', 'k'],
      ['padded text in a collation of its own', 'char(3) collate "C"', 'chr(64 + n + n % 2 * 32)', 'k, part'],
    ])('resumes on a key of %s', async (_, type, value, key) => {
      const db = await database(
        server,
        `create schema ext; create extension citext schema ext; create domain label as ext.citext; create type pair as (a int, b int);
        create table orders (id int, part int, k ${type}, primary key (${key}));
        insert into orders select n, n / 8, ${value} from generate_series(1, 12) n`,
        { 'max.batch.size': '2' },
      );
      await db.once({ stopAt: ({ records }) => records.length >= 3 });
      await db.once();
      expect(db.records.map(({ value }) => value.after.id).sort((a, b) => a - b)).toEqual(range(1, 12));
    });

    it.each([
      ['its key sorts in another way', 'alter table orders alter id type text'],
      [
        'another has taken its name',
        `create table fresh (like orders including all); ${fill(1, 30, 'fresh')} drop table orders; alter table fresh rename to orders`,
      ],
    ])('starts a table again when %s', async (_, ddl) => {
      const db = await database(server, ORDERS + fill(1, 30), {
        'max.batch.size': '4',
        'publication.autocreate.mode': 'all_tables',
      });
      await db.once({ stopAt: ({ records }) => records.length >= 3 });
      await db.sql(ddl);
      expect(reads((await db.once()).records).length).toBe(30);
    });

    it('follows a table that is renamed before it has been read', async () => {
      const db = await database(server, ORDERS + fill(1, 3));
      await db.once({ stopAt: () => true });
      await db.sql('alter table orders rename to sales');
      await db.once();
      await mirrors(db, 'sales');
    });

    it('starts a table with no key again, and says so', async () => {
      const db = await database(
        server,
        `create table orders (id int, note text); alter table orders replica identity full; ${fill(1, 50)}`,
        { 'max.batch.size': '10' },
      );
      await db.once({ stopAt: ({ records }) => records.length > 20 });
      const again = await db.once();
      expect(again.rows().map(({ id }) => id)).toEqual(range(1, 50));
      expect([again.records[0].key, again.warnings()]).toEqual([
        null,
        expect.stringContaining('starts again'),
      ]);
    });

    it.each(['alter table orders alter id type bigint', 'alter table orders drop note'])(
      'loses no row to "%s" after it began',
      async (ddl) => {
        const db = await database(server, ORDERS + fill(1, 3));
        const error = await db.failure({
          beforeStore: (_, { batches }) => batches.length === 0 && db.sql(ddl),
        });
        expect(error).toMatchObject({ name: 'TransientError' });
        expect((await db.once()).ops()).toEqual(['r1', 'r2', 'r3']);
      },
    );

    it('keeps DDL off every table under snapshot.locking.mode=shared', async () => {
      const db = await database(
        server,
        `create table a (id int primary key, note text); ${ORDERS}${fill(1, 9, 'a')}`,
        { 'snapshot.locking.mode': 'shared', 'max.batch.size': '2' },
      );
      let refusal;
      await db.once({
        beforeStore: async (records) =>
          records.length > 0 &&
          (refusal ??= await db.sql('begin; lock orders nowait').catch((error) => error.code)),
      });
      expect(refusal).toBe('55P03');
    });

    it('reads only the listed tables, by their own statements, and an inheriting table apart', async () => {
      const db = await database(
        server,
        `${ORDERS} create table old (primary key (id)) inherits (orders); create table a (id int primary key, note text); ${fill(1, 4, 'a')}${fill(1, 1)}${fill(7, 7, 'old')}`,
        {
          'snapshot.include.collection.list': 'public.a,public.orders',
          'snapshot.select.statement.overrides': 'public.a',
          'snapshot.select.statement.overrides.public.a':
            'select id from a where id > 2 order by id desc; -- newest first',
        },
      );
      expect((await db.once()).rows()).toEqual([
        { id: 4, note: null },
        { id: 3, note: null },
        { id: 1, note: 'row 1' },
      ]);
    });

    it.each([
      ['initial', ['r1', 'c2']],
      ['when_needed', ['r1', 'c2']],
      ['always', ['r1', 'r1', 'r2', 'c2']],
      ['no_data', ['c2']],
      ['never', ['c2']],
      ['initial_only', ['r1']],
      ['configuration_based', []],
    ])('under snapshot.mode=%s two runs give %j', async (mode, ops) => {
      const db = await database(server, ORDERS + fill(1, 1), { 'snapshot.mode': mode });
      await db.once();
      await db.sql(fill(2, 2));
      await db.once();
      expect(db.records.map(brief)).toEqual(ops);
      expect((await db.slot()) !== undefined).toBe(ops.includes('c2'));
    });
  });

  describe('beside the stream', () => {
    const start = async (rows, own = {}) => {
      const config = {
        'snapshot.mode': 'no_data',
        'signal.data.collection': 'public.signals',
        'table.include.list': 'public.orders',
        'incremental.snapshot.chunk.size': '10',
      };
      const db = await database(server, ORDERS + SIGNALS + fill(1, rows), { ...config, ...own });
      await db.once();
      const signal = (type, data = {}) =>
        db.sql('insert into signals (type, data) values ($1, $2)', [
          type,
          JSON.stringify({ 'data-collections': ['public.orders'], ...data }),
        ]);
      const filtered = (filter) =>
        signal('execute-snapshot', {
          'additional-conditions': [{ 'data-collection': 'public.orders', filter }],
        });
      return { db, signal, filtered };
    };

    it('runs on a signal, between changes, through a kill, and converges', async () => {
      const { db, signal } = await start(200);
      await signal('execute-snapshot');
      let step = 0;
      const beforeStore = (records) =>
        reads(records).length > 0 &&
        db.sql(
          `update orders set note = 'step ${++step}' where id % 17 = ${step}; delete from orders where id = ${step * 9}; update orders set id = -id where id = ${201 - step}`,
        );
      await db.once({ beforeStore, stopAt: ({ records }) => reads(records).length >= 100 });
      await db.once({ beforeStore });
      await db.once();
      await mirrors(db);
      const ops = db.records.map(brief).join('');
      expect(ops).toMatch(/r.*u.*r/);
      expect(new Set(reads(db.records).map(brief)).size).toBe(reads(db.records).length);
      expect(reads(db.records)[0].value.source).toMatchObject({
        snapshot: 'incremental',
        lsn: null,
        txId: null,
      });
    });

    it('is not lost when the kill comes just after its signal', async () => {
      const { db, signal } = await start(3, { 'max.batch.size': '1' });
      await signal('execute-snapshot');
      await db.once({ stopAt: ({ records }) => records.length > 0 });
      expect(reads((await db.once()).records).length).toBe(3);
    });

    it('pauses, resumes and stops', async () => {
      const { db, signal } = await start(30);
      const together = (...types) =>
        db.sql(
          `insert into signals (type, data) select unnest($1::text[]), '{"data-collections": ["public.orders"]}'`,
          [types],
        );
      await together('execute-snapshot', 'pause-snapshot');
      expect(reads((await db.once()).records)).toEqual([]);
      await signal('resume-snapshot');
      expect(reads((await db.once()).records).length).toBe(30);
      await together('execute-snapshot', 'stop-snapshot');
      expect(reads((await db.once()).records)).toEqual([]);
    });

    it("applies a signal's filter", async () => {
      const { db, filtered } = await start(60);
      await filtered("id % 4 = 0 or note = 'row 1' -- and a comment");
      expect(reads((await db.once()).records).map(({ key }) => key.id)).toEqual([
        1,
        ...range(1, 15).map((n) => n * 4),
      ]);
    });

    it('does not let a second signal cancel what the first asked for', async () => {
      const { db, signal, filtered } = await start(5);
      const ids = async () => reads((await db.once()).records).map(({ key }) => key.id);
      await filtered('id = 1 -- one');
      await filtered('id = 4');
      expect(await ids()).toEqual([1, 4]);
      await signal('execute-snapshot');
      await filtered('id = 4');
      expect(await ids()).toEqual(range(1, 5));
    });

    it('follows a table that is renamed between two ranges', async () => {
      const { db, signal } = await start(25, { 'table.include.list': 'public.orders,public.sales' });
      await signal('execute-snapshot');
      await db.once({ stopAt: ({ records }) => reads(records).length > 0 });
      await db.sql('alter table orders rename to sales');
      await db.once();
      await mirrors(db, 'sales');
    });

    it('stops saying what it waits for once it is stopped', async () => {
      const { db, signal } = await start(3, { 'snapshot.lock.timeout.ms': '20' });
      await (await db.session()).query('begin; lock orders');
      await signal('execute-snapshot');
      const got = await db.follow();
      await got.waitFor('the status', () => got.seen.waiting.at(-1)?.includes('lock timeout'));
      await signal('stop-snapshot');
      await got.waitFor('the status to clear', () => got.seen.waiting.at(-1) === undefined);
      expect(reads(got.records)).toEqual([]);
    });

    it.each([
      ['no_such_column = 1', /no_such_column/],
      ['id / (id - 15) < 100', /division by zero/],
      ["nextval('signals_id_seq') > 0", /read-only/],
      ['true)) to stdout; delete from orders; copy ((select 1', /parentheses/],
      ['true --\r)) to stdout; commit; delete from orders; copy (select (1', /multiple commands/],
      ['pg_sleep(60) is null', /statement timeout/],
    ])('gives up on the filter %j, changes nothing and goes on streaming', async (filter, reason) => {
      const { db, filtered } = await start(20, {
        'database.query.timeout.ms': filter.includes('sleep') ? '1500' : '0',
      });
      await filtered(filter);
      expect((await db.once()).warnings()).toMatch(reason);
      await db.sql(fill(21, 21));
      expect((await db.once()).ops()).toEqual(['c21']);
      expect(await db.sql('select count(*)::int from orders')).toEqual([{ count: 21 }]);
    });

    it('keeps streaming while its table is locked, and says what it waits for', async () => {
      const { db, signal } = await start(3, { 'snapshot.lock.timeout.ms': '20' });
      const locker = await db.session();
      await locker.query('begin; lock orders');
      await signal('execute-snapshot');
      const got = await db.follow();
      await got.waitFor('the status', () => got.seen.waiting.at(-1)?.includes('lock timeout'));
      await signal('log');
      await got.count(2);
      await locker.query('commit');
      await got.count(5);
      expect([got.ops(), got.seen.waiting.at(-1)]).toEqual([['c1', 'c2', 'r1', 'r2', 'r3'], undefined]);
    });

    it('reads a table with no key by a surrogate, ties and all', async () => {
      const { db, signal } = await start(25);
      await db.sql(
        'alter table orders replica identity full, drop constraint orders_pkey; alter table orders add part int not null default 0; update orders set part = id / 4',
      );
      await signal('execute-snapshot', { 'surrogate-key': 'part' });
      const got = await db.once();
      expect(
        reads(got.records)
          .map(({ value }) => value.after.id)
          .sort((a, b) => a - b),
      ).toEqual(range(1, 25));
    });

    it('adds a table by command: to the list, to the publication, then its rows', async () => {
      const { db } = await start(1);
      await db.sql(`create table items (id int primary key, note text); ${fill(1, 25, 'items')}`);
      const plan = await db.hook('snapshot', {
        tables: ['items'],
        config: db.config,
        positions: db.positions,
      });
      expect(await db.published()).toContain('items');
      await db.sql('delete from items where id = 5');
      Object.assign(db.config, plan.config);
      db.positions.push(...plan.positions);
      expect(reads((await db.once()).records).length).toBe(24);
      await mirrors(db, 'items');
    });
  });
});
