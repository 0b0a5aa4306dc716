import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { killAndRebalanceIn } from './any-store.ts';
import { newLake } from './lake.ts';

it('has each record in one file on local disk, through kills and rebalances', async () => {
  const lake = newLake();
  const keys = async () =>
    fs.readdirSync(lake.dir, { recursive: true }).filter((name) => name.endsWith('.parquet'));
  const read = async (key) => fs.readFileSync(path.join(lake.dir, key));
  await killAndRebalanceIn({ config: lake.config, keys, read }, 'ParquetSink');
  expect(lake.staged()).toEqual([]);
});
