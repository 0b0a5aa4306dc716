// A second worker stands where Kafka Connect would; connect.full.test.ts has the real one.
import fs from 'node:fs';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { kafkajsOn } from '../../../core/wire/interop/kafkajs.ts';
import { headrace, runWorker, writeConfigs } from '../../../support/headrace.ts';
import { tempDir } from '../../../support/temp-dir.ts';
import { until } from '../../../support/until.ts';

const linesIn = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').slice(0, -1) : []);
const stateOn = async (worker, name) => (await worker.get(`/connectors/${name}/status`)).connector.state;

async function importFrom(old, cwd, converter, flags = []) {
  fs.writeFileSync(
    `${cwd}/connect.properties`,
    `bootstrap.servers=${old.kafkaAddress}\nkey.converter=StringConverter\n${converter}`,
  );
  const imported = await headrace(
    ['import', '--from', old.url, '--worker-properties', 'connect.properties', ...flags],
    { cwd },
  );
  expect(imported.code, imported.stderr).toBe(0);
  const ours = await runWorker(
    ['headrace-import/connectors', '--worker-config', 'headrace-import/worker.properties'],
    { cwd },
  );
  return { ours, report: imported.stdout };
}

it('moves a source and its sink there and back, with the schema ids, and each line arrives once', async () => {
  const cwd = tempDir();
  const registry = await runWorker(['--data-dir', 'registry'], { cwd });
  const register = (subject, schema) =>
    fetch(`${registry.url}/subjects/${subject}/versions`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ schema }),
    });
  await register('other-value', '"long"');
  const avro = `value.converter=io.confluent.connect.avro.AvroConverter\nvalue.converter.schema.registry.url=${registry.url}`;
  fs.writeFileSync(`${cwd}/old.properties`, avro);
  const configs = writeConfigs(cwd, {
    tail: { 'connector.class': 'FileStreamSource', file: 'in.txt', topic: 'lines' },
    copy: { 'connector.class': 'FileStreamSink', file: 'out.txt', topics: 'lines' },
  });
  const old = await runWorker([configs, '--data-dir', 'old', '--worker-config', 'old.properties'], { cwd });
  const written = [];
  async function add(...lines) {
    fs.appendFileSync(`${cwd}/in.txt`, lines.map((line) => `${line}\n`).join(''));
    written.push(...lines);
    await until(`${lines} to arrive`, () => linesIn(`${cwd}/out.txt`).includes(lines.at(-1)));
  }
  await add('a', 'b');

  const { ours, report } = await importFrom(old, cwd, avro);
  expect(report).toMatch(/^copy: runs\ntail: runs\n/);
  expect(fs.readFileSync(`${cwd}/headrace-import/connectors/tail.json`, 'utf8')).not.toContain('registry');
  expect(await ours.cli(['cutover', 'copy'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('The source tail writes lines'),
  });
  const moved = await ours.cli(['cutover', 'tail']);
  expect(moved.stdout, moved.stderr).toMatch(/^Now on Headrace: tail, copy\./);
  await add('c', 'd');
  for (const route of ['/subjects/lines-value/versions/latest', '/subjects/other-value/versions/1'])
    expect(await ours.get(route)).toEqual(await registry.get(route));
  expect((await ours.get('/topics/lines')).partitions).toMatchObject([{ startOffset: 2, endOffset: 4 }]);
  expect(await stateOn(old, 'tail')).toBe('STOPPED');

  const back = await ours.cli(['cutover', 'tail', '--rollback']);
  expect(back.stdout, back.stderr).toBe(
    'Back on the old worker: tail, copy.\nCopied 2 records back to the old topics.\n',
  );
  await add('e');
  expect((await old.get('/topics/lines')).partitions).toMatchObject([{ endOffset: 5 }]);
  expect([await stateOn(ours, 'tail'), await stateOn(ours, 'copy')]).toEqual(['STOPPED', 'STOPPED']);

  expect((await ours.cli(['cutover', 'tail'])).code).toBe(0);
  await add('f');
  expect(linesIn(`${cwd}/out.txt`)).toEqual(written);
}, 300_000);

it('brings over what a sink has not read, at its offsets, and gives the originals back if it cannot', async () => {
  const cwd = tempDir();
  const configs = writeConfigs(cwd, {
    copy: { 'connector.class': 'FileStreamSink', file: 'out.txt', topics: 'events' },
  });
  const old = await runWorker([configs, '--data-dir', 'old'], { cwd });
  await old.cli(['connectors', 'pause', 'copy']);
  await old.cli([
    'topics',
    'create',
    'events',
    '--config',
    'compression.type=zstd',
    '--config',
    'retention.ms=-1',
  ]);
  const producer = await kafkajsOn(old.kafkaAddress).producer({ transactionalId: 'app', idempotent: true });
  for (const [ending, values] of [
    ['commit', ['a', 'b']],
    ['abort', ['x']],
    ['commit', ['c']],
    ['abort', ['y']],
  ]) {
    const transaction = await producer.transaction();
    await transaction.send({
      topic: 'events',
      messages: values.map((value) => ({ key: 'k', value, headers: { h: [value, 'twice'] } })),
    });
    await transaction[ending]();
  }

  const { ours } = await importFrom(old, cwd, 'value.converter=StringConverter');
  await ours.cli(['produce', 'events'], { input: 'in the way\n' });
  expect(await ours.cli(['cutover', 'copy'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/topics delete events\nNothing has moved/),
  });
  expect(await stateOn(old, 'copy')).toBe('PAUSED');

  await ours.cli(['topics', 'delete', 'events']);
  const moved = await ours.cli(['cutover', 'copy']);
  expect(moved.code, moved.stderr).toBe(0);
  const read = async (worker) =>
    (await worker.cli(['consume', 'events', '--from-beginning', '--until-end', '--json'])).stdout;
  expect(await read(ours)).toBe(await read(old));
  expect(await ours.get('/topics/events')).toMatchObject({
    config: { 'retention.ms': '-1' },
    partitions: [{ endOffset: 9 }],
  });
  await ours.cli(['connectors', 'resume', 'copy']);
  await until('the records', () => linesIn(`${cwd}/out.txt`).length === 3);
  expect(linesIn(`${cwd}/out.txt`)).toEqual(['a', 'b', 'c']);
}, 300_000);

/** Passes requests on to a worker, but fails those for one route. */
async function failingAt(route, { url }) {
  const proxy = http.createServer(async (request, response) => {
    if (request.url === route) return void response.writeHead(503).end();
    const answer = await fetch(url + request.url, {
      method: request.method,
      headers: { 'content-type': 'application/json' },
      body: (await text(request)) || undefined,
    });
    response.writeHead(answer.status).end(await answer.text());
  });
  await new Promise((resolve) => proxy.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void proxy.close().closeAllConnections());
  return `http://127.0.0.1:${proxy.address().port}`;
}

async function pipeline() {
  const cwd = tempDir();
  const configs = writeConfigs(cwd, {
    tail: { 'connector.class': 'FileStreamSource', file: 'in.txt', topic: 'lines' },
    copy: { 'connector.class': 'FileStreamSink', file: 'out.txt', topics: 'lines' },
  });
  fs.writeFileSync(`${cwd}/old.properties`, 'value.converter=StringConverter');
  const old = await runWorker([configs, '--data-dir', 'old', '--worker-config', 'old.properties'], { cwd });
  async function add(line) {
    fs.appendFileSync(`${cwd}/in.txt`, `${line}\n`);
    await until(`${line} to arrive`, () => linesIn(`${cwd}/out.txt`).includes(line));
  }
  await add('a');
  return { cwd, old, add, ...(await importFrom(old, cwd, 'value.converter=StringConverter')) };
}

it('does not move a sink past records that a client has written here already', async () => {
  const { old, ours } = await pipeline();
  await ours.cli(['produce', 'lines'], { input: 'early\n' });
  expect(await ours.cli(['cutover', 'tail'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('holds records that the sinks would skip'),
  });
  expect(await stateOn(ours, 'copy')).toBe('STOPPED');
  await until('the original', async () => (await stateOn(old, 'tail')) === 'RUNNING');
}, 300_000);

it('finishes a cutover, and a rollback, that broke off while starting the connectors', async () => {
  const { cwd, old, ours, add } = await pipeline();
  const route = '/connectors/tail/resume';
  expect((await headrace(['cutover', 'tail', '--url', await failingAt(route, ours)], { cwd })).code).toBe(1);
  const moved = await ours.cli(['cutover', 'tail']);
  expect(moved.code, moved.stderr).toBe(0);
  await add('b');

  expect(
    (await ours.cli(['cutover', 'tail', '--rollback', '--from', await failingAt(route, old)])).code,
  ).toBe(1);
  expect((await ours.cli(['cutover', 'tail'])).stderr).toMatch(/rollback of tail is not finished/);
  const back = await ours.cli(['cutover', 'tail', '--rollback']);
  expect(back.code, back.stderr).toBe(0);
  await add('c');
  expect(linesIn(`${cwd}/out.txt`)).toEqual(['a', 'b', 'c']);
}, 300_000);
