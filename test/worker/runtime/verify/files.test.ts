import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { duck } from '../../../support/duckdb.ts';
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
