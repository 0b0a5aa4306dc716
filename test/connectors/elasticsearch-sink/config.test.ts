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

it('refuses plain HTTP when the protocol is SSL', () => {
  const { errors } = parseConfig(spec, { ...base, 'elastic.security.protocol': 'ssl' });
  expect(errors).toEqual([{ key: 'connection.url', message: expect.stringContaining('https://') }]);
});
