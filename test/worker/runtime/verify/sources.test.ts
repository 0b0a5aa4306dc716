import { setTimeout } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Runs } from '../../../../dist/worker/runtime/verify/runs.js';
import { sqlite } from '../../../connectors/jdbc-sink/databases.ts';
import { noMariadb, startMysql } from '../../../servers/mysql.ts';
import { noPostgres, startPostgres } from '../../../servers/postgres.ts';
import { until } from '../../../support/until.ts';
import { checking, meanwhile, QUICK_RETENTION } from './checking.ts';

const VALUES = Array.from({ length: 200 }, (_, at) => `(${at + 1}, 0)`);
const placed = ({ listed }) => listed.map(({ kind, in: where, key }) => `${kind} ${key} in ${where}`);

/** `unseen` makes changes that the source never hears of. */
const SOURCES = {
  async postgres() {
    const server = await startPostgres(['wal_level=logical']);
    await server.query(`create table items (id int primary key, n int); insert into items values ${VALUES};
      create publication dbz_publication for table items`);
    return {
      ...{ server, table: 'items', topic: 'db.public.items' },
      config: {
        'connector.class': 'PostgresConnector',
        'database.user': 'postgres',
        'database.dbname': 'postgres',
      },
      async unseen(sql) {
        await server.query(`alter publication dbz_publication set (publish = 'truncate')`);
        await server.query(sql);
        await server.query(
          `alter publication dbz_publication set (publish = 'insert, update, delete, truncate')`,
        );
      },
    };
  },
  async mariadb() {
    const server = await startMysql('mariadb', ['--log-bin=binlog', '--binlog-format=ROW', '--server-id=1']);
    await server.query(
      `create database shop; create table shop.items (id int primary key, n int); insert into shop.items values ${VALUES}`,
    );
    return {
      ...{ server, table: 'shop.items', topic: 'db.shop.items' },
      config: {
        'connector.class': 'MariaDbConnector',
        'database.user': 'root',
        'database.server.id': '77',
        'database.include.list': 'shop',
      },
      unseen: (sql) => server.query(`set sql_log_bin = 0; ${sql}; set sql_log_bin = 1`),
    };
  },
};

async function copying(topic, own = {}) {
  const [db, w] = [await sqlite(), await checking(QUICK_RETENTION)];
  onTestFinished(async () => (await w.stop(), db.stop()));
  await db.sql('pragma journal_mode = wal');
  await w.add('sql', {
    ...{
      'connector.class': 'JdbcSink',
      'connection.url': db.url,
      topics: topic,
      'table.name.format': 'copy',
    },
    ...{
      'insert.mode': 'upsert',
      'pk.mode': 'record_key',
      'delete.enabled': 'true',
      'auto.create': 'true',
      ...own,
    },
  });
  const copy = () => db.sql('select id, n from copy order by id');
  return {
    ...w,
    db,
    copy,
    filled: () => until('the copy', async () => (await copy().catch(() => [])).length === 200),
  };
}

describe('verifying against the source', () => {
  for (const [name, absent] of Object.entries({ postgres: noPostgres, mariadb: noMariadb })) {
    it.skipIf(absent)(`finds and mends what capture from ${name} missed, under live writes`, async () => {
      const { server, table, topic, config, unseen } = await SOURCES[name]();
      onTestFinished(() => server.stop());
      const w = await copying(topic);
      await w.add('db', {
        ...{
          ...config,
          'database.hostname': '127.0.0.1',
          'database.port': String(server.port),
          'topic.prefix': 'db',
        },
        // These fields tell of the event, so the table cannot match them.
        ...{
          transforms: 'row',
          'transforms.row.type': 'ExtractNewRecordState',
          'transforms.row.add.fields': 'op,ts_ms,source.ts_ms',
        },
      });
      await w.filled();
      await w.drained('sql', topic);
      await w.expire(topic);
      await server.query(`update ${table} set n = 1 where id <= 100`);
      await unseen(
        `update ${table} set n = 7 where id in (1, 150); delete from ${table} where id in (2, 151); insert into ${table} values (300, 0)`,
      );

      const stop = meanwhile(async (turn) => {
        await server.query(`update ${table} set n = ${turn} where id % 50 = ${10 + (turn % 30)}`);
        await setTimeout(10);
      });
      const report = await w.verify('sql', { source: true, repair: true, removeExtras: true }).finally(stop);
      expect(placed(report.repair.found)).toEqual([
        ...['different 1 in topic', 'extra 2 in topic', 'different 150 in destination'],
        ...['extra 151 in destination', 'missing 300 in destination'],
      ]);
      expect([report.matches, (await w.verify('sql', { source: true })).matches]).toEqual([true, true]);
      const truth = await server.query(`select id, n from ${table} order by id`);
      expect(await w.copy()).toEqual(truth.map(({ id, n }) => [String(id), String(n)]));
    });
  }

  it('finds an update that polling by id cannot see, and moves no position', async () => {
    const shop = await sqlite();
    onTestFinished(shop.stop);
    await shop.sql(
      `pragma journal_mode = wal; create table items (id integer primary key autoincrement, n int); insert into items values ${VALUES}`,
    );
    const w = await copying('items', {
      'pk.mode': 'record_value',
      'pk.fields': 'id',
      'delete.enabled': 'false',
    });
    await w.add('db', {
      'connector.class': 'JdbcSource',
      'connection.url': shop.url,
      mode: 'incrementing',
      'poll.interval.ms': '50',
      'topic.prefix': '',
    });
    await w.filled();
    await shop.sql(
      'update items set n = 5 where id = 9; delete from items where id = 10; insert into items values (201, 0)',
    );
    const { repair, differences } = await w.verify('sql', { source: true, repair: true });
    expect([placed(repair.found), placed(differences)]).toEqual([
      ['different 9 in topic', 'extra 10 in topic'],
      ['extra 10 in topic'],
    ]);
    expect((await w.verify('sql', { source: true, repair: true, removeExtras: true })).matches).toBe(true);
    expect(await w.copy()).toEqual(await shop.sql('select id, n from items order by id'));
    expect(await w.offsets('db')).toMatchObject([{ offset: { incrementing: '201' } }]);
  });
});

const MEND_ALL = { source: true, repair: true, removeExtras: true };

async function polled(own = {}, topics = 'items') {
  const shop = await sqlite();
  onTestFinished(shop.stop);
  await shop.sql(
    `pragma journal_mode = wal; create table items (id integer primary key autoincrement, n int); insert into items values ${VALUES}`,
  );
  const w = await copying(topics, {
    'pk.mode': 'record_value',
    'pk.fields': 'id',
    'delete.enabled': 'false',
  });
  const source = { 'connector.class': 'JdbcSource', 'connection.url': shop.url, 'topic.prefix': '' };
  await w.add('db', { ...source, mode: 'incrementing', 'poll.interval.ms': '50', ...own });
  await w.filled();
  return { ...w, shop };
}

const withPayload = (record, payload) => ({
  ...record,
  value: Buffer.from(JSON.stringify({ ...JSON.parse(Buffer.from(record.value).toString()), payload })),
});

describe('a repair from the source', () => {
  it('reads the whole table though the source polls it by pages', async () => {
    const w = await polled({ 'query.suffix': 'LIMIT 50' });
    const { compared, repair } = await w.verify('sql', MEND_ALL);
    expect([compared.sourceRows, repair.removed, (await w.copy()).length]).toEqual([200, 0, 200]);
  });

  it('leaves the rows of another topic, whose records have expired', async () => {
    const w = await polled({}, 'items,more');
    const [model] = await w.read('items');
    await w.produce('more', withPayload(model, { id: 500, n: 0 }));
    await until('the other row', async () => (await w.copy()).length === 201);
    await w.verify('sql');
    await w.expire('more');
    const { unexplained } = await w.verify('sql', MEND_ALL);
    expect([unexplained, (await w.copy()).length]).toEqual([1, 201]);
  });

  it('gives a change that raced it the last word, though it is cancelled just then', async () => {
    const w = await polled();
    await w.shop.sql('update items set n = 5 where id = 9');
    const started = vi.spyOn(Runs.prototype, 'start');
    onTestFinished(() => started.mockRestore());
    const write = w.worker.cluster.write.bind(w.worker.cluster);
    vi.spyOn(w.worker.cluster, 'write').mockImplementationOnce(async (records) => {
      await write([withPayload(records[0], { id: 9, n: 6 })]);
      await write(records);
      const [runs] = started.mock.contexts;
      void runs.cancel('sql', runs.list('sql')[0].id);
    });
    expect((await w.finish('sql', 'verify', MEND_ALL)).state).toBe('cancelled');
    await w.drained('sql', 'items');
    expect(await w.db.sql('select n from copy where id = 9')).toEqual([['6']]);
  });

  it.skipIf(noPostgres)('passes on nothing that is masked, or that the publication holds back', async () => {
    const { server, topic, config } = await SOURCES.postgres();
    onTestFinished(() => server.stop());
    await server.query(`alter table items add card text, add pin text; update items set card = 'c-4111', pin = 'p-4111';
      alter publication dbz_publication set table items (id, n, card)`);
    const w = await copying(topic);
    const source = {
      ...config,
      ...{ 'database.hostname': '127.0.0.1', 'database.port': String(server.port), 'topic.prefix': 'db' },
      ...{ 'snapshot.mode': 'no_data', 'column.mask.with.3.chars': 'public.items.card' },
    };
    await w.add('db', source);
    await until('a change', async () => {
      await server.query('update items set n = n + 1 where id = 1');
      return (await w.copy().catch(() => [])).length > 0;
    });
    expect((await w.finish('sql', 'verify', MEND_ALL)).error).toMatch(/holds back pin.*column.exclude.list/);

    await w.add('db', { ...source, 'column.exclude.list': 'public.items.pin' });
    expect(await w.verify('sql', MEND_ALL)).toMatchObject({ matches: true, repair: { appended: 199 } });
    expect((await w.read(topic)).filter(({ value }) => /[cp]-4111/.test(String(value)))).toEqual([]);

    await server.query('alter publication dbz_publication set table items where (id < 10)');
    expect((await w.finish('sql', 'verify', MEND_ALL)).error).toMatch(/only some rows/);
  });
});
