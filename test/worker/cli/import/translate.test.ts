import { describe, expect, it } from 'vitest';
import { fileNameOf } from '../../../../worker/cli/import/folder.ts';
import { mapHosts } from '../../../../worker/cli/import/hosts.ts';
import { planMove } from '../../../../worker/cli/import/move-plan.ts';
import { withConverters, withSecretsInEnvironment } from '../../../../worker/cli/import/translate.ts';
import { maskSecrets } from '../../../../worker/runtime/config/secrets.ts';

it("lends the worker's converters, and drops the settings that Connect ignored", () => {
  const worker = {
    'key.converter': 'String',
    'value.converter': 'Json',
    'value.converter.schemas.enable': 'true',
    'group.id': 'g',
  };
  const { config, notes } = withConverters(
    { 'key.converter': 'Long', 'value.converter.schemas.enable': 'false' },
    worker,
  );
  expect(config).toEqual({
    'key.converter': 'Long',
    'value.converter': 'Json',
    'value.converter.schemas.enable': 'true',
  });
  expect(notes).toEqual([expect.stringContaining('value.converter.schemas.enable: left out')]);
});

it('maps hosts and ports in addresses, and nothing that only looks like them', () => {
  const given = {
    'connection.url': 'jdbc:postgresql://db:5432/db?user=db',
    'store.url': 'http://db:pass@search:9200, http://other:9200/',
    'database.hostname': 'db',
    'database.port': '5432',
    'database.user': 'db',
    'second.url': 'postgres://db2/db',
  };
  expect(
    mapHosts(given, [
      ['db:5432', '127.0.0.1:6543'],
      ['search', 'localhost'],
    ]),
  ).toEqual({
    config: {
      ...given,
      'connection.url': 'jdbc:postgresql://127.0.0.1:6543/db?user=db',
      'store.url': 'http://db:pass@localhost:9200, http://other:9200/',
      'database.hostname': '127.0.0.1',
      'database.port': '6543',
    },
    unmapped: ['other', 'db2'],
  });
});

it('turns each secret into a variable of its own, and leaves references alone', () => {
  const config = {
    'a.password': "it's",
    'a-password': 'two',
    'b.password': '${file:/x:y}',
    url: 'http://u:p1@h/?password=p2&x=1',
  };
  const variables = new Map();
  expect(withSecretsInEnvironment('1 db', config, maskSecrets(undefined, config), variables)).toEqual({
    'a.password': '${env:_1_DB_A_PASSWORD}',
    'a-password': '${env:_1_DB_A_PASSWORD_2}',
    'b.password': '${file:/x:y}',
    url: 'http://u:${env:_1_DB_URL}@h/?password=${env:_1_DB_URL_2}&x=1',
  });
  expect([...variables.values()]).toEqual(["it's", 'two', 'p1', 'p2']);
});

it("keeps a connector's name from leaving the folder or hiding its file", () => {
  expect(['../x', '.a', 'a b/é'].map(fileNameOf)).toEqual([
    '%2e.%2fx.json',
    '%2ea.json',
    'a%20b%2f%c3%a9.json',
  ]);
});

describe('a move', () => {
  const sink = (name, config) => ({ name, type: 'sink', config });
  const old = {
    connectors: [
      ...['orders', 'users'].map((name) => ({ name, type: 'source', config: {} })),
      sink('lake', { 'topics.regex': 'shop\\..*' }),
      sink('search', { topics: 'shop.orders' }),
      sink('logs', { topics: 'logs' }),
    ],
    topics: ['shop.orders', 'shop.users', 'logs'],
    written: new Map([
      ['orders', ['shop.orders']],
      ['users', ['shop.users']],
    ]),
  };
  const moved = (names, left = []) => {
    const { sources, sinks, topics } = planMove(names, left, old);
    return [[...sources, ...sinks].map(({ name }) => name), topics];
  };

  it('takes the sinks along', () => {
    expect(moved(['orders', 'users'])).toEqual([
      ['orders', 'users', 'lake', 'search'],
      ['shop.orders', 'shop.users'],
    ]);
    expect(moved(['orders'], ['lake'])).toEqual([['orders', 'search'], ['shop.orders']]);
    expect(moved(['logs'])).toEqual([['logs'], ['logs']]);
  });

  it('is refused if it would part a sink from a source that was not named', () => {
    expect(() => moved(['orders'])).toThrow(/The source users writes shop.users, which lake uses/);
    expect(() => moved(['search'])).toThrow(/The source orders writes shop.orders/);
    expect(() => moved(['order'])).toThrow(/Did you mean "orders"/);
  });
});
