import { setTimeout } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { sqlite } from '../../../connectors/jdbc-sink/databases.ts';
import { headrace } from '../../../support/headrace.ts';
import { checking, meanwhile, named, PLAIN_JSON, QUICK_RETENTION, rows, THE_SIX } from './checking.ts';

async function tableSink(own = {}, { partitions = 3, columns = '', worker = {} } = {}) {
  const db = await sqlite();
  const w = await checking({ ...QUICK_RETENTION, ...worker });
  onTestFinished(async () => (await w.stop(), db.stop()));
  await db.sql(
    `pragma journal_mode = wal; create table items (id integer primary key, name text, n integer ${columns})`,
  );
  await w.cluster.createTopic('items', { partitions });
  await w.add('sql', {
    ...{
      'connector.class': 'JdbcSink',
      'connection.url': db.url,
      topics: 'items',
      'tasks.max': '2',
      ...PLAIN_JSON,
    },
    ...{
      'insert.mode': 'upsert',
      'pk.mode': 'record_key',
      'pk.fields': 'id',
      'delete.enabled': 'true',
      ...own,
    },
  });
  const load = async (list) => (await w.send('items', list), w.drained('sql', 'items'));
  return { ...w, db, load, table: () => db.sql('select * from items order by id') };
}

const DAMAGE = `delete from items where id in (7, 31, 99); update items set name = 'x' where id = 20;
  update items set n = null where id = 44; insert into items values (9000000, 'stray', 0)`;

describe('verifying a table', () => {
  it('names exactly the six rows that were tampered with, and passes after a repair', async () => {
    const { db, load, table, url, verify } = await tableSink({ 'exactly.once': 'true' });
    await load([...rows(1, 2000), ...rows(1, 50, { n: 1 }), 60, 61]);
    const [sound, offsets] = [await table(), await db.sql('select * from headrace_offsets')];
    expect(await verify('sql')).toMatchObject({ matches: true, compared: { records: 2052, entries: 1998 } });

    await db.sql(DAMAGE);
    const found = await headrace(['verify', 'sql', '--json', '--url', url]);
    expect([found.code, named(JSON.parse(found.stdout).differences)]).toEqual([1, THE_SIX]);

    const kept = await headrace(['verify', 'sql', '--repair', '--url', url]);
    expect(kept.code).toBe(1);
    expect(kept.stdout).toMatch(/different +items +20 +items-\d offset \d+ +name is "x", not "item 20"/);
    expect(kept.stdout).toContain('Still 0 missing, 0 different and 1 extra');
    expect(await table()).toEqual([...sound, ['9000000', 'stray', '0']]);

    expect((await headrace(['verify', 'sql', '--repair', '--remove-extras', '--url', url])).code).toBe(0);
    expect([await table(), await db.sql('select * from headrace_offsets')]).toEqual([sound, offsets]);
  });

  it('raises no alarm under live writes and deletes, and a repair brings back no older value', async () => {
    const { db, drained, load, send, table, verify } = await tableSink();
    await load(rows(1, 500));
    const last = new Map(rows(1, 500).map((row) => [row.id, row]));
    const stop = meanwhile(async (turn) => {
      const changed = rows(101 + ((turn * 37) % 380), 120 + ((turn * 37) % 380), { n: turn });
      const gone = 101 + ((turn * 91) % 400);
      await send('items', [...changed, gone]);
      for (const row of changed) last.set(row.id, row);
      last.delete(gone);
      await setTimeout(2);
    });
    for (let round = 0; round < 3; round++) expect((await verify('sql')).differences.listed).toEqual([]);
    await db.sql('delete from items');
    const report = await verify('sql', { repair: true });
    await stop();
    await drained('sql', 'items');
    expect(report.repair.found.missing).toBeGreaterThanOrEqual(100);
    const expected = [...last.values()]
      .sort((a, b) => a.id - b.id)
      .map((row) => Object.values(row).map(String));
    expect([report.matches, await table()]).toEqual([true, expected]);
  });

  it('applies transforms and filters, and lists dead letters apart', async () => {
    const w = await tableSink(
      {
        ...{ 'errors.tolerance': 'all', 'errors.deadletterqueue.topic.name': 'dead' },
        ...{ transforms: 'drop,mask', predicates: 'gone', 'predicates.gone.type': 'RecordIsTombstone' },
        ...{ 'transforms.mask.type': 'MaskField$Value', 'transforms.mask.fields': 'name' },
        ...{ 'transforms.drop.type': 'Filter', 'transforms.drop.predicate': 'gone' },
      },
      { partitions: 1, columns: 'check (n >= 0)' },
    );
    await w.produce('items', { key: Buffer.from('1'), value: Buffer.from('{oops') });
    await w.load([...rows(1, 3), 2, ...rows(3, 4, { n: -1 })]);
    const report = await w.verify('sql');
    expect(report.matches).toBe(true);
    expect(report.deadLetters.listed.map(({ offset }) => offset).sort()).toEqual([0, 5, 6]);

    await w.db.sql('delete from items where id = 3');
    expect(await w.verify('sql', { repair: true })).toMatchObject({ repair: { written: 1 }, matches: true });
    expect([await w.table(), (await w.read('dead')).length]).toEqual([
      [1, 2, 3].map((id) => [`${id}`, '', '0']),
      3,
    ]);
  });

  it('calls nothing extra once the early records have expired', async () => {
    const { db, expire, finish, load, table, verify } = await tableSink();
    await load(rows(1, 10));
    await expire('items');
    expect((await finish('sql', 'verify', {})).error).toMatch(/nothing to compare.*--source/);
    await load([...rows(11, 12), 1]);
    await db.sql(`insert into items values (1, 'back', 0), (50, 'stray', 0)`);
    const report = await verify('sql', { repair: true, removeExtras: true });
    expect([named(report.repair.found), report.unexplained]).toEqual([['extra 1'], 10]);
    expect(await table()).toHaveLength(12);
  });

  it('does not pass a sink that has committed nothing', async () => {
    const w = await tableSink();
    await w.worker.setTarget('sql', 'PAUSED');
    await w.send('items', rows(1, 3));
    expect((await w.finish('sql', 'verify', {})).error).toMatch(/committed none/);
  });

  it('mends a row that several records made, and a table of plain inserts', async () => {
    const merged = await tableSink();
    await merged.load([
      { id: 1, name: 'first' },
      { id: 1, n: 5 },
    ]);
    await merged.db.sql('delete from items');
    await merged.verify('sql', { repair: true });
    expect(await merged.table()).toEqual([['1', 'first', '5']]);

    const plain = await tableSink({
      'insert.mode': 'insert',
      'pk.mode': 'none',
      'pk.fields': '',
      'delete.enabled': 'false',
    });
    await plain.load(rows(1, 2));
    await plain.db.sql('update items set n = 9');
    expect((await plain.verify('sql', { repair: true })).repair.written).toBe(2);
    expect(await plain.db.sql('select n from items')).toEqual([['0'], ['0']]);
  });

  it('does not pass, or remove anything, when the table has lost a column', async () => {
    const { db, load, table, verify } = await tableSink();
    await load(rows(1, 3));
    await db.sql('alter table items drop column n');
    const { differences } = await verify('sql', { repair: true, removeExtras: true });
    expect(differences).toMatchObject({ missing: 3, extra: 0 });
    expect(differences.listed[0].detail).toContain('has no column "n"');
    expect(await table()).toHaveLength(3);
  });

  it('refuses what it cannot do, and can be cancelled', async () => {
    const w = await tableSink();
    await w.sink('scripted');
    const refusal = async (route, body) =>
      Object.values((await w.call('POST', `/connectors/${route}`, body)).body).join(' ');
    expect(await refusal('nobody/verify', {})).toMatch(/^404/);
    expect(await refusal('scripted/verify', {})).toMatch(/^400 .*cannot be read back/);
    expect(await refusal('sql/verify', { removeExtras: true })).toMatch(/^400 .*only as part of a repair/);
    expect(await refusal('sql/verify', { repiar: true })).toMatch(/^400 "repiar"/);
    expect(await refusal('sql/verify', { source: true })).toMatch(/^400 No JDBC or change-capture source/);
    expect(await refusal('sql/rebuild', { into: 'x' })).toMatch(/^400 .*cannot be rebuilt/);

    await w.load(rows(1, 1));
    await w.db.sql('delete from items; begin immediate');
    const { id } = (await w.call('POST', '/connectors/sql/verify', { repair: true })).body;
    expect(await refusal('sql/verify', {})).toMatch(/^409 .*under way/);
    const cancelled = await w.call('DELETE', `/connectors/sql/runs/${id}`);
    await w.db.sql('rollback');
    expect(cancelled.body.state).toBe('cancelled');
    expect((await w.call('GET', '/connectors/sql/runs')).body).toMatchObject([{ id, state: 'cancelled' }]);

    await w.worker.setTarget('sql', 'PAUSED');
    await w.db.sql('delete from items');
    expect((await w.finish('sql', 'verify', { repair: true })).error).toMatch(
      /No running task of sql.*Resume/,
    );
  });
});
