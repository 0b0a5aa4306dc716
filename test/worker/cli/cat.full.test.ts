import fs from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { openStore } from '../../../connectors/storage/open-store.ts';
import { struct, writeFile } from '../../connectors/lake-sink/formats/files.ts';
import { noHdfs, startHdfs } from '../../servers/hdfs.ts';
import { noS3, startS3 } from '../../servers/s3.ts';
import { headrace } from '../../support/headrace.ts';

const KEY = 'orders/partition=0/orders+0+0000000000.parquet';
const PRINTED = { code: 0, stdout: '{"id":1}\n{"id":2}\n', stderr: '' };

async function upload(location): Promise<void> {
  const file = await writeFile('parquet', struct({ id: { type: 'int32' } }), [{ id: 1 }, { id: 2 }]);
  const store = await openStore(location);
  await store.put(KEY, fs.readFileSync(file));
  await store.close();
}

it.skipIf(noS3)('prints a file in S3', async () => {
  const s3 = await startS3();
  onTestFinished(() => s3.stop());
  const { name: bucket } = await s3.bucket();
  const { accessKeyId: id, secretAccessKey: secret } = s3.credentials;
  const server = { endpoint: s3.url, region: 'us-east-1', pathStyle: true };
  await upload({ kind: 's3', bucket, folder: '', ...server, keys: { kind: 'given', id, secret } });
  const env = {
    AWS_ACCESS_KEY_ID: id,
    AWS_SECRET_ACCESS_KEY: secret,
    AWS_REGION: server.region,
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  const cat = (key) => headrace(['cat', `s3://${bucket}/${key}`, '--json', '--endpoint', s3.url], { env });
  expect(await cat(KEY)).toEqual(PRINTED);
  expect(await cat('absent.avro')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('does not exist'),
  });
});

it.skipIf(noHdfs)('prints a file in HDFS', async () => {
  const hdfs = await startHdfs();
  onTestFinished(() => hdfs.stop());
  const { name, config } = await hdfs.folder();
  const [url, user] = [config['webhdfs.url'], config['hdfs.user']];
  await upload({ kind: 'hdfs', nameNodes: [url], folder: name.slice(1), user });
  const target = `${url.replace('http:', 'webhdfs:')}${name}/${KEY}`;
  expect(await headrace(['cat', target, '--json'], { env: { HADOOP_USER_NAME: user } })).toEqual(PRINTED);
});
