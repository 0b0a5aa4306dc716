// A canned server gives what no worker of ours would accept: foreign connectors and data contracts.
import fs from 'node:fs';
import http from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { headrace } from '../../../support/headrace.ts';
import { tempDir } from '../../../support/temp-dir.ts';

const converters = { 'key.converter': 'StringConverter', 'value.converter': 'StringConverter' };

async function importing(configs, { routes = {}, flags = () => [], properties = '' } = {}) {
  const listed = Object.entries(configs).map(([name, config]) => [
    name,
    { info: { type: 'source', config: { name, ...config } } },
  ]);
  const answers = { '/connectors': Object.fromEntries(listed), ...routes };
  const server = http.createServer(({ url }, response) => {
    const answer = answers[url.split('?')[0]];
    response.writeHead(answer ? 200 : 404).end(JSON.stringify(answer ?? {}));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  const [url, cwd] = [`http://127.0.0.1:${server.address().port}`, tempDir()];
  fs.writeFileSync(`${cwd}/old.properties`, properties);
  const args = ['--from', url, '--worker-properties', 'old.properties', '--secrets-file', 'secrets.sh'];
  const result = await headrace(['import', ...args, ...flags(url)], { cwd });
  return { ...result, cwd, read: (file) => fs.readFileSync(`${cwd}/${file}`, 'utf8') };
}

it("asks for the worker's converters only for a connector that could run, and writes no secret of the others", async () => {
  const foreign = {
    'connector.class': 'com.example.Warehouse',
    'warehouse.private.key': 'planted-1',
    'warehouse.key.passphrase': 'planted-2',
    'storage.account.key': 'planted-3',
    'cloud.credentials.json': 'planted-4',
  };
  const { stdout, stderr, read } = await importing({ foreign });
  expect(stdout, stderr).toMatch(/^foreign: unsupported\n[^]*uses its worker's converters/);
  expect(read('headrace-import/unsupported/foreign.json')).not.toContain('planted');

  const tail = { 'connector.class': 'FileStreamSource', file: 'in.txt', topic: 't' };
  expect(await importing({ foreign, tail })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^tail uses its worker's converters/),
  });
});

it("turns a hash's salt into a variable, which the old worker's limit on variables lets through", async () => {
  const shop = {
    ...converters,
    'connector.class': 'io.debezium.connector.postgresql.PostgresConnector',
    'database.hostname': '127.0.0.1',
    'database.user': 'app',
    'database.dbname': 'shop',
    'topic.prefix': 'shop',
    'column.mask.hash.SHA-256.with.salt.planted': 'a.b.c',
  };
  const properties = 'config.providers=env\nconfig.providers.env.param.allowlist.pattern=APP_.*';
  const { read } = await importing({ shop }, { properties });
  const written = read('headrace-import/connectors/shop.json');
  expect(written).toContain('with.salt.${env:SHOP_SALT}"');
  expect(written).not.toContain('planted');
  expect(read('secrets.sh')).toBe("export SHOP_SALT='planted'\n");
  expect(read('headrace-import/worker.properties')).toContain('allowlist.pattern=(?:APP_.*)|SHOP_SALT\n');
});

it('copies a schema that has a data contract, and names what it leaves behind', async () => {
  const version = { subject: 'cards-value', version: 1, id: 7, schema: '"string"' };
  const routes = {
    '/subjects': ['cards-value'],
    '/subjects/cards-value/versions': [1],
    '/subjects/cards-value/versions/1': { ...version, metadata: null, ruleSet: { domainRules: [{}] } },
    '/config/cards-value': { defaultMetadata: { properties: { owner: 'billing' } } },
  };
  const { stdout, stderr } = await importing(
    {},
    { routes, flags: (url) => ['--registry', url, '--data-dir', 'data'] },
  );
  expect(stdout, stderr).toContain('Copied 1 schema version');
  expect(stdout).toMatch(
    /Not copied: the ruleSet of cards-value version 1\b.*\n.*defaultMetadata of cards-value/,
  );
});

it.each([
  'import --from ftp://unused --keep-registry --data-dir data',
  'cutover s --force',
  'cutover s --rollback --leave other',
  'connectors restart s --task 0 --only-failed --data-dir data',
])('refuses a flag that would do nothing: %s', async (command) => {
  expect(await headrace(command.split(' '), { cwd: tempDir() })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/cannot be used with|goes with/),
  });
});
