import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { noHdfs, startHdfs } from '../../servers/hdfs.ts';
import { noS3, startS3 } from '../../servers/s3.ts';
import { headrace, writeConfigs } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { dataKeys, killAndRebalanceIn, select } from './any-store.ts';

const CLICK = '{"site":"a/b:c d","at":"2024-05-01T22:30:00Z","id":9007199254740993}\n';

/** Runs an example over one click, with its store's address replaced by the test server's. */
async function runExample(file, place) {
  const cwd = tempDir();
  const { name, config } = JSON.parse(
    fs.readFileSync(path.resolve(import.meta.dirname, '../../../config', file), 'utf8'),
  );
  await headrace(['produce', 'clicks', '--data-dir', 'headrace-data'], { cwd, input: CLICK });
  const run = await headrace(
    ['run', writeConfigs(cwd, { [name]: { ...config, ...place.config } }), '--once'],
    { cwd },
  );
  expect(run.code, run.stdout + run.stderr).toBe(0);
}

const staged = async (place) => (await place.keys()).filter((key) => key.endsWith('.tmp'));

describe.skipIf(noS3)('on SeaweedFS', () => {
  let s3;
  beforeAll(async () => void (s3 = await startS3()));
  afterAll(() => s3?.stop());

  it('has each record in one file, through kills and rebalances', async () => {
    const bucket = await s3.bucket();
    await killAndRebalanceIn(bucket, 'io.confluent.connect.s3.S3SinkConnector');
    expect(await staged(bucket)).toEqual([]);
  }, 400_000);

  it('runs its example', async () => {
    const bucket = await s3.bucket();
    await runExample('examples/s3/clicks-s3.json', bucket);
    const key = 'topics/clicks/year=2024/month=05/day=02/hour=00/clicks+0+0000000000.json.gz';
    expect(await dataKeys(bucket)).toEqual([key]);
    expect(gunzipSync(await bucket.read(key)).toString()).toBe(CLICK);
  });
});

describe.skipIf(noHdfs)('on HDFS', () => {
  let hdfs;
  beforeAll(async () => void (hdfs = await startHdfs()));
  afterAll(() => hdfs?.stop());

  it('has each record in one file, through kills and rebalances', async () => {
    const folder = await hdfs.folder();
    await killAndRebalanceIn(folder, 'io.confluent.connect.hdfs3.Hdfs3SinkConnector');
    expect(await staged(folder)).toEqual([]);
  }, 400_000);

  it('runs its example', async () => {
    const folder = await hdfs.folder();
    await runExample('examples/hdfs/clicks-hdfs.json', folder);
    expect(await dataKeys(folder)).toEqual([
      'topics/clicks/site=a%2Fb%3Ac d/clicks+0+0000000000+0000000000.parquet',
    ]);
    expect(await select(folder, 'site, id')).toEqual([{ site: 'a/b:c d', id: '9007199254740993' }]);
  });
});
