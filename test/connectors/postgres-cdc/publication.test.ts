import { describe, expect, it } from 'vitest';
import { noPostgres } from '../../servers/postgres.ts';
import { brief, database, fill, ORDERS, replay, usePostgres } from './harness.ts';

const LATER = 'create table later (id int primary key, note text);';
const PARTS = `create table parts (id int primary key, note text) partition by range (id);
  create table parts_low partition of parts for values from (0) to (10);
  create table parts_high (note text, id int primary key); alter table parts attach partition parts_high for values from (10) to (20);`;

describe.skipIf(noPostgres)('the publication', () => {
  const server = usePostgres();
  const topics = (records) => records.map((record) => `${record.topic.split('.')[2]} ${brief(record)}`);

  it('names only captured tables, so an uncaptured table with no key can still be updated', async () => {
    const db = await database(server, `${ORDERS} create table scratch as select 1 as n`, {
      'table.include.list': 'public.orders',
    });
    await db.once();
    expect(await db.published()).toEqual(['orders']);
    expect(await db.sql('update scratch set n = 2 returning n')).toEqual([{ n: 2 }]);
  });

  it('is not made with a table whose updates it would break, until the printed statement is run', async () => {
    const db = await database(server, 'create table scratch as select 1 as n');
    const error = await db.failure();
    expect([error.name, await db.slot(), await db.published()]).toEqual(['FatalError', undefined, []]);
    await db.sql(/ALTER TABLE.*?;/.exec(error.message)[0]);
    await db.once();
    await db.sql('update scratch set n = 2');
    expect((await db.once()).records).toMatchObject([
      { key: null, value: { before: { n: 1 }, after: { n: 2 } } },
    ]);
  });

  it.each([
    ['all_tables', ['orders', 'scratch']],
    ['filtered', ['orders']],
    ['no_tables', []],
  ])('under publication.autocreate.mode=%s has %j', async (mode, tables) => {
    const db = await database(server, `${ORDERS} create table scratch ()`, {
      'publication.autocreate.mode': mode,
      'table.include.list': 'public.orders',
    });
    const got = await db.once();
    expect(await db.published()).toEqual(tables);
    expect(got.warnings().includes('ADD TABLE ONLY "public"."orders";')).toBe(mode === 'no_tables');
  });

  it('under disabled is never made, and under filtered is narrowed to the captured tables', async () => {
    const db = await database(server, ORDERS + LATER, {
      'publication.autocreate.mode': 'disabled',
      'publication.name': 'Mine',
    });
    await db.sql(/CREATE PUBLICATION "mine".*;/.exec((await db.failure()).message)[0]);
    await db.once();
    await db.once({
      config: { 'publication.autocreate.mode': 'filtered', 'table.exclude.list': 'public.later' },
    });
    expect(await db.published()).toEqual(['orders']);
  });

  it('gains a table that is made later, with the rows that it had by then', async () => {
    const db = await database(server, ORDERS);
    const got = await db.follow();
    await got.streaming();
    await db.sql(LATER + fill(1, 2, 'later'));
    await got.count(2);
    await db.sql(fill(3, 3, 'later'));
    await got.count(3);
    await got.stop();
    await db.once();
    expect(topics(db.records)).toEqual(['later r1', 'later r2', 'later c3']);
  });

  it('loses no row of a transaction that was open when its table joined', async () => {
    const db = await database(server, ORDERS);
    await db.once();
    await db.sql(LATER);
    const writer = await db.session();
    await writer.query(`begin; ${fill(1, 1, 'later')}`);
    const first = await db.follow();
    await first.streaming();
    await db.sql(fill(1, 1));
    await first.count(1);
    await first.stop();
    expect(await db.published()).toContain('later');
    await writer.query('commit');
    await db.once();
    expect(replay(db.records, 'later')).toEqual([{ id: 1, note: 'row 1' }]);
  });

  it('leaves out a later table with no key, says so in the status, and takes it once it has one', async () => {
    const db = await database(server, ORDERS);
    const got = await db.follow();
    await got.streaming();
    await db.sql('create table later as select 1 as id');
    await got.waitFor('the status', () => got.seen.waiting.at(-1)?.includes('REPLICA IDENTITY FULL'));
    await db.sql('update later set id = 2');
    await db.sql('alter table later add primary key (id)');
    await got.count(1);
    expect([got.ops(), got.seen.waiting.at(-1)]).toEqual([['r2'], undefined]);
  });

  it("is not altered when it is someone else's, and a table that they add or put back is read whole", async () => {
    const db = await database(
      server,
      `${ORDERS}${LATER} create publication dbz_publication for table orders`,
    );
    expect((await db.once()).warnings()).toMatch(/Changes to public.later are not captured/);
    expect(await db.published()).toEqual(['orders']);
    await db.sql(`alter publication dbz_publication drop table orders; ${fill(1, 1)}${fill(2, 2, 'later')}`);
    await db.sql('alter publication dbz_publication add table orders, later');
    expect(topics((await db.once()).records).sort()).toEqual(['later r2', 'orders r1']);
  });

  it('for all tables streams a later table with no snapshot', async () => {
    const db = await database(server, '', { 'publication.autocreate.mode': 'all_tables' });
    await db.once();
    await db.sql(LATER + fill(1, 1, 'later'));
    expect((await db.once()).ops()).toEqual(['c1']);
  });

  it.each([
    ['an unlogged table', 'create unlogged table parts (id int primary key, note text);'],
    ['a partitioned table', PARTS],
  ])('for all tables has %s read whole once the printed statement is run', async (_, schema) => {
    const db = await database(server, `${schema} create publication dbz_publication for all tables`, {
      'table.include.list': 'public.parts',
    });
    const [cure] = /ALTER .*?;/.exec((await db.once()).warnings());
    await db.sql(fill(1, 2, 'parts'));
    await db.sql(cure);
    expect((await db.once()).ops()).toEqual(['r1', 'r2']);
    expect((await db.once()).ops()).toEqual([]);
  });

  it('is reported when it sends only some rows or columns, which a snapshot does not heed', async () => {
    const db = await database(
      server,
      `${ORDERS}${LATER} create publication dbz_publication for table orders (id), later where (id > 1)`,
    );
    const warnings = (await db.once()).warnings();
    expect(warnings).toMatch(/public\.orders.*column\.exclude\.list/);
    expect(warnings).toMatch(/public\.later.*snapshot\.select\.statement\.overrides/);
  });

  it('is made for a slot that is older, and the snapshot covers what the slot held', async () => {
    const db = await database(server, ORDERS);
    await db.sql(`select pg_create_logical_replication_slot('${db.name}', 'pgoutput')`);
    await db.sql(fill(1, 1));
    await db.once();
    await db.sql(fill(2, 2));
    await db.once();
    expect(db.records.map(brief)).toEqual(['r1', 'c2']);
  });

  it('sends a partitioned table as one table and one topic, later partitions too', async () => {
    const db = await database(server, PARTS + fill(9, 10, 'parts'), { 'table.include.list': 'public.parts' });
    await db.once();
    await db.sql(
      `create table parts_top partition of parts for values from (20) to (30); update parts set id = 21 where id = 9; ${fill(11, 11, 'parts')}`,
    );
    await db.once();
    expect(topics(db.records)).toEqual(['r9', 'r10', 'd9', '-9', 'c21', 'c11'].map((op) => `parts ${op}`));
    expect(replay(db.records, 'parts')).toEqual(await db.sql('select * from parts order by id'));
  });

  it.each([
    [{}, ['parts_low r9', 'parts_high c10']],
    [{ 'publish.via.partition.root': 'true' }, ['parts r9', 'parts c10']],
  ])('with partitions captured too and %j gives %j', async (config, expected) => {
    const db = await database(server, PARTS + fill(9, 9, 'parts'), config);
    await db.once();
    await db.sql(fill(10, 10, 'parts'));
    await db.once();
    expect(topics(db.records)).toEqual(expected);
  });

  it.each(['column.exclude.list', 'column.mask.with.3.chars'])(
    'warns when %s names a partitioned table and misses its partitions',
    async (key) => {
      const db = await database(server, PARTS, { [key]: 'public.parts.note,public.parts_low.note' });
      await db.hook('check');
      expect(db.hookWarnings.join()).toContain('partition public.parts_high');
      expect((await db.once()).warnings()).toContain('partition public.parts_high');
      expect((await db.once({ config: { [key]: 'public.parts.*.note' } })).warnings()).toBe('');
    },
  );

  it('gains a partitioned table that is made later', async () => {
    const db = await database(server, ORDERS, { 'table.include.list': 'public.orders,public.parts' });
    expect((await db.once()).warnings()).toContain('"public.parts" matches no table');
    await db.sql(PARTS + fill(9, 9, 'parts'));
    await db.once();
    await db.sql(fill(10, 10, 'parts'));
    await db.once();
    expect(topics(db.records)).toEqual(['parts r9', 'parts c10']);
  });

  it('is reported when it drops operations, or cannot send a captured table', async () => {
    const db = await database(
      server,
      `${PARTS} create unlogged table fleeting (id int primary key); create publication dbz_publication for all tables with (publish = 'insert')`,
      {
        'table.include.list': 'public.parts,public.fleeting',
        'plugin.name': 'decoderbufs',
      },
    );
    const warnings = (await db.once()).warnings();
    for (const text of [
      'sends no update or delete',
      'SET (publish_via_partition_root = true);',
      '"fleeting" SET LOGGED;',
      'not with decoderbufs',
    ])
      expect(warnings).toContain(text);
  });

  it('is dropped on release with the last slot of the database, if a connector made it', async () => {
    const db = await database(server, ORDERS);
    await db.once();
    await db.sql("select pg_create_logical_replication_slot('rival', 'pgoutput')");
    await db.hook('release');
    expect([await db.slot(), await db.published()]).toEqual([undefined, ['orders']]);
    await db.sql("select pg_drop_replication_slot('rival')");
    await db.hook('release');
    expect(await db.published()).toEqual([]);
    await db.sql('create publication dbz_publication for table orders');
    await db.hook('release');
    expect(await db.published()).toEqual(['orders']);
  });
});
