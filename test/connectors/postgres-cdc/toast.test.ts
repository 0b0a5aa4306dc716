import { describe, expect, it, onTestFinished } from 'vitest';
import { noPostgres } from '../../servers/postgres.ts';
import { until } from '../../support/until.ts';
import { database, replay, usePostgres } from './harness.ts';

const PLACEHOLDER = '__debezium_unavailable_value';
const large = (seed) => `repeat(md5(${seed}::text) || E'\\t\\n\\\\', 100)`;
const table = (name, rows) => `create table ${name} (id int primary key, n int, body text, tags text[]);
  alter table ${name} alter body set storage external, alter tags set storage external;
  insert into ${name} select id, 0, ${large('id')}, array[${large('(-id)')}] from generate_series(1, ${rows}) id;`;

describe.skipIf(noPostgres)('large values that an update leaves untouched', () => {
  const server = usePostgres();
  const mirrors = async (db, name = 'docs') =>
    expect(replay(db.records, name)).toEqual(await db.sql(`select * from ${name} order by id`));

  it('are selected again, across tables and key changes, so that the compacted topic is the table', async () => {
    const db = await database(server, table('docs', 400) + table('notes', 5));
    await db.once();
    await db.sql(`update docs set n = 1; update notes set n = 1; update docs set id = 1000 where id = 1; update notes set body = 'short' where id = 2;
      update docs set id = 1001 where id = 1000; update docs set id = 1 where id = 2; delete from docs where id = 3`);
    const got = await db.once();
    await mirrors(db);
    await mirrors(db, 'notes');
    expect(Math.max(...got.batches)).toBeLessThan(350);
  });

  it('come from the old row under REPLICA IDENTITY FULL, even when the row is gone', async () => {
    const db = await database(server, table('docs', 1), {
      'replica.identity.autoset.values': 'public.do.*:FULL',
    });
    const [row] = (await db.once()).rows();
    await db.sql('update docs set n = 1; delete from docs');
    expect((await db.once()).rows()[0]).toEqual({ ...row, n: 1 });
  });

  it('are the placeholder when the row is gone, or when selecting is turned off', async () => {
    const db = await database(server, table('docs', 2));
    await db.once();
    await db.sql('update docs set n = 1 where id = 1; delete from docs where id = 1');
    expect((await db.once()).rows()[0]).toEqual({ id: 1, n: 1, body: PLACEHOLDER, tags: [PLACEHOLDER] });
    await db.sql('update docs set n = 1');
    const config = { 'unavailable.value.reselect': 'false', 'toasted.value.placeholder': 'hex:3f3f' };
    expect((await db.once({ config })).rows()).toEqual([{ id: 2, n: 1, body: '??', tags: ['??'] }]);
  });

  it('are found after their table and column were renamed', async () => {
    const db = await database(server, table('docs', 1));
    const [row] = (await db.once()).rows();
    await db.sql(
      'update docs set n = 1; alter table docs rename body to content; alter table docs rename to papers',
    );
    expect((await db.once()).rows()).toEqual([{ ...row, n: 1 }]);
  });

  it('are taken from the old key when the key itself is large', async () => {
    const db = await database(
      server,
      `create table docs (id text primary key, n int); alter table docs alter id set storage external;
      insert into docs values (repeat('k', 2500), 0)`,
    );
    await db.once();
    await db.sql('update docs set n = 1');
    expect((await db.once()).records).toMatchObject([{ key: { id: 'k'.repeat(2500) }, value: { op: 'u' } }]);
  });

  it("go to their own rows whatever the table's columns are called", async () => {
    const db = await database(
      server,
      `${table('docs', 5)} alter table docs rename body to place; alter table docs rename n to k0; alter table docs rename tags to wanted`,
    );
    await db.once();
    await db.sql('update docs set k0 = 1');
    await db.once();
    await mirrors(db);
  });

  it('are found by a key whose operators are off the search path', async () => {
    const db = await database(
      server,
      `create schema ext; create extension ltree schema ext; ${table('docs', 1)}
      alter table docs alter id type ext.ltree using id::text::ext.ltree`,
    );
    const [row] = (await db.once()).rows();
    await db.sql('update docs set n = 1');
    expect((await db.once()).rows()).toEqual([{ ...row, n: 1 }]);
  });

  it('in a key do not make an update look like no change', async () => {
    const db = await database(
      server,
      `create table docs (id text primary key, n int); alter table docs alter id set storage external;
      insert into docs values (repeat('k', 2500), 5)`,
      { 'skip.messages.without.change': 'true' },
    );
    await db.once();
    await db.sql('update docs set n = null');
    expect((await db.once()).rows()).toMatchObject([{ n: null }]);
  });

  it('are not selected, nor is a range of a snapshot, until queries can see the commit', async () => {
    const db = await database(
      server,
      `${table('docs', 1)} create table signals (id text primary key, type text, data text)`,
      { 'signal.data.collection': 'public.signals' },
    );
    await db.once();
    const standbys = (names) =>
      server
        .query(`alter system set synchronous_standby_names = '${names}'`)
        .then(() => server.query('select pg_reload_conf()'));
    await standbys('absent');
    onTestFinished(() => standbys(''));
    let probes = 0;
    const stalled = async (sql) => {
      const session = await db.session();
      const committed = session.query(sql);
      const isWaiting = async () =>
        (
          await db.sql(
            `select from pg_stat_activity where pid = ${session.processID} and wait_event = 'SyncRep'`,
          )
        ).length > 0;
      let isDone = false;
      void committed.then(() => (isDone = true));
      await until('the commit', async () => isDone || (await isWaiting()));
      return (
        !isDone && (() => db.sql(`select pg_cancel_backend(${session.processID})`).then(() => committed))
      );
    };
    await (
      await until('commits to stall', () => stalled(`create view probe${probes++} as select`))
    )();
    const got = await db.follow();

    let release = await stalled(`update docs set body = ${large("'new'")}; update docs set n = 1`);
    await got.waitFor('the wait to show', () => got.seen.waiting.at(-1)?.includes('visible'));
    await release();
    await got.count(2);
    await mirrors(db);

    release = await stalled(`update docs set n = 2, body = 'b', tags = null`);
    await db.sql(
      `set synchronous_commit = local; insert into signals values ('1', 'execute-snapshot', '{"data-collections": ["public.docs"]}')`,
    );
    await got.count(4);
    await db.sql("set synchronous_commit = local; insert into signals values ('2', 'log', null)");
    await got.waitFor('the stream to go on', () => got.ops().includes('c2'));
    await release();
    await got.waitFor('the snapshot', () => got.ops().includes('r1'));
    await mirrors(db);
  });
});
