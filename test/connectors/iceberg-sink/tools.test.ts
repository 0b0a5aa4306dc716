import fs from 'node:fs';
import { expect, it } from 'vitest';
import { runWorker, writeConfigs } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';
import { dataFilesOf, warehouse } from './iceberg.ts';

it('passes headrace verify after its snapshots have expired, and fails it for a deleted file', async () => {
  const cwd = tempDir();
  const lake = warehouse({
    'connector.class': 'IcebergSink',
    topics: 'orders',
    'value.converter': 'JsonConverter',
    'value.converter.schemas.enable': 'false',
    'iceberg.control.commit.interval-ms': '0',
    'iceberg.tables.auto-create-props.headrace.history.max-snapshots': '2',
  });
  const source = {
    'connector.class': 'FileStreamSource',
    file: 'in.jsonl',
    topic: 'orders',
    'value.converter': 'StringConverter',
  };
  fs.writeFileSync(`${cwd}/in.jsonl`, '');
  const worker = await runWorker([writeConfigs(cwd, { source, table: lake.config })], { cwd });
  for (const id of [1, 2, 3]) {
    fs.appendFileSync(`${cwd}/in.jsonl`, `{"id":${id}}\n`);
    await until('a commit', () => lake.metadata()?.['last-sequence-number'] === id);
  }
  const sound = await worker.cli(['verify', 'table']);
  expect(sound.code, sound.stdout + sound.stderr).toBe(0);

  const [file] = await dataFilesOf(lake.metadata());
  fs.rmSync(file);
  expect(await worker.cli(['verify', 'table'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(file),
  });
}, 120_000);
