import { expect, it } from 'vitest';
import { spec } from '../../../connectors/elasticsearch-sink/config.ts';
import { parseConfig, settingsFrom } from '../../../core/sdk/index.ts';

const base = { 'connection.url': 'http://localhost:9200' };

it('lists every problem by key', () => {
  const faulty = {
    'connection.url': 'ftp://app:hunter2@localhost',
    'connection.username': 'app',
    'batch.size': '0',
    'topic.index.map': 'orders:Orders',
    'data.stream.type': 'app logs',
    'kerberos.keytab.path': '/etc/keytab',
    'aws.region': 'eu-west-1',
  };
  const { errors } = parseConfig(spec, faulty);
  const keys = Object.keys(faulty).map((key) => key.replace('username', 'password'));
  expect(errors.map(({ key }) => key).sort()).toEqual(keys.sort());
  expect(JSON.stringify(errors)).not.toContain('hunter2');
});

it('takes the keys of older releases and of the OpenSearch sink', () => {
  const { settings, warnings, unknown } = parseConfig(spec, {
    ...base,
    'type.name': '_doc',
    'data.stream.type': 'NONE',
    'index.write.method': 'UPSERT',
    'bulk.max.concurrent.requests': '2',
  });
  expect(settings).toMatchObject({ 'write.method': 'upsert', 'max.in.flight.requests': 2 });
  expect([warnings.map(({ key }) => key), unknown]).toEqual([['type.name'], []]);
});

it('reads addresses as upstream does, and keeps their passwords secret', () => {
  const addresses = (text) =>
    settingsFrom(spec, { 'connection.url': text })['connection.url'].map(({ address }) => address);
  expect(addresses('one:9200, http://[::1]:9201/search/')).toEqual([
    'http://one:9200',
    'http://[::1]:9201/search',
  ]);
  expect(addresses('http://one:9200,https://app:p%40ss@two')).toEqual(['https://one:9200', 'https://two']);
  expect(spec.settings['connection.url'].secrets('http://one:9200,https://app:p%40ss@two')).toEqual([
    'p%40ss',
    'p@ss',
  ]);
});

it.each([
  ['eu.cloud.example$abc123$kib', 'https://abc123.eu.cloud.example'],
  ['eu.cloud.example:9243$abc123$kib', 'https://abc123.eu.cloud.example:9243'],
  ['eu.cloud.example:9243$abc123:9244', 'https://abc123.eu.cloud.example:9244'],
])('decodes the cloud id of %s', (text, address) => {
  const settings = settingsFrom(spec, {
    'connection.cloud.id': `my: shop:${Buffer.from(text).toString('base64')}`,
  });
  expect(settings['connection.cloud.id'].address).toBe(address);
});

it("takes the OpenSearch sink's words for an existing resource", () => {
  const config = {
    ...base,
    'existing.resource.type': 'index_alias',
    'topic.to.existing.resource.mapping': 'a:b',
  };
  expect(settingsFrom(spec, config)['external.resource.usage']).toBe('ALIAS_INDEX');
});

it.each([
  ['connection.url', { 'connection.url': '' }],
  ['connection.cloud.id', { 'connection.url': '', 'connection.cloud.id': 'shop:bm90IG9uZQ==' }],
  ['connection.api.key', { 'connection.api.key': 'ApiKey c2VjcmV0' }],
  [
    'connection.api.key',
    { 'connection.api.key': 'c2VjcmV0', 'connection.username': 'a', 'connection.password': 'b' },
  ],
  ['proxy.host', { 'proxy.host': 'proxy:3128' }],
  ['topic.to.external.resource.mapping', { 'external.resource.usage': 'index' }],
  ['external.resource.usage', { 'topic.to.external.resource.mapping': 'a:b' }],
  ['data.stream.dataset', { 'data.stream.type': 'logs' }],
  ['data.stream.dataset', { 'data.stream.type': 'logs', 'data.stream.dataset': 'a-b' }],
  ['write.method', { 'data.stream.enabled': 'true', 'write.method': 'upsert' }],
  ['behavior.on.null.values', { 'data.stream.enabled': 'true', 'behavior.on.null.values': 'delete' }],
  ['index.name', { 'index.name': 'Orders-{topic}' }],
  ['index.name', { 'index.name': '${topic}' }],
  ['index.name', { 'index.name': 'a-{region}' }],
  ['index.name', { 'index.name': 'a-{timestamp:yyyy/MM}' }],
  ['index.name', { 'index.name': 'a-{timestamp:yyyy}', 'cdc.mode': 'apply' }],
  ['document.id.fields', { 'document.id.fields': 'key.id,value.id' }],
  ['document.id.fields', { 'document.id.fields': 'value.id', 'behavior.on.null.values': 'delete' }],
  ['key.ignore', { 'document.id.fields': 'value.id', 'key.ignore': 'true' }],
  ['routing.type.record.value.path', { 'routing.type': 'value' }],
  ['routing.field', { 'routing.field': 'value.shop', 'behavior.on.null.values': 'delete' }],
  ['ingest.pipeline', { 'ingest.pipeline': 'p', 'write.method': 'upsert' }],
])('blames %s for %j', (key, config) => {
  const { errors } = parseConfig(spec, { ...base, ...config });
  expect(errors.map((error) => error.key)).toEqual([key]);
  expect(errors[0].message).not.toContain('c2VjcmV0');
});

it('refuses plain HTTP when the protocol is SSL', () => {
  const { errors } = parseConfig(spec, { ...base, 'elastic.security.protocol': 'ssl' });
  expect(errors).toEqual([{ key: 'connection.url', message: expect.stringContaining('https://') }]);
});
