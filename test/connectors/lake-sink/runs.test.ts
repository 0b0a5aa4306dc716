import fs from 'node:fs';
import path from 'node:path';
import Database from 'libsql';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { parquetSink } from '../../../connectors/lake-sink/index.ts';
import { settingsFrom } from '../../../core/sdk/index.ts';
import { duck } from '../../support/duckdb.ts';
import { headrace } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { newLake, numbered, ORDERS, signal } from './lake.ts';

afterEach(() => vi.useRealTimers());

it('examples/nightly gives each run a folder, and marks it only when its source has finished too', async () => {
  const cwd = tempDir();
  const example = path.resolve(import.meta.dirname, '../../../config/examples/nightly');
  const run = async (dataDir) =>
    (await headrace(['run', example, '--once', '--data-dir', dataDir], { cwd })).code;
  const runs = () =>
    fs
      .readdirSync(`${cwd}/lake/shop`)
      .filter((name) => name.startsWith('run='))
      .sort();
  const database = new Database(`${cwd}/shop.db`);
  database.exec('create table other (id integer)');
  expect(await run('first')).toBe(1);
  expect(runs()).toEqual([]);

  database.exec(`create table orders (id integer primary key, country text);
    insert into orders values (1, 'de'), (2, 'fr'), (3, 'de')`);
  expect(await run('first')).toBe(0);
  database.exec(`insert into orders values (4, 'it')`);
  database.close();
  expect(await run('second')).toBe(0);

  const contents = runs().map(async (name) => ({
    marked: fs.existsSync(`${cwd}/lake/shop/${name}/_SUCCESS`),
    ...(
      await duck(`select list(id::int order by id) ids from '${cwd}/lake/shop/${name}/orders/*/*.parquet'`)
    )[0],
  }));
  expect(await Promise.all(contents)).toEqual([
    { marked: true, ids: [1, 2, 3] },
    { marked: true, ids: [1, 2, 3, 4] },
  ]);
});

describe("a run's folder", () => {
  const DAY = 86_400_000;
  function nightly() {
    vi.useFakeTimers({ toFake: ['Date'], now: 0 });
    const lake = newLake({ 'run.folder.format': 'MM-dd', 'filename.offset.zero.pad.width': '0' });
    const settings = settingsFrom(parquetSink.config, lake.config);
    const finish = (clusterId) =>
      parquetSink.finishRun(settings, { connectorName: 'test', clusterId, log: { info() {} } }, signal);
    const listing = () => lake.data().map((name) => name.replace(/^topics.|orders.*=\d.|\.parquet/g, ''));
    return { lake, finish, listing };
  }

  it('is shared by tasks that start on different days, until the run is marked', async () => {
    const { lake, finish, listing } = nightly();
    const second = { ...ORDERS, partition: 1 };
    await lake.run([numbered(0, 1)], { clusterId: 'A' });
    vi.setSystemTime(DAY);
    await lake.run([numbered(0, 1, second)], { clusterId: 'A', partitions: [second] });
    await finish('A');
    await lake.run([numbered(0, 2)], { clusterId: 'A' });
    expect(listing()).toEqual([
      '01-01/_SUCCESS',
      '01-01/orders+0+0+0',
      '01-01/orders+1+0+0',
      '01-02/orders+0+1+1',
    ]);
  });

  it('is one for tasks that start at the same moment', async () => {
    const { lake, listing } = nightly();
    const origins = [0, 1, 2].map((partition) => ({ ...ORDERS, partition }));
    await Promise.all(origins.map((origin) => lake.run([numbered(0, 1, origin)], { partitions: [origin] })));
    expect(listing().map(path.dirname)).toEqual(['01-01', '01-01', '01-01']);
  });

  it("of a failed run is neither added to nor marked by a fresh data directory's", async () => {
    const { lake, finish, listing } = nightly();
    const fresh = { ...ORDERS, topicId: 'B' };
    await lake.run([numbered(0, 1)], { clusterId: 'A' });
    await lake.run([numbered(0, 2, fresh)], { clusterId: 'B', partitions: [fresh] });
    await finish('B');
    expect(listing()).toEqual(['01-01-2/_SUCCESS', '01-01-2/orders+0+0+1+B', '01-01/orders+0+0+0']);
  });

  it('is not used again after it has been moved away, and is marked though it has no files', async () => {
    const { lake, finish, listing } = nightly();
    await finish('A');
    fs.rmSync(`${lake.dir}/topics/01-01`, { recursive: true });
    await finish('A');
    expect(listing()).toEqual(['01-01-2/_SUCCESS']);
  });
});
