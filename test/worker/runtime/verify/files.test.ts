import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { sqlite } from '../../../connectors/jdbc-sink/databases.ts';
import { duck } from '../../../support/duckdb.ts';
import { headrace } from '../../../support/headrace.ts';
import { until } from '../../../support/until.ts';
import { checking, PLAIN_JSON, QUICK_RETENTION, rows } from './checking.ts';

it('names a deleted Parquet file and a damaged one, and writes both again', async () => {
  const w = await checking(QUICK_RETENTION);
  const lake = path.join(w.dir, 'lake');
  await w.add('lake', {
    ...{
      'connector.class': 'HdfsSinkConnector',
      'format.class': 'io.confluent.connect.hdfs.parquet.ParquetFormat',
    },
    ...{ 'store.url': pathToFileURL(lake).href, 'flush.size': '100', topics: 'items', ...PLAIN_JSON },
  });
  await w.send('items', rows(1, 500));
  await w.drained('lake', 'items');
  const read = () => duck(`select id::int as id, name, n::int as n from '${lake}/**/*.parquet' order by id`);
  const files = fs
    .readdirSync(lake, { recursive: true })
    .filter((name) => name.endsWith('.parquet'))
    .sort();
  expect(await w.verify('lake')).toMatchObject({ matches: true, compared: { records: 500, files: 5 } });

  fs.rmSync(path.join(lake, files[1]));
  fs.truncateSync(path.join(lake, files[3]), 100);
  const { matches, differences } = await w.verify('lake');
  expect(matches).toBe(false);
  expect(differences.listed).toMatchObject([
    { kind: 'missing', target: expect.stringContaining(files[1]), records: 100 },
    { kind: 'different', target: expect.stringContaining(files[3]) },
  ]);
  expect(await w.verify('lake', { repair: true })).toMatchObject({ matches: true, repair: { written: 2 } });
  expect(await read()).toEqual(rows(1, 500));

  await w.expire('items');
  fs.rmSync(path.join(lake, files[0]));
  const late = await w.verify('lake', { repair: true });
  expect([late.differences.missing, late.notes.join()]).toEqual([
    1,
    expect.stringContaining('cannot be written again'),
  ]);
});

it('compares the topic of a lake with its table, on a stopped worker too', async () => {
  const [shop, w] = [await sqlite(), await checking()];
  onTestFinished(shop.stop);
  await shop.sql(
    'create table items (id integer primary key autoincrement, n int); insert into items values (1, 0), (2, 0)',
  );
  const lake = path.join(w.dir, 'lake');
  await w.add('db', {
    ...{ 'connector.class': 'JdbcSource', 'connection.url': shop.url, mode: 'incrementing' },
    ...{ 'key.mode': 'primary_key', 'topic.prefix': '' },
  });
  await w.add('lake', {
    ...{
      'connector.class': 'HdfsSinkConnector',
      'format.class': 'io.confluent.connect.hdfs.parquet.ParquetFormat',
    },
    ...{ 'store.url': pathToFileURL(lake).href, 'flush.size': '1', topics: 'items' },
  });
  await until('the files', async () => (await w.committed('lake')).includes(2));
  expect(await w.verify('lake', { source: true })).toMatchObject({
    matches: true,
    compared: { sourceRows: 2, files: 2 },
  });

  await w.stop();
  await shop.sql('update items set n = 5 where id = 2');
  const { code, stdout } = await headrace([
    'verify',
    'lake',
    '--source',
    '--json',
    '--data-dir',
    path.join(w.dir, 'data'),
  ]);
  expect([code, JSON.parse(stdout).differences.listed]).toMatchObject([
    1,
    [{ kind: 'different', in: 'topic', key: '{"id":2}', fields: [{ name: 'n', expected: '5', found: '0' }] }],
  ]);
});

it('does not pass a lake whose records are all in files that are still open', async () => {
  const w = await checking();
  const lake = {
    'connector.class': 'ParquetSink',
    'store.url': pathToFileURL(path.join(w.dir, 'lake')).href,
  };
  await w.add('lake', { ...lake, topics: 'items', ...PLAIN_JSON });
  await w.send('items', rows(1, 3));
  expect((await w.finish('lake', 'verify', {})).error).toMatch(/closed no file yet/);
});
