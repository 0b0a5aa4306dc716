import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { parseConfig } from '../../../core/sdk/index.ts';
import { freePort } from '../../servers/process.ts';
import { missing, onPath } from '../../servers/programs.ts';
import { runWorker } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { definitionOf, struct } from './converters.ts';
import { framed, waitingConverter, withRegistry } from './with-registry.ts';

const ROW = { ...struct(['n', { type: 'int32' }]), name: 'shop.Row' };
const failure = (name, message) => ({ name, message: expect.stringMatching(message) });

describe('subjects and ids', () => {
  it.each([
    ['key', {}, 't-key'],
    [
      'value',
      { 'value.subject.name.strategy': 'io.confluent.kafka.serializers.subject.RecordNameStrategy' },
      'shop.Row',
    ],
    ['key', { 'key.subject.name.strategy': 'TopicRecordNameStrategy' }, 't-shop.Row'],
  ])('registers a %s with %j', async (role, config, subject) => {
    for (const name of ['AvroConverter', 'ProtobufConverter', 'JsonSchemaConverter']) {
      const { converter, get } = await withRegistry();
      await (await converter(name, config, role)).write(ROW, { n: 1 });
      expect(await get('/subjects')).toEqual([subject]);
    }
  });

  it('asks once for a schema, though each record has its own copy of it', async () => {
    const { converter, requests } = await withRegistry();
    const { write } = await converter('AvroConverter', { 'normalize.schemas': 'true' });
    for (let n = 0; n < 3; n++) await write({ ...ROW }, { n });
    expect(requests.map(({ path }) => path)).toEqual(['/subjects/t-value/versions?normalize=true']);
  });

  it('only looks a schema up under auto.register.schemas=false', async () => {
    const { converter } = await withRegistry();
    const lookingUp = () => converter('AvroConverter', { 'auto.register.schemas': 'false' });
    await expect((await lookingUp()).write(ROW, { n: 1 })).rejects.toMatchObject(
      failure('BadRecordError', /subject "t-value".*value.converter.auto.register.schemas=true/),
    );
    const bytes = await (await converter('AvroConverter')).write(ROW, { n: 1 });
    expect(await (await lookingUp()).write(ROW, { n: 1 })).toEqual(bytes);
  });

  it('says that use.latest.version does nothing while schemas are registered', async () => {
    const { write, warnings } = await (
      await withRegistry()
    ).converter('AvroConverter', { 'use.latest.version': 'true' });
    await write(ROW, { n: 1 });
    expect(warnings()).toEqual([expect.stringMatching(/until value.converter.auto.register.schemas=false/)]);
  });

  it('blames the record for an incompatible schema, an unknown id or another format', async () => {
    const { converter, ask, requests } = await withRegistry();
    await ask('PUT', '/config', { compatibility: 'BACKWARD' });
    const { write, read } = await converter('AvroConverter');
    const bytes = await write(ROW, { n: 1 });
    await expect(write({ type: 'string' }, 'a')).rejects.toMatchObject(
      failure('BadRecordError', /incompatible.*PUT \/config\/t-value/),
    );
    await expect(read(framed(99, [0]))).rejects.toMatchObject(
      failure('BadRecordError', /no schema with id 99.*schema.registry.url/),
    );
    await expect(read(framed(99, [2]))).rejects.toThrow(/id 99/);
    expect(requests.filter(({ path }) => path.includes('99'))).toHaveLength(1);
    await expect((await converter('ProtobufConverter')).read(bytes)).rejects.toThrow(
      /Set value.converter=io.confluent.connect.avro.AvroConverter/,
    );
  });

  it('fails the task, and blames no record, when the registry is read-only', async () => {
    const { converter, ask } = await withRegistry();
    await ask('PUT', '/mode', { mode: 'READONLY' });
    await expect((await converter('AvroConverter')).write(ROW, { n: 1 })).rejects.toMatchObject(
      failure('FatalError', /READWRITE/),
    );
  });

  it('uses the embedded registry whatever the URL when that stands in', async () => {
    const { converter, get } = await withRegistry();
    const config = { 'schema.registry.url': `http://127.0.0.1:${await freePort()}` };
    await (await converter('AvroConverter', config, 'value', true)).write(ROW, { n: 1 });
    expect(await get('/subjects')).toEqual(['t-value']);
  });

  it.each([
    [{ 'schema.registry.url': 'user:hunter2@registry:8081' }, /http:\/\/ or https/],
    [{ 'basic.auth.credentials.source': 'USER_INFO' }, /is required with/],
    [{ 'basic.auth.user.info': 'hunter2' }, /user:password/],
    [{ 'proxy.host': 'proxy:80', 'proxy.port': '80' }, /with no port/],
    [{ 'bearer.auth.client.id': 'x' }, /OAuth/],
    [
      { 'value.schema.id.serializer': 'io.confluent.kafka.serializers.schema.id.HeaderSchemaIdSerializer' },
      /never in a header/,
    ],
  ])('refuses %j', (config, message) => {
    const { errors } = parseConfig(definitionOf('AvroConverter').config, config);
    expect(errors).toEqual([{ key: expect.any(String), message: expect.stringMatching(message) }]);
    expect(errors[0].message).not.toContain('hunter2');
  });
});

async function listen(handler, tls?) {
  const server = tls ? https.createServer(tls, handler) : http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
}

/** Another worker's registry, and a handler that passes requests on to it. */
async function remoteRegistry() {
  const worker = await runWorker(['--data-dir', tempDir()]);
  const url = `${worker.url}/registry`;
  const forward = (request, response, route = request.url) => {
    const headers = { 'content-type': request.headers['content-type'] ?? 'application/json' };
    const onward = http.request(url + route, { method: request.method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode)),
    );
    request.pipe(onward);
  };
  return { url, forward, subjects: () => worker.get('/registry/subjects') };
}

async function roundTrip(url, config = {}) {
  const { write, read } = await waitingConverter('AvroConverter', { 'schema.registry.url': url, ...config });
  return (await read(await write(ROW, { n: 1 }))).value.n;
}

describe('a registry on the network', () => {
  it('is reached past URLs that are down or overloaded, a redirect and a proxy', async () => {
    const { url, forward, subjects } = await remoteRegistry();
    const down = `http://127.0.0.1:${await freePort()}`;
    let tries = 0;
    const busy = await listen((_request, response) => (tries++, response.writeHead(503).end()));
    expect(await roundTrip(`${down}, ${busy}, ${url}/`)).toBe(1);
    expect(tries).toBe(1);
    expect(await subjects()).toEqual(['t-value']);

    const moved = await listen((request, response) =>
      request.url.startsWith('/old')
        ? response.writeHead(307, { location: request.url.slice(4) }).end()
        : forward(request, response),
    );
    expect(await roundTrip(`${moved}/old`)).toBe(1);
    const proxy = new URL(
      await listen((request, response) => forward(request, response, request.url.replace(down, ''))),
    );
    expect(await roundTrip(down, { 'proxy.host': proxy.hostname, 'proxy.port': proxy.port })).toBe(1);
  });

  it('takes each form of login, and fails for good on a wrong one', async () => {
    const { forward } = await remoteRegistry();
    const accepted = [`Basic ${btoa('me:p@ss:1')}`, 'Bearer t0ken'];
    const url = await listen((request, response) =>
      accepted.includes(request.headers.authorization ?? request.headers['x-login'])
        ? forward(request, response)
        : response.writeHead(401).end(),
    );
    const source = { 'basic.auth.credentials.source': 'USER_INFO' };
    expect(await roundTrip(url.replace('//', '//me:p%40ss:1@'))).toBe(1);
    expect(await roundTrip(url, { ...source, 'basic.auth.user.info': 'me:p@ss:1' })).toBe(1);
    expect(await roundTrip(url, { ...source, 'schema.registry.basic.auth.user.info': 'me:p@ss:1' })).toBe(1);
    expect(await roundTrip(url, { 'bearer.auth.token': 't0ken' })).toBe(1);
    expect(await roundTrip(url, { 'request.header.X-Login': 'Bearer t0ken' })).toBe(1);
    const error = await roundTrip(url.replace('//', '//me:hunter2@')).catch((thrown) => thrown);
    expect(error).toMatchObject(
      failure('FatalError', /refuses the login.*value.converter.basic.auth.user.info/),
    );
    expect(error.message).not.toContain('hunter2');
  });

  it.skipIf(missing('openssl', onPath('openssl')))('speaks TLS with PEM and PKCS12 stores', async () => {
    const dir = tempDir();
    const openssl = (line) => execFileSync('openssl', line.split(' '), { cwd: dir, stdio: 'pipe' });
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes';
    openssl(
      `${request} -subj /CN=server -addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.pem`,
    );
    openssl(`${request} -subj /CN=app -keyout app.key -out app.pem`);
    openssl('pkcs12 -export -in app.pem -inkey app.key -passout pass:changeit -out app.p12');
    const [cert, key, ca] = ['server.pem', 'server.key', 'app.pem'].map((name) =>
      fs.readFileSync(path.join(dir, name)),
    );
    const url = await listen((await remoteRegistry()).forward, { cert, key, ca, requestCert: true });
    const stores = {
      'schema.registry.ssl.truststore.location': path.join(dir, 'server.pem'),
      'schema.registry.ssl.keystore.location': path.join(dir, 'app.p12'),
      'schema.registry.ssl.keystore.password': 'changeit',
    };
    expect(await roundTrip(url, stores)).toBe(1);
    await expect(roundTrip(url)).rejects.toMatchObject(
      failure('FatalError', /schema.registry.ssl.truststore.location/),
    );
  });

  it.each([
    ['is overloaded', (response) => response.writeHead(429).end(), 'TransientError', /cannot serve requests/],
    ['never answers', () => undefined, 'TransientError', /cannot be reached.*Timeout/],
    ['hangs up', (response) => response.destroy(), 'TransientError', /cannot be reached/],
    [
      'is some other server',
      (response) => response.writeHead(404).end('<html>'),
      'FatalError',
      /does not answer as a schema registry/,
    ],
    [
      'answers without end',
      (response) => response.end(Buffer.alloc(17 * 2 ** 20)),
      'FatalError',
      /more than 16 MiB/,
    ],
  ])('blames no record when it %s', async (how, answer, kind, message) => {
    const url = await listen((_request, response) => answer(response));
    const config = how === 'never answers' ? { 'http.read.timeout.ms': '50' } : {};
    await expect(roundTrip(url, config)).rejects.toMatchObject(failure(kind, message));
  });

  it('follows no redirect to another server', async () => {
    let visits = 0;
    const location = await listen((_request, response) => (visits++, response.end()));
    const url = await listen((_request, response) => response.writeHead(307, { location }).end());
    await expect(roundTrip(url)).rejects.toMatchObject(failure('FatalError', /redirects to/));
    expect(visits).toBe(0);
  });
});
