import { execFileSync, execSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import tls from 'node:tls';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import {
  defineConfig,
  keyStoreSettings,
  readKeyStore,
  readTrustStore,
  settingsFrom,
  tlsOptionsFrom,
} from '../../../core/sdk/index.js';
import { missing, onPath } from '../../servers/programs.js';

describe.skipIf(missing('openssl', onPath('openssl')))('key stores', () => {
  let dir: string;
  const at = (name: string) => path.join(dir, name);
  const text = (name: string) => fs.readFileSync(at(name), 'utf8');
  const run = (line: string) => {
    const [program, ...args] = line.split(' ');
    execFileSync(program, args, { cwd: dir, stdio: 'pipe' });
  };
  const spec = defineConfig(keyStoreSettings('db.'));
  const options = (config: Record<string, string>) => {
    const raw = Object.entries(config).map(([key, value]) => [`db.ssl.${key}`, value]);
    return tlsOptionsFrom(settingsFrom(spec, Object.fromEntries(raw)), 'db.');
  };

  beforeAll(() => {
    dir = fs.mkdtempSync(path.join(os.tmpdir(), 'headrace-test-'));
    const ec = '-newkey ec -pkeyopt ec_paramgen_curve:P-256';
    const signed = '-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1';
    run('openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=ca -keyout ca.key -out ca.pem');
    run(`openssl req -x509 ${ec} -nodes -subj /CN=server ${signed} -keyout server.key -out server.pem`);
    run(`openssl req -x509 ${ec} -passout pass:letmein -subj /CN=app ${signed} -keyout app.key -out app.pem`);
    const pack = 'openssl pkcs12 -export -in app.pem -inkey app.key -passin pass:letmein -certfile ca.pem';
    run(`${pack} -passout pass:größe1 -out app.p12`);
    run(`${pack} -passout pass:changeit -keypbe PBE-SHA1-3DES -certpbe PBE-SHA1-3DES -out old.p12`);
    run('openssl pkcs12 -export -nokeys -in ca.pem -passout pass:changeit -out trust.p12');
    fs.writeFileSync(at('both.pem'), text('ca.pem') + text('app.key') + text('app.pem'));
  });
  afterAll(() => fs.rmSync(dir, { recursive: true }));

  /** The name under which a server that insists on a client certificate knows us. */
  async function nameAtServer(client: tls.ConnectionOptions): Promise<string> {
    const server = tls.createServer(
      { cert: text('server.pem'), key: text('server.key'), ca: text('ca.pem'), requestCert: true },
      (socket) => socket.end(socket.getPeerCertificate().subject.CN),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const socket = tls.connect({ ...client, host: '127.0.0.1', port: server.address().port });
    return Buffer.concat(await socket.toArray()).toString();
  }

  it.each([
    ['PKCS12 with AES', 'app.p12', { 'keystore.password': 'größe1' }],
    [
      'PKCS12 with 3DES, declared as JKS',
      'old.p12',
      { 'keystore.password': 'changeit', 'keystore.type': 'jks' },
    ],
    ['PEM with its chain out of order', 'both.pem', { 'key.password': 'letmein' }],
  ])('logs in with a key store in %s', async (_, file, rest) => {
    const trust = { 'truststore.location': at('trust.p12'), 'truststore.password': 'changeit' };
    expect(await nameAtServer(await options({ ...trust, 'keystore.location': at(file), ...rest }))).toBe(
      'app',
    );
  });

  it('reads PEM text whose line ends a properties file has taken away', async () => {
    const client = await options({
      'truststore.certificates': text('ca.pem').replaceAll('\n', ' '),
      'keystore.certificate.chain': text('app.pem').replaceAll('\n', ''),
      'keystore.key': text('app.key').replaceAll('\n', ' '),
      'key.password': 'letmein',
    });
    expect(await nameAtServer(client)).toBe('app');
  });

  it('checks the host name unless told not to, and the issuer always', async () => {
    const config = { 'keystore.location': at('both.pem'), 'key.password': 'letmein' };
    const trusting = { ...config, 'truststore.location': at('ca.pem') };
    const lax = { 'endpoint.identification.algorithm': '' };
    const reach = async (keys) => nameAtServer({ ...(await options(keys)), servername: 'other' });
    await expect(reach(trusting)).rejects.toThrow(/does not match/);
    await expect(reach({ ...config, ...lax })).rejects.toThrow(/certificate/);
    expect(await reach({ ...trusting, ...lax })).toBe('app');
  });

  it('asks for nothing when no key is set', async () => {
    expect(await options({})).toEqual({});
  });

  it.each([
    ['app.p12', 'hunter22', 'its password is wrong'],
    ['app.p12', 'hünter22', 'its password is wrong'],
    ['app.p12', undefined, 'it needs its password'],
    ['both.pem', 'hunter22', 'its password is wrong or missing'],
    ['trust.p12', 'changeit', 'holds no private key'],
    ['server.key', undefined, 'holds no certificate for its private key'],
    ['absent.p12', undefined, 'does not exist'],
    ['.', undefined, 'cannot be read'],
  ])('says what is wrong with %s under the password %s', async (file, password, problem) => {
    const { message } = await readKeyStore(at(file), password, 'the.key').catch((error) => error);
    expect(message).toMatch(new RegExp(`^${at(file)} .*${problem}.* \\(the\\.key\\)$`));
    expect(message).not.toContain('nter22');
  });

  it.skipIf(missing('keytool', onPath('keytool')))(
    'gives a JKS store a command that makes a store it reads',
    async () => {
      run('keytool -importcert -noprompt -file ca.pem -keystore ca.jks -storetype JKS -storepass changeit');
      fs.renameSync(at('ca.jks'), at("our ca's.jks"));
      const { message } = await readTrustStore(at("our ca's.jks"), 'changeit', 'k').catch((error) => error);
      const [, command] = /(keytool .*) \(k\)$/.exec(message);
      execSync(`${command} -srcstorepass changeit -deststorepass changeit`, { stdio: 'pipe' });
      expect(await readTrustStore(at("our ca's.p12"), 'changeit', 'k')).toEqual([text('ca.pem')]);
    },
    120_000,
  );
});
