import fs from 'node:fs';
import path from 'node:path';
import Database from 'libsql';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import connector from '../../../connectors/jdbc-source/index.ts';
import { headrace } from '../../support/headrace.ts';
import { startSource } from '../../support/task-context.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';
import { sqliteDatabase } from './databases.ts';
import { pollsLikeEveryDatabase } from './every-database.ts';
import { follow, readOnce, run } from './harness.ts';

const ROWS = (count) => `with recursive n(i) as (select 1 union all select i + 1 from n where i < ${count})`;

function newFile(sql, parameters = '') {
  const file = `${tempDir()}/a.db`;
  const writer = new Database(file, { timeout: 30_000 });
  writer.exec(sql);
  return { file, writer, config: { 'connection.url': `jdbc:sqlite:${file}${parameters}`, mode: 'bulk' } };
}

describe('JDBC source on SQLite', () => {
  const db = sqliteDatabase();
  pollsLikeEveryDatabase(db);
  const one = async (type, literal) =>
    (await db.table('bulk', `insert into @ values (7, ${literal})`, `id ${db.id}, v ${type}`)).config;

  it.each([
    ['int', '-9223372036854775808', 'int64', -(2n ** 63n)],
    ['unsigned big int', '9223372036854775807', 'int64', 2n ** 63n - 1n],
    ['boolean', 'true', 'boolean', true],
    ['double', '0.1 + 0.2', 'float64', 0.1 + 0.2],
    ['numeric', '1e21', 'string', '1000000000000000000000'],
    ['nvarchar(9)', "'é' || char(0) || '😀'", 'string', 'é\0😀'],
    [
      'decimal text(23,2)',
      "'123456789012345678901.25'",
      'bytes',
      { unscaled: 12345678901234567890125n, scale: 2 },
    ],
    ['decimal text', "'123456789012345678901.25'", 'string', '123456789012345678901.25'],
    ['text', "''", 'string', ''],
    ['blob', "x'00ff'", 'bytes', Buffer.of(0, 255)],
    ['blob', "x''", 'bytes', Buffer.alloc(0)],
    ['uuid', "'a-b'", 'string', 'a-b'],
    ['date', "'1970-01-03'", 'int32', 2],
    ['date', '86400000', 'int32', 1],
    ['time', "'00:01:02.5'", 'int32', 62_500],
    ['datetime', "'1970-01-01T09:00+09:00'", 'int64', 0],
    ['timestamp', '-1500', 'int64', -1500],
    ['', '3', 'int64', 3],
    ['', '0.5', 'float64', 0.5],
  ])('reads "%s" holding %s', async (type, literal, fieldType, value) => {
    const { records } = await readOnce(await one(type, literal));
    expect([records[0].valueSchema.fields[1].schema.type, records[0].value.v]).toEqual([fieldType, value]);
  });

  it.each([
    ['integer', "'12 apples'", '12 apples'],
    ['integer', '1.5', '1.5'],
    ['boolean', '2', '2'],
    ['numeric(10,2)', '1.005', '1.005'],
    ['numeric(3,1)', '100', '100'],
    ['real', "'high'", 'high'],
    ['text', "x'61'", '\\x61'],
    ['text', "cast(x'61ff' as text)", '\\x61ff'],
    ['blob', "'a'", 'a'],
    ['date', "'2023-02-29'", '2023-02-29'],
    ['date', "'2024-01-01 12:00'", '2024-01-01 12:00'],
    ['datetime', '2460310.5', '2460310.5'],
    ['time', "'25:00'", '25:00'],
  ])('sets aside "%s" holding %s, unaltered', async (type, literal, text) => {
    const { seen, records } = await readOnce(await one(type, literal), { tolerate: true });
    expect([records, JSON.parse(seen.inputs[0])]).toEqual([[], { id: '7', v: text }]);
    expect(seen.rejected[0].message).toMatch(/the row with id=7, column "v": the \w+ is not/);
  });

  it('orders times of every spelling together, and refuses what is no time', async () => {
    const times = "(1, '2024-01-01T10:00:00+09:00'), (2, 1704074400000), (3, '2024-01-01 03:00')";
    const { name, config } = await db.table('timestamp', `insert into @ values ${times}`);
    expect((await readOnce(config)).ids()).toEqual([1, 2, 3]);
    await expect(readOnce({ ...config, 'db.timezone': 'Asia/Tokyo' })).rejects.toThrow(
      /mix wall times with instants/,
    );
    await db.exec(`insert into ${name} values (4, 'soon')`);
    await expect(readOnce(config)).rejects.toThrow(/holds "soon", which is not a time/);
  });

  it('reads a date only when its day is over, though the day has 25 hours', async () => {
    const { config } = await db.table(
      'timestamp',
      "insert into @ values (1, '2023-11-05')",
      'id int, at date not null',
    );
    const clock = vi.spyOn(Date, 'now');
    onTestFinished(() => clock.mockRestore());
    const idsAt = async (time) => {
      clock.mockReturnValue(Date.parse(time));
      return (await readOnce({ ...config, 'db.timezone': 'America/New_York' })).ids();
    };
    expect([await idsAt('2023-11-05T23:59-05:00'), await idsAt('2023-11-06T00:01-05:00')]).toEqual([[], [1]]);
  });

  it('refuses a cursor of seconds that it would take for milliseconds, and so read before its second ends', async () => {
    const { config } = await db.table(
      'timestamp',
      'insert into @ values (1, 1704067200)',
      'id int, at integer not null',
    );
    await expect(readOnce(config)).rejects.toThrow(/date_precision=SECONDS/);
    const { positions } = await readOnce({ ...config, 'connection.date_precision': 'SECONDS' });
    expect(positions.at(-1).offset.timestamp).toBe(1704067200000);
  });

  it.each(["'x'", '1.5'])('refuses the id %s beside a timestamp, rather than repeat its row', async (id) => {
    const { config } = await db.table(
      'timestamp+incrementing',
      `insert into @ values (${id}, '2024-01-01')`,
      'id int not null, at datetime not null',
    );
    await expect(
      readOnce({ ...config, 'incrementing.column.name': 'id' }, { tolerate: true }),
    ).rejects.toThrow(/not an integer/);
  });

  it('warns of row ids, which are given out again after a delete', async () => {
    const warnings = async (id) =>
      (await readOnce((await db.table('incrementing', '', `id ${id}`)).config)).warnings();
    expect(await warnings('integer primary key')).toEqual([expect.stringContaining('AUTOINCREMENT')]);
    expect(await warnings('integer primary key autoincrement')).toEqual([]);
  });

  it('waits for a writer though a row is dated in the future', async () => {
    const { config, writer } = newFile(`create table t (id int, at text not null);
      insert into t values (1, '2024-01-01'), (9, '9999-12-31'); begin; insert into t values (2, '2024-01-01')`);
    const got = await follow({ ...config, mode: 'timestamp', 'timestamp.column.name': 'at' });
    await until('a poll', () => got.seen.waiting.length + got.positions.length > 0);
    expect(got.ids()).toEqual([]);
    writer.exec('commit');
    await until('the rows', () => got.records.length >= 2);
    expect(got.ids()).toEqual([1, 2]);
  });

  it('does not read ahead of the clock when an empty table gets instants in the middle of a poll', async () => {
    const { config, writer } = newFile(
      'create table a (at datetime not null); create table b (at datetime not null); insert into a values (1)',
    );
    const { records } = await readOnce(
      { ...config, mode: 'timestamp', 'timestamp.column.name': 'at', 'db.timezone': 'Asia/Tokyo' },
      { stopAt: () => void writer.exec(`insert into b values (${Date.now() + 3_600_000})`) },
    );
    expect(records.map(({ topic }) => topic)).toEqual(['a']);
  });

  it('reads a file in UTF-16', async () => {
    const { config } = newFile(
      "pragma encoding = 'UTF-16be'; create table t (v text); insert into t values ('é😀')",
    );
    expect((await readOnce(config)).values).toEqual([{ v: 'é😀' }]);
  });

  it('fails on a file that is missing or no database, and makes none', async () => {
    const file = `${tempDir()}/a.db`;
    const config = { 'connection.url': `jdbc:sqlite:${file}`, mode: 'bulk' };
    await expect(readOnce(config)).rejects.toThrow(/a.db does not exist.*connection.url/);
    expect(fs.existsSync(file)).toBe(false);
    fs.writeFileSync(file, 'id,name\n'.repeat(100));
    await expect(readOnce(config)).rejects.toThrow(/not a database.*connection.url/);
  });

  it('starts again when another file takes the name of its own', async () => {
    const [old, next] = [1, 2].map((id) =>
      newFile(`create table t (id integer primary key); insert into t values (${id})`),
    );
    const got = await follow({ ...old.config, mode: 'incrementing' });
    await until('the row', () => got.records.length > 0);
    fs.renameSync(next.file, old.file);
    await expect(got.done).rejects.toMatchObject({
      name: 'TransientError',
      message: expect.stringContaining('replaced'),
    });
  });

  it('asks for a retry when a writer keeps its lock, and reads once it lets go', async () => {
    const { config, writer } = newFile('create table t (id int); insert into t values (1); begin exclusive');
    await expect(readOnce({ ...config, 'connection.busy_timeout': '30' })).rejects.toMatchObject({
      name: 'TransientError',
    });
    setTimeout(() => writer.exec('commit'), 100);
    expect((await readOnce({ ...config, 'connection.busy_timeout': '60000' })).ids()).toEqual([1]);
  });

  it.each(['wal', 'delete'])(
    'waits for a writer that adds to the latest second, in journal mode %s',
    async (journal) => {
      const insert = (id) => `insert into t values (${id}, '2024-01-01 00:00:00')`;
      const { config, writer } = newFile(
        `pragma journal_mode = ${journal}; create table t (id int, at text not null); ${insert(1)}; begin; ${insert(2)}`,
      );
      const got = await follow({ ...config, mode: 'timestamp', 'timestamp.column.name': 'at' });
      await until('the wait', () => got.seen.waiting.at(-1)?.includes('open transaction'));
      writer.exec('commit');
      await until('the rows', () => got.records.length >= 2);
      expect(got.ids()).toEqual([1, 2]);
    },
  );

  it('holds no lock while its reader is slow, and bounds a batch in bytes', async () => {
    const { config, writer } = newFile(
      `create table t (v text); ${ROWS(30)} insert into t select hex(zeroblob(200000)) from n`,
    );
    const { task } = await startSource(connector, config);
    onTestFinished(() => task.close());
    const batches = task.read(new AbortController().signal)[Symbol.asyncIterator]();
    const sizes = [(await batches.next()).value.records.length];
    writer.exec('delete from t');
    for await (const { records } of batches) sizes.push(records.length);
    expect(sizes).toEqual(Array(15).fill(2));
  });

  it('leaves the thread free during a long query, and stops without waiting for it', async () => {
    const { config, writer } = newFile(
      'create table t (v int); insert into t values (1); pragma busy_timeout = 0',
    );
    const got = await run({
      ...config,
      'topic.prefix': 'q',
      query: `${ROWS(5e6)} select v from t, n where i < 0`,
    });
    const isLocked = () => {
      try {
        return void writer.exec('begin exclusive; rollback');
      } catch {
        return true;
      }
    };
    let looks = 0;
    await until('the query to run', () => (looks = isLocked() ? looks + 1 : 0) === 5);
    await got.stop();
    expect(isLocked()).toBe(true);
    await until('the lock to go', () => !isLocked());
  });

  it('runs the example', async () => {
    const cwd = tempDir();
    new Database(`${cwd}/shop.db`).exec(
      `create table orders (id integer primary key autoincrement, product text); insert into orders values (1, 'tea')`,
    );
    const example = path.resolve(import.meta.dirname, '../../../config/examples/sqlite');
    const { code, stderr } = await headrace(['run', example, '--once', '--log-level', 'warn'], { cwd });
    expect([code, stderr, fs.readFileSync(`${cwd}/orders.jsonl`, 'utf8')]).toEqual([
      0,
      '',
      '{"id":1,"product":"tea"}\n',
    ]);
  });
});
