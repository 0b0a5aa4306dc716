import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { missing, onPath } from '../../servers/programs.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { faultProxy } from './fault-proxy.ts';
import { documents, freshName, hook, openSink, partitionOf, recordsOf, url } from './fixture.ts';

const pairs = Array.from({ length: 40 }, (_, n) => [n, { n, text: 'é'.repeat(100) }]);
const patient = { 'connection.timeout.ms': '30000', 'retry.backoff.ms': '1' };

async function expectDelivery(config) {
  const name = freshName();
  await (await openSink({ ...patient, ...config })).deliver(recordsOf(partitionOf(name), pairs));
  expect(await documents(name)).toEqual(Object.fromEntries(pairs));
}

/** A private CA, and a certificate from it for the server and for a client. */
function certificates() {
  const dir = tempDir();
  const issue = (name, ...flags) => {
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem`;
    execFileSync('openssl', [...request.split(' '), ...flags], { cwd: dir, stdio: 'pipe' });
    const [key, cert] = ['key', 'pem'].map((type) =>
      fs.readFileSync(path.join(dir, `${name}.${type}`), 'utf8'),
    );
    return { key, cert };
  };
  const signed = ['-CA', 'ca.pem', '-CAkey', 'ca.key'];
  return {
    ca: issue('ca').cert,
    caFile: path.join(dir, 'ca.pem'),
    server: issue('server', ...signed, '-addext', 'subjectAltName=IP:127.0.0.1'),
    client: issue('client', ...signed),
  };
}

describe.skipIf(!url || missing('openssl', onPath('openssl')))('TLS', () => {
  it('writes through a private CA only when told to trust it', async () => {
    const { server, caFile } = certificates();
    const secure = { ...patient, 'connection.url': await faultProxy(url, () => {}, server) };
    await expect(hook('check', secure)).rejects.toThrow(
      /certificate.*elastic\.https\.ssl\.truststore\.location/,
    );
    await expectDelivery({ ...secure, 'elastic.https.ssl.truststore.location': caFile });
    await hook('check', { ...secure, 'connection.ssl.truststore.location': caFile });
    await hook('check', { ...secure, 'connection.trust.all.certificates': 'true' });
  });

  it('shows a client certificate to a server that asks for one', async () => {
    const { ca, server, client, caFile } = certificates();
    const address = await faultProxy(url, () => {}, { ...server, ca, requestCert: true });
    const secure = { ...patient, 'connection.url': address, 'elastic.https.ssl.truststore.location': caFile };
    await expect(hook('check', secure)).rejects.toThrow(address);
    await expectDelivery({
      ...secure,
      'elastic.https.ssl.keystore.certificate.chain': client.cert,
      'elastic.https.ssl.keystore.key': client.key,
    });
  });

  it('logs in with a cloud id and an API key in either form, and never shows a wrong key', async () => {
    const { server, caFile } = certificates();
    const encoded = btoa('id:secret');
    const guard = ({ headers }) =>
      headers.authorization === `ApiKey ${encoded}` ? undefined : { status: 401 };
    const address = await faultProxy(url, guard, server);
    // Cluster "127" of the domain "0.0.1" is this machine.
    const cloud = {
      ...patient,
      'connection.url': '',
      'connection.cloud.id': `test:${btoa(`0.0.1:${new URL(address).port}$127$kibana`)}`,
      'elastic.https.ssl.truststore.location': caFile,
    };
    await expectDelivery({ ...cloud, 'connection.api.key': encoded });
    await hook('check', { ...cloud, 'connection.api.key': 'id:secret' });
    await expect(hook('check', { ...cloud, 'connection.api.key': 'id:wrong' })).rejects.toMatchObject({
      message: `${address} refused the login. Set an API key that is valid and has not expired. (connection.api.key)`,
    });
  });
});

describe.skipIf(!url)('connections', () => {
  it('compresses bulk requests, which the server reads', async () => {
    const bulks = [];
    const address = await faultProxy(url, (request) => void (request.items && bulks.push(request)));
    await expectDelivery({
      'connection.url': address,
      'connection.compression': 'true',
      'max.in.flight.requests': '1',
    });
    expect(bulks[0].bytes).toBeLessThan(bulks[0].text.length / 4);
    await expectDelivery({ 'connection.compression': 'true' });
  });

  it.each([
    ['answers 503', () => ({ status: 503, body: { error: 'no master' } })],
    ['stops answering', () => new Promise(() => {})],
  ])('goes on with the other node, using up no retry, when one %s', async (_, fault) => {
    let missed = 0;
    const first = await faultProxy(url, ({ items }) =>
      items || missed > 0 ? (missed++, fault()) : undefined,
    );
    await expectDelivery({
      'connection.url': `${first},${url}`,
      'max.retries': '0',
      'batch.size': '2',
      'read.timeout.ms': '500',
    });
    expect(missed).toBeGreaterThan(0);
  });

  it('tunnels through a proxy that wants a login', async () => {
    const targets = new Set();
    const proxy = http.createServer().on('connect', (request, socket) => {
      if (request.headers['proxy-authorization'] !== `Basic ${btoa('app:p@ss%41')}`)
        return void socket.end('HTTP/1.1 407 Login\r\n\r\n');
      targets.add(request.url);
      const onward = net.connect(Number(new URL(url).port), '127.0.0.1');
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket
        .on('error', () => onward.destroy())
        .pipe(onward.on('error', () => socket.destroy()))
        .pipe(socket);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    const config = {
      'proxy.host': '127.0.0.1',
      'proxy.port': String(proxy.address().port),
      'proxy.username': 'app',
    };
    await expectDelivery({ ...config, 'proxy.password': 'p@ss%41' });
    expect([...targets]).toEqual([new URL(url).host]);
    await expect(hook('check', { ...config, 'proxy.password': 'wrong' })).rejects.toThrow('proxy.password');
  });
});
