import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { headrace, writeConfigs } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { killAndRebalance } from '../lake-sink/kill-and-rebalance.ts';
import { warehouse } from './iceberg.ts';

const source = {
  'connector.class': 'FileStreamSource',
  file: 'in.jsonl',
  topic: 'orders',
  'value.converter': 'org.apache.kafka.connect.storage.StringConverter',
};

it('runs config/examples/iceberg each night from a fresh data directory', async () => {
  const cwd = tempDir();
  const example = path.resolve(import.meta.dirname, '../../../config/examples/iceberg');
  for (const id of [1, 2]) {
    fs.writeFileSync(`${cwd}/in.jsonl`, `{"id":${id},"placed_at":"2024-03-0${id}T10:00:00Z"}\n`);
    const run = await headrace(
      ['run', '--once', '--data-dir', `night${id}`, example, writeConfigs(cwd, { source })],
      { cwd },
    );
    expect(run.code, run.stderr).toBe(0);
  }
  expect(await warehouse({}, `${cwd}/warehouse`).ids()).toEqual([1, 2]);
  expect(fs.readdirSync(`${cwd}/warehouse/shop/orders/data`)).toEqual([
    'placed_at_day=2024-03-01',
    'placed_at_day=2024-03-02',
  ]);
}, 120_000);

it('fails where a routed table is ahead of a restored data directory', async () => {
  const cwd = tempDir();
  const lake = warehouse({
    'connector.class': 'org.apache.iceberg.connect.IcebergSinkConnector',
    topics: 'orders',
    'value.converter': 'org.apache.kafka.connect.json.JsonConverter',
    'value.converter.schemas.enable': 'false',
    'iceberg.tables.route-field': 'id',
    'iceberg.table.shop.orders.route-regex': '.*',
  });
  const configs = writeConfigs(cwd, { source, sink: lake.config });
  const run = (dataDir: string, ids: number[]) => {
    fs.writeFileSync(`${cwd}/in.jsonl`, ids.map((id) => `{"id":${id}}\n`).join(''));
    return headrace(['run', '--once', '--data-dir', dataDir, configs], { cwd });
  };
  await run('data', [1]);
  fs.cpSync(`${cwd}/data`, `${cwd}/restored`, { recursive: true });
  await run('data', [1, 2, 3, 4]);
  const { code, stderr } = await run('restored', [1, 5]);
  expect(stderr).toMatch(/holds orders-0 up to offset 4, but the partition ended at [12] /);
  expect(code).not.toBe(0);
  expect(await lake.ids()).toEqual([1, 2, 3, 4]);
}, 120_000);

it('has no gap and no duplicate after kills and rebalances', async () => {
  const lake = warehouse({
    'connector.class': 'org.apache.iceberg.connect.IcebergSinkConnector',
    'iceberg.control.commit.interval-ms': 0,
    'iceberg.tables.default-partition-by': 'shop, hour(at)',
  });
  await killAndRebalance({
    config: lake.config,
    progress: () => lake.metadata()?.snapshots.length ?? 0,
    ids: lake.ids,
  });
}, 300_000);
