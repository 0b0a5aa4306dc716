import { expect, it } from 'vitest';
import { storeConfig, storeLocation } from '../../../connectors/storage/config.ts';
import { parseConfig, settingsFrom } from '../../../core/sdk/index.ts';

it.each([
  [
    { 'hdfs.url': 'hdfs://node:8020/a//b/' },
    { kind: 'hdfs', nameNodes: ['http://node:9870'], folder: 'a/b' },
  ],
  [
    { 'store.url': 'hdfs://service', 'webhdfs.url': 'https://a:1/, https://b:2' },
    { nameNodes: ['https://a:1', 'https://b:2'], folder: '' },
  ],
  [{ 'store.url': 'swebhdfs://node:50470/x' }, { nameNodes: ['https://node:50470'] }],
  [
    { 's3.bucket.name': 'lake' },
    { kind: 's3', bucket: 'lake', region: 'us-west-2', keys: { kind: 'default' } },
  ],
  [{ 'store.url': 's3a://lake/raw/' }, { kind: 's3', bucket: 'lake', folder: 'raw' }],
  [
    { 'store.url': 'http://store:9000/', 's3.bucket.name': 'lake' },
    { endpoint: 'http://store:9000', pathStyle: true },
  ],
])('reads %o', (config, location) => {
  expect(storeLocation(settingsFrom(storeConfig, config))).toMatchObject(location);
});

const bucket = { 's3.bucket.name': 'lake' };

it.each([
  [{}, 'store.url'],
  [{ 'store.url': 'gs://lake' }, 'store.url'],
  [{ 'store.url': 's3://id:hunter2@lake' }, 'store.url'],
  [{ 'store.url': 'http://id:hunter2@store', ...bucket }, 'store.url'],
  [{ 'store.url': 'hdfs://node/a/../b' }, 'store.url'],
  [{ 'store.url': 'http://store' }, 's3.bucket.name'],
  [{ 'store.url': 'file:./lake', ...bucket }, 's3.bucket.name'],
  [{ ...bucket, 'aws.secret.access.key': 'hunter2' }, 'aws.access.key.id'],
  [{ ...bucket, 's3.ssea.name': 'AES256', 's3.sse.customer.key': 'hunter2' }, 's3.sse.customer.key'],
  [{ ...bucket, 's3.sse.kms.key.id': 'key' }, 's3.sse.kms.key.id'],
  [
    { ...bucket, 's3.credentials.provider.class': 'org.example.AwsAssumeRoleCredentialsProvider' },
    's3.credentials.provider.class',
  ],
  [{ ...bucket, 's3.credentials.provider.sts.role.arn': 'arn' }, 's3.credentials.provider.sts.role.arn'],
  [{ 'store.url': 'hdfs://node', 'hdfs.authentication.kerberos': 'true' }, 'hdfs.authentication.kerberos'],
])('refuses %o, naming %s and no secret', (config, key) => {
  const { errors } = parseConfig(storeConfig, config);
  expect(errors.map((error) => error.key)).toEqual([key]);
  expect(errors[0].message).not.toContain('hunter2');
});
