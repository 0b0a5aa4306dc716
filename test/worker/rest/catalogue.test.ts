import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { headrace } from '../../support/headrace.ts';
import { until } from '../../support/until.ts';
import { serving } from './serving.ts';

describe('the topics of a connector', () => {
  it('are kept across a restart, show again after a reset, and go with the connector', async () => {
    const first = await serving();
    const topics = async ({ call }, name) =>
      (await call('GET', `/connectors/${name}/topics`)).body[name].topics;
    const file = `${first.dir}/in.txt`;
    await first.call('PUT', '/connectors/in/config', {
      'connector.class': 'FileStreamSource',
      file,
      topic: 't',
    });
    await first.sink('out', { topics: 't,unused' });
    for (const lines of [1, 2]) {
      for (const name of ['in', 'out']) {
        expect((await first.call('PUT', `/connectors/${name}/topics/reset`)).status).toBe(202);
        expect(await topics(first, name)).toEqual([]);
      }
      fs.appendFileSync(file, 'line\n');
      await until('delivery', () => first.flushed('out').length === lines);
      for (const name of ['in', 'out']) await until('the topic', async () => (await topics(first, name))[0]);
    }
    await first.stop();

    const second = await serving({}, { dir: first.dir });
    await second.call('DELETE', '/connectors/in');
    expect([await topics(second, 'in'), await topics(second, 'out')]).toEqual([[], ['t']]);
  });

  it.each([
    ['topic.tracking.enable', 403],
    ['topic.tracking.allow.reset', 200],
  ])('follow %s', async (key, status) => {
    const { call } = await serving({ [key]: 'false' });
    expect((await call('GET', '/connectors/s/topics')).status).toBe(status);
    expect((await call('PUT', '/connectors/s/topics/reset')).status).toBe(403);
  });
});

describe('plugins', () => {
  it('each describe their keys', async () => {
    const { call, url } = await serving();
    const { stdout } = await headrace(['connectors', 'plugins', '--all', '--url', url]);
    expect(stdout).toMatch(/^transformation +\S+RegexRouter$/m);
    const kinds = (plugins) => [...new Set(plugins.map(({ type }) => type))].sort().join();
    expect(kinds((await call('GET', '/connector-plugins')).body)).toBe('sink,source');
    const { body: all } = await call('GET', '/connector-plugins?connectorsOnly=false');
    expect(kinds(all)).toBe('converter,header_converter,predicate,sink,source,transformation');
    for (const plugin of all)
      expect([plugin, (await call('GET', `/connector-plugins/${plugin.class}/config`)).status]).toEqual([
        plugin,
        200,
      ]);
    expect((await call('GET', '/connector-plugins/FileStreamSource/config')).body).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ name: 'topic', required: true, default_value: null }),
        expect.objectContaining({ name: 'tasks.max', required: false, default_value: '1', group: 'Common' }),
      ]),
    );
    expect((await call('GET', '/connector-plugins/Nothing/config')).status).toBe(404);
  });

  it('validate a config by key, and echo no secret', async () => {
    const { call } = await serving();
    const config = {
      'connector.class': 'JdbcSource',
      name: 's',
      'connection.url': 'postgres://u:planted-1@127.0.0.1/d',
      'connection.password': 'planted-2',
      mode: 'blk',
      transforms: 'route',
      'transforms.route.type': 'RegexRouter',
      'transforms.route.regex': 'a',
      'value.converter.schemas.enable': 'perhaps',
    };
    const { status, body } = await call(
      'PUT',
      '/connector-plugins/JdbcSourceConnector/config/validate',
      config,
    );
    const faulty = body.configs.flatMap(({ value }) => (value.errors.length > 0 ? value : []));
    expect([status, body.error_count, faulty.map(({ name }) => name)]).toEqual([
      200,
      3,
      ['mode', 'transforms.route.replacement', 'value.converter.schemas.enable'],
    ]);
    expect(faulty[0]).toMatchObject({ value: 'blk', recommended_values: expect.arrayContaining(['bulk']) });
    expect(JSON.stringify(body)).not.toContain('planted');
    expect((await call('PUT', '/connector-plugins/FileStreamSink/config/validate', config)).status).toBe(400);
  });
});

it('patches keys, keeps ten earlier configs, and rolls back to one with its secret', async () => {
  const { call, config, worker, url } = await serving();
  await call('POST', '/connectors', {
    name: 's',
    config: { ...config, _note: 'x' },
    initial_state: 'STOPPED',
  });
  expect((await call('POST', '/connectors/s/rollback')).status).toBe(404);
  expect((await call('PATCH', '/connectors/s/config', { dir: null })).status).toBe(400);
  for (let version = 2; version <= 13; version++)
    await call('PATCH', '/connectors/s/config', { _note: null, password: `planted-${version}` });
  const { body } = await call('GET', '/connectors/s/history');
  expect(body.map(({ version }) => version)).toEqual([13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3]);
  expect(JSON.stringify(body)).not.toContain('planted');
  expect((await call('POST', '/connectors/s/rollback', { version: 2 })).status).toBe(404);
  await call('POST', '/connectors/s/rollback', { version: 5 });
  expect(worker.connector('s').stored.config).toEqual({ ...config, name: 's', password: 'planted-5' });
  expect((await headrace(['connectors', 'history', 's', '--url', url])).stdout).toMatch(
    /\n14 +in force +a secret\n/,
  );
});

it("has an OpenAPI document with exactly the router's routes, but for the registry's second addresses", async () => {
  const routed = [];
  const listen = ({ fastify }) =>
    fastify.addHook('onRoute', ({ method, url }) => {
      if (method !== 'HEAD' && !/^\/registry$|\/contexts\/:context\/\*$/.test(url))
        routed.push(`${method} ${url.replace(/:(\w+)/g, '{$1}')}`);
    });
  subscribe('fastify.initialization', listen);
  const { call, produce, sink, committed } = await serving().finally(() =>
    unsubscribe('fastify.initialization', listen),
  );
  const { paths } = (await call('GET', '/openapi.json')).body;
  const documented = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  const isAlias = (route) => routed.includes(route.replace(' /', ' /registry/'));
  expect(documented.sort()).toEqual(routed.filter((route) => !isAlias(route)).sort());

  await produce('t', 'a');
  await sink('s');
  await until('the commit', async () => (await committed('s')).length > 0);
  const names = { name: 's', topic: 't', group: 'connect-s', plugin: 'ScriptedSink', logger: 'root' };
  for (const route of documented.filter((each) => /^GET \/(?!registry|console|metrics)/.test(each))) {
    const path = route
      .slice('GET '.length)
      .replace(/\{(\w+)\}/g, (_, key) => names[key] ?? (key === 'id' ? '0:0' : 0));
    // A scripted sink cannot be verified, so it has no run, and this one has no dead letter.
    const status = route.endsWith('/{id}') ? 404 : 200;
    expect([route, (await call('GET', `${path}?offset=0&timestamp=0`)).status]).toEqual([route, status]);
  }
  expect((await call('DELETE', '/connectors')).status).toBe(405);
});
