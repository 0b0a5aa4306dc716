import fs from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { headrace } from '../../support/headrace.ts';
import { serving } from './serving.ts';

const HASH = 'column.mask.hash.SHA-256.with.salt.';
const MASK = '********';
const capture = {
  'connector.class': 'io.debezium.connector.postgresql.PostgresConnector',
  'database.hostname': '127.0.0.1',
  'database.user': 'app',
  'database.dbname': 'shop',
  'topic.prefix': 'shop',
};
const tail = { name: 's', 'connector.class': 'FileStreamSource', file: 'in.txt', topic: 't' };

async function stopped(config, workerConfig = {}) {
  const w = await serving(workerConfig);
  const created = await w.call('POST', '/connectors', { name: 's', config, initial_state: 'STOPPED' });
  expect(created.status, created.body.message).toBe(201);
  return { ...w, created, stored: () => w.worker.connector('s').stored.config };
}

function setEnv(name: string, value: string): void {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

const validation = async (call, config) =>
  (await call('PUT', `/connector-plugins/${config['connector.class']}/config/validate`, config)).body;

describe("a hash's salt", () => {
  const salted = { ...capture, name: 's', [`${HASH}planted-1`]: 'a.b.c', [`${HASH}planted-2`]: 'a.b.d' };

  it('is in no answer, and survives a round trip and a patch', async () => {
    const { call, created, stored } = await stopped(salted);
    const shown = (await call('GET', '/connectors/s/config')).body;
    const reordered = Object.fromEntries(Object.entries(shown).reverse());
    expect((await call('PUT', '/connectors/s/config', reordered)).status).toBe(200);
    expect(stored()).toEqual(salted);

    const answers = [
      created,
      await call('POST', '/connectors/s/diff', { ...capture, [`${HASH}planted-3`]: 'a.b.c' }),
      await call('PATCH', '/connectors/s/config', { [`${HASH}${MASK}`]: null }),
      await call('GET', '/connectors/s/history'),
      await validation(call, { ...capture, [`${HASH}planted-1`]: '(' }),
    ];
    expect(JSON.stringify(answers)).not.toContain('planted');
    expect(stored()).toEqual({ ...capture, name: 's', [`${HASH}planted-2`]: 'a.b.d' });
    await call('PATCH', '/connectors/s/config', { [`${HASH}planted-2`]: null });
    expect(stored()).toEqual({ ...capture, name: 's' });
  });

  it('is never guessed, nor taken to be its mask', async () => {
    const { call, stored } = await stopped(salted);
    const config = { ...capture, [`${HASH}${MASK}`]: 'a.b.other' };
    for (const name of ['s', 'new'])
      expect((await call('PUT', `/connectors/${name}/config`, config)).body.message).toMatch(
        /Send the whole key/,
      );
    expect(stored()).toEqual(salted);
  });

  it('may be a reference, which must give a salt of its own', async () => {
    const config = { ...capture, [`${HASH}\${env:SALT}`]: 'a.b.c' };
    setEnv('SALT', 'planted');
    const { call, worker, created } = await stopped(config, { 'config.providers': 'env' });
    expect(created.body.config).toMatchObject(config);
    expect(worker.connector('s').setup.validation.resolved[`${HASH}planted`]).toBe('a.b.c');
    const put = async (own) => (await call('PUT', '/connectors/s/config', { ...config, ...own })).status;
    expect(await put({ [`${HASH}planted`]: 'a.b.d' })).toBe(400);
    setEnv('SALT', '');
    expect(await put({})).toBe(400);
  });

  it('is exported as a reference, unless the file has it already', async () => {
    const { url, dir } = await stopped(salted);
    const file = `${dir}/s.json`;
    const exported = async () => {
      await headrace(['connectors', 'export', 's', file, '--url', url]);
      return JSON.parse(fs.readFileSync(file, 'utf8')).config;
    };
    expect(await exported()).toEqual({
      ...capture,
      name: 's',
      [`${HASH}\${env:S_SALT}`]: 'a.b.c',
      [`${HASH}\${env:S_SALT_2}`]: 'a.b.d',
    });
    fs.writeFileSync(file, JSON.stringify(salted));
    expect(await exported()).toEqual(salted);
  });
});

it('does not show a secret when a change of class would make its key a plain one', async () => {
  const { call, created, stored } = await stopped({
    ...tail,
    'value.converter': 'Scripted',
    'value.converter.pin': 'planted',
  });
  const change = { 'value.converter': 'StringConverter' };
  const answers = [
    await call('PUT', '/connectors/s/config', { ...created.body.config, ...change }),
    await call('PATCH', '/connectors/s/config', change),
  ];
  expect(JSON.stringify(answers)).not.toContain('planted');
  expect([answers.map(({ status }) => status), stored()['value.converter']]).toEqual([
    [400, 400],
    'Scripted',
  ]);
  expect(
    (await call('PATCH', '/connectors/s/config', { ...change, 'value.converter.pin': null })).status,
  ).toBe(200);
});

it("shows no provider's value in a validation, whatever it is joined to", async () => {
  const { call } = await serving({ 'config.providers': 'env' });
  for (const secret of ['planted', 'planted-and-long']) {
    setEnv('PIN', secret);
    for (const key of ['transforms', 'predicates', 'tasks.max', 'errors.tolerance', 'value.converter']) {
      const report = await validation(call, { ...tail, [key]: 'x${env:PIN}y' });
      expect(report.error_count).toBeGreaterThan(0);
      expect(JSON.stringify(report)).not.toContain('planted');
    }
  }
});

it('refuses a config so large that checking it would hold up the worker', async () => {
  const { call } = await serving({ 'config.providers': 'env' });
  const names = (count) => Array.from({ length: count }, (_, n) => `k${n}`);
  setEnv('PART', 'a'.repeat(20_000));
  setEnv('BIT', 'a');
  for (const [own, reason] of [
    [Object.fromEntries(names(2_001).map((name) => [name, ''])), /more than 2000 keys/],
    [{ transforms: names(3_000).join() }, /more aliases than/],
    [{ 'topic.creation.groups': names(501).join() }, /more than 500 groups/],
    [{ file: '${env:BIT}'.repeat(201) }, /past its limit/],
    [{ file: '${env:PART}'.repeat(100) }, /past its limit/],
  ])
    expect((await call('PUT', '/connectors/s/config', { ...tail, ...own })).body.message).toMatch(reason);
});
