import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { ERROR_CODES as CODE } from '../../../core/broker/errors.ts';
import { parseConfig } from '../../../core/sdk/index.ts';
import { apiVersions } from '../../../core/wire/apis/api-versions.ts';
import { saslAuthenticate } from '../../../core/wire/apis/login/sasl-authenticate.ts';
import { saslHandshake } from '../../../core/wire/apis/login/sasl-handshake.ts';
import { metadata } from '../../../core/wire/apis/metadata.ts';
import { requiresLogin, wireConfig } from '../../../core/wire/config.ts';
import { missing, onPath } from '../../servers/programs.ts';
import { openKafkaPort } from '../../support/kafka-port.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';
import { framed, wireClient } from '../../support/wire-client.ts';
import { batch, kafkajs, kcat, noKcat, portWithTopic } from './requests.ts';

const USERS = {
  'sasl.users': '{"app": "s3cret,:é", "e=t,l": "hunter2"}',
  'connection.failed.authentication.delay.ms': '0',
};
const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'];
const kcatLogin = (protocol, mechanism) =>
  `-X security.protocol=${protocol} -X sasl.mechanism=${mechanism} -X sasl.username=app -X sasl.password=s3cret,:é`;

describe('SASL', () => {
  it.each(MECHANISMS)('lets kafkajs in by %s with the right password only', async (mechanism) => {
    const { address, messages } = await portWithTopic(USERS);
    const logIn = (username, password) =>
      kafkajs('admin', address, { sasl: { mechanism, username, password } });
    expect(await (await logIn('e=t,l', 'hunter2')).listTopics()).toContain('t');
    await expect(logIn('app', 'hunter2')).rejects.toThrow(/wrong user name or password/);
    await expect(logIn('nobody', 'hunter2')).rejects.toThrow(/wrong user name or password/);
    expect(messages.join()).toMatch(/login to the Kafka port from 127.0.0.1 failed/);
    expect(messages.join()).not.toMatch(/hunter2/);
  });

  it.skipIf(noKcat).each(MECHANISMS)('lets kcat in by %s', async (mechanism) => {
    const { address } = await portWithTopic(USERS);
    expect((await kcat(address, `-L ${kcatLogin('SASL_PLAINTEXT', mechanism)}`)).stdout).toContain(
      'topic "t"',
    );
  });

  it('serves nothing but versions, and no large frame, before a login', async () => {
    const { client, port, topic } = await portWithTopic(USERS);
    expect((await client.call(apiVersions, 3, {})).errorCode).toBe(0);
    expect(await client.send(batch(['x']))).toBe('closed');
    expect(await (await wireClient(port)).exchange(Buffer.from('00010000', 'hex'))).toBe('closed');
    expect(topic.log(0).size).toBe(0);
  });

  it.each(['\0nobody\0', 'app\0e=t,l\0hunter2', '\0e=t,l\0hunter2\0', ''])(
    'refuses the PLAIN message %j, and what was sent behind it',
    async (message) => {
      const { client } = await portWithTopic(USERS);
      const answers = await Promise.all([
        client.call(saslHandshake, 1, { mechanism: 'PLAIN' }),
        client.call(saslAuthenticate, 2, { authBytes: Buffer.from(message) }),
        client.call(metadata, 1, {}),
      ]);
      expect(answers).toMatchObject([
        { errorCode: 0 },
        { errorCode: CODE.SASL_AUTHENTICATION_FAILED },
        'closed',
      ]);
    },
  );

  it('takes bare messages after version 0 of the handshake', async () => {
    const { client } = await portWithTopic(USERS);
    await client.call(saslHandshake, 0, { mechanism: 'PLAIN' });
    expect(await client.exchange(framed(Buffer.from('\0e=t,l\0hunter2')))).toHaveLength(0);
    expect((await client.send(batch(['x']))).errorCode).toBe(0);
  });

  it('names the mechanisms that are enabled when asked for another', async () => {
    const { client } = await portWithTopic({ ...USERS, 'sasl.enabled.mechanisms': 'scram-sha-512' });
    expect(await client.call(saslHandshake, 1, { mechanism: 'PLAIN' })).toEqual({
      errorCode: CODE.UNSUPPORTED_SASL_MECHANISM,
      mechanisms: ['SCRAM-SHA-512'],
    });
  });
});

describe.skipIf(missing('openssl', onPath('openssl')))('TLS', () => {
  function certificate() {
    const dir = tempDir();
    const args =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', `${args} -passout pass:letmein -keyout key.pem -out cert.pem`.split(' '), {
      cwd: dir,
      stdio: 'pipe',
    });
    const [cert, key] = [`${dir}/cert.pem`, `${dir}/key.pem`];
    return {
      cert,
      key,
      config: { 'ssl.keystore.location': cert, 'ssl.key.location': key, 'ssl.key.password': 'letmein' },
    };
  }

  it.skipIf(noKcat)('carries records from kafkajs to kcat, both logged in', async () => {
    const { cert, config } = certificate();
    const { address } = await openKafkaPort({ ...config, ...USERS });
    const sasl = { mechanism: 'scram-sha-512', username: 'app', password: 's3cret,:é' };
    const value = 'abcdefg'.repeat(100_000);
    const producer = await kafkajs('producer', address, { sasl, ssl: { ca: fs.readFileSync(cert) } });
    await producer.send({ topic: 'safe', messages: [{ value }] });
    const { stdout } = await kcat(
      address,
      `-C -t safe -c 1 -X ssl.ca.location=${cert} ${kcatLogin('SASL_SSL', 'PLAIN')}`,
    );
    expect(stdout).toBe(`${value}\n`);
  });

  it('takes the key from the certificate file, and drops a client that speaks no TLS or says nothing', async () => {
    const { cert, key, config } = certificate();
    fs.appendFileSync(cert, fs.readFileSync(key));
    const { client, port } = await portWithTopic({
      ...config,
      'ssl.key.location': '',
      'connection.login.timeout.ms': '300',
    });
    expect(await client.call(apiVersions, 0, {})).toBe('closed');
    expect(await (await wireClient(port)).closed).toBe('closed');
  });

  it('does not start with a key that it cannot read', async () => {
    await expect(openKafkaPort({ ...certificate().config, 'ssl.key.password': 'wrong' })).rejects.toThrow(
      /needs a certificate.*key.pem.*password is wrong/,
    );
  });
});

describe('connection limits', () => {
  it('drops a client that does not log in', async () => {
    const { client, messages } = await portWithTopic({ ...USERS, 'connection.login.timeout.ms': '50' });
    await client.closed;
    expect(messages.join()).toMatch(/did not log in/);
  });

  it('drops an idle client, but not one that is waiting for records', async () => {
    const { client } = await portWithTopic({ 'connections.max.idle.ms': '300' });
    expect(await client.read([0], { maxWaitMs: 1000 })).toMatchObject([{ errorCode: 0 }]);
    expect(await client.closed).toBe('closed');
  });

  it.each(['max.connections', 'max.connections.per.ip'])('holds to %s', async (key) => {
    const { client, port, messages } = await portWithTopic({ [key]: '1' });
    const served = async () => (await (await wireClient(port)).call(apiVersions, 0, {})) !== 'closed';
    expect(await served()).toBe(false);
    expect(messages.join()).toContain(`${key} is 1`);
    client.socket.end();
    await until('the place to be free', served);
  });
});

describe('the settings', () => {
  it('require a login only when there are users', () => {
    expect([{}, { 'ssl.keystore.location': 'a.pem' }, { 'sasl.users': 'a:b' }].map(requiresLogin)).toEqual([
      false,
      false,
      true,
    ]);
  });

  it.each([
    [{ 'sasl.users': 'app:hunter2,app:hunter2' }, 'sasl.users'],
    [{ 'sasl.users': '{"app": hunter2}' }, 'sasl.users'],
    [{ 'sasl.users': 'hunter2' }, 'sasl.users'],
    [{ 'sasl.enabled.mechanisms': 'PLAIN' }, 'sasl.users'],
    [{ 'sasl.users': 'a:b', 'sasl.enabled.mechanisms': 'GSSAPI' }, 'sasl.enabled.mechanisms'],
    [{ 'advertised.listeners': '0.0.0.0:9092' }, 'advertised.listeners'],
    [{ 'advertised.listeners': 'SSL://localhost:9092' }, 'ssl.keystore.location'],
    [{ 'ssl.client.auth': 'required' }, 'ssl.client.auth'],
  ])('refuse %j without quoting a password', (config, key) => {
    const { errors } = parseConfig(wireConfig, config);
    expect(errors.map((error) => error.key)).toEqual([key]);
    expect(errors[0].message).not.toContain('hunter2');
  });

  it('declare each password as a secret', () => {
    expect(wireConfig.settings['sasl.users'].secrets('a:one,b:t:wo')).toEqual(
      expect.arrayContaining(['one', 't:wo']),
    );
  });
});
