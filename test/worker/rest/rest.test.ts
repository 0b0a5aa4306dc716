import { describe, expect, it } from 'vitest';
import { until } from '../../support/until.ts';
import { serving } from './serving.ts';

describe('connectors', () => {
  it("lives through create, read, update, pause, resume, restart and delete with Connect's codes and bodies", async () => {
    const { call, url, config, states } = await serving();
    const info = {
      name: 's',
      config: { ...config, name: 's', 'tasks.max': '1' },
      tasks: [{ connector: 's', task: 0 }],
      type: 'sink',
    };
    expect(await call('POST', '/connectors', { name: ' s ', config: { ...config, 'tasks.max': 1 } })).toEqual(
      { status: 201, body: info, location: `${url}/connectors/s` },
    );
    expect(await call('POST', '/connectors/', { name: 's', config })).toMatchObject({
      status: 409,
      body: { error_code: 409, message: 'Connector s already exists' },
    });
    expect((await call('GET', '/connectors')).body).toEqual(['s']);
    expect((await call('GET', '/connectors/s')).body).toEqual(info);
    expect((await call('GET', '/connectors/s/config')).body).toEqual(info.config);
    expect((await call('GET', '/connectors/s/tasks')).body).toEqual([
      { id: { connector: 's', task: 0 }, config: info.config },
    ]);

    await until('it to run', async () => (await states()) === 'RUNNING,RUNNING');
    const here = { state: 'RUNNING', worker_id: new URL(url).host };
    const status = { name: 's', connector: here, tasks: [{ id: 0, ...here }], type: 'sink' };
    expect((await call('GET', '/connectors?expand=status&expand=info')).body).toMatchObject({
      s: { status, info },
    });

    expect((await call('PUT', '/connectors/s/pause')).status).toBe(202);
    expect(await call('PUT', '/connectors/s/config', { ...config, 'tasks.max': '2' })).toMatchObject({
      status: 200,
      body: { tasks: [{ task: 0 }, { task: 1 }] },
    });
    expect(await states()).toBe('PAUSED,PAUSED,PAUSED');
    expect((await call('PUT', '/connectors/s/resume')).status).toBe(202);
    await until('it to run', async () => (await states()) === 'RUNNING,RUNNING,RUNNING');

    expect((await call('POST', '/connectors/s/restart')).status).toBe(204);
    expect((await call('POST', '/connectors/s/tasks/1/restart')).status).toBe(204);
    expect(await call('POST', '/connectors/s/restart?includeTasks=true')).toMatchObject({
      status: 202,
      body: { connector: { state: 'RESTARTING' } },
    });
    await until('it to run', async () => (await states()) === 'RUNNING,RUNNING,RUNNING');
    expect((await call('GET', '/connectors/s/tasks/2/status')).status).toBe(404);

    expect((await call('DELETE', '/connectors/s')).status).toBe(204);
    for (const [method, route, message] of [
      ['GET', '', 'Connector s not found'],
      ['GET', '/status', 'No status found for connector s'],
      ['PUT', '/pause', 'Unknown connector s'],
      ['POST', '/restart', 'Unknown connector: s'],
      ['DELETE', '', 'Connector s not found'],
    ]) {
      expect((await call(method, `/connectors/s${route}`)).body).toEqual({
        error_code: 404,
        message,
      });
    }
  });

  it('keeps an odd name a name', async () => {
    const { call, config } = await serving();
    for (const name of ['a/b ?é%', '__proto__']) {
      const { status, location } = await call(
        'PUT',
        `/connectors/${encodeURIComponent(name)}/config`,
        config,
      );
      expect([status, (await (await fetch(location)).json()).name]).toEqual([201, name]);
    }
    expect(Object.keys((await call('GET', '/connectors?expand=info')).body)).toEqual([
      'a/b ?é%',
      '__proto__',
    ]);
  });

  it('lets only one of two racing creations win', async () => {
    const { call, config } = await serving();
    const answers = await Promise.all([1, 2].map(() => call('POST', '/connectors', { name: 's', config })));
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409]);
  });

  it('refuses an invalid config with every problem by key, and leaves the running one alone', async () => {
    const { call, config } = await serving();
    await call('PUT', '/connectors/s/config', config);
    const { status, body } = await call('PUT', '/connectors/s/config', {
      'connector.class': 'ScriptedSink',
      'tasks.max': 0,
      'value.converter': 'Nothing',
    });
    const lines = body.message.split('\n');
    expect([status, lines[0]]).toEqual([
      400,
      'Connector configuration is invalid and contains the following 4 error(s):',
    ]);
    expect(
      lines
        .slice(1, -1)
        .map((line) => line.split(':')[0])
        .sort(),
    ).toEqual(['dir', 'tasks.max', 'topics', 'value.converter']);
    expect((await call('GET', '/connectors/s/config')).body).toEqual({ ...config, name: 's' });
  });

  it('masks secrets, and keeps them when a config is read and sent back', async () => {
    const { call, worker } = await serving();
    const config = {
      'connector.class': 'JdbcSource',
      'connection.url': 'postgres://shop:shop@127.0.0.1:5432/shop',
      'connection.password': 'planted-secret',
      'some.api.key': 'planted-too',
      mode: 'bulk',
    };
    const { body } = await call('POST', '/connectors', { name: 's', config, initial_state: 'paused' });
    expect(JSON.stringify(body)).not.toContain('planted');
    expect(body.config['connection.url']).toBe('postgres://shop:********@127.0.0.1:5432/shop');
    await call('PUT', '/connectors/s/config', { ...body.config, 'batch.max.rows': 5 });
    expect(worker.connector('s').stored.config).toEqual({ ...config, name: 's', 'batch.max.rows': '5' });
    const moved = { ...body.config, 'connection.url': body.config['connection.url'].replace('5432', '5433') };
    expect((await call('PUT', '/connectors/s/config', moved)).body.message).toContain(
      'connection.url: holds the mask',
    );
    expect((await call('GET', '/topics/__connect_configs/partitions/0/records?offset=0')).status).toBe(400);
  });
});

it.each([
  ['{"name": "s",\n "config": {"password": hunter2}}', 400, /^(?!.*hunter2).*line 2, column 25/],
  ['[]', 400, /must be a JSON object/],
  ['{"config": {}}', 400, /name: is required/],
  ['{"name": "a", "config": {"name": "b"}}', 400, /name: is "b" in the config/],
  ['{"name": "a", "config": {"topics": ["t"]}}', 400, /topics: must be a string/],
  ['['.repeat(5000), 400, /nested more than/],
  [`"${'x'.repeat(2 ** 20)}"`, 413, /over 1048576 bytes/],
])('answers a bad body with a clear error (%#)', async (body, status, message) => {
  const { call } = await serving();
  expect((await call('POST', '/connectors', body)).body).toEqual({
    error_code: status,
    message: expect.stringMatching(message),
  });
});

it('takes only JSON, which a page on another origin cannot send unasked', async () => {
  const { call, config } = await serving();
  expect((await call('POST', '/connectors', { name: 's', config }, 'text/plain')).status).toBe(415);
});

it('stores exactly the bytes sent, and guards the internal topics', async () => {
  const { call } = await serving();
  const record = { timestamp: 5, key: '', value: '/wA=', headers: [{ key: 'h', value: null }] };
  await call('POST', '/topics/t/records', { records: [record] });
  expect((await call('GET', '/topics/t/partitions/0/records?offset=0')).body).toEqual({
    records: [{ ...record, offset: 0 }],
    nextOffset: 1,
  });
  expect((await call('POST', '/topics/t/records', { records: [{ value: 'not base64!' }] })).status).toBe(400);
  expect((await call('POST', '/topics/__connect_offsets/records', { records: [record] })).status).toBe(400);
  expect((await call('DELETE', '/topics/__consumer_offsets')).status).toBe(400);
});
