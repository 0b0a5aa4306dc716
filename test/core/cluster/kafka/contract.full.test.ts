import fs from 'node:fs';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { COMPRESSIONS } from '../../../../core/cluster/client.ts';
import { linkClient } from '../../../../core/cluster/link/client.ts';
import { STATE_TOPICS } from '../../../../core/cluster/topic-names.ts';
import { TransientError } from '../../../../core/sdk/index.ts';
import { readTopicCreation } from '../../../../worker/runtime/config/topic-creation.ts';
import { kafkaClasspath, OLDEST_KAFKA_VERSION, startSmallKafka } from '../../../servers/kafka.ts';
import { KAFKA_VERSION } from '../../../servers/maven.ts';
import { freePort, serverDir } from '../../../servers/process.ts';
import { until } from '../../../support/until.ts';
import { kcat, noKcat } from '../../wire/requests.ts';
import {
  backendContract,
  connect,
  join,
  newTopic,
  record,
  recordsIn,
  sourceOn,
  unique,
  valuesIn,
} from '../contract.suite.ts';
import { certificateIn, login, openCluster } from './open.ts';

const PASSWORD = 's3cret';

/** Its second listener wants TLS, a client certificate and a login, which it has renewed every four seconds. */
async function startGuarded(version) {
  const dir = serverDir('certificate');
  const [cert, key] = Object.values(certificateIn(dir)).map((file) => fs.readFileSync(file, 'utf8'));
  fs.rmSync(dir, { recursive: true });
  const [port, inline] = [await freePort(), (pem) => pem.replaceAll('\n', '\\n')];
  const module = (name) => `org.apache.kafka.common.security.${name}LoginModule required`;
  const config = {
    'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL',
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.certificate.chain': inline(cert),
    'ssl.keystore.key': inline(key),
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.certificates': inline(cert),
    'listener.name.sasl_ssl.ssl.client.auth': 'required',
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
    'listener.name.sasl_ssl.plain.sasl.jaas.config': `${module('plain.Plain')} user_app="${PASSWORD}";`,
    'listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config': `${module('scram.Scram')};`,
    'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config': `${module('scram.Scram')};`,
    'connections.max.reauth.ms': 4000,
  };
  const format = [256, 512].flatMap((bits) => [
    '--add-scram',
    `SCRAM-SHA-${bits}=[name=app,password=${PASSWORD}]`,
  ]);
  const server = await startSmallKafka(config, { version, format, listeners: { SASL_SSL: port } });
  const trust = { 'ssl.truststore.certificates': cert };
  const identity = { 'ssl.keystore.certificate.chain': cert, 'ssl.keystore.key': key };
  return { ...server, guarded: `127.0.0.1:${port}`, trust, identity };
}

describe.skipIf(!kafkaClasspath).each([KAFKA_VERSION, OLDEST_KAFKA_VERSION])('Kafka %s', (version) => {
  let kafka;
  beforeAll(async () => void (kafka = await startGuarded(version)));
  afterAll(() => kafka?.stop());
  const open = (config?, rest?) => openCluster(kafka.address, config, rest);

  backendContract(open);

  it.skipIf(noKcat).each(COMPRESSIONS)('exchanges %s batches with kcat', async (compression) => {
    const cluster = await open();
    const name = await newTopic(cluster);
    const values = ['a', 'b'].map((each) => each.repeat(500));
    await connect(cluster)
      .client.producer({ compression })
      .send([record(name, values[0])]);
    await kcat(kafka.address, `-P -t ${name} -z ${compression}`, `${values[1]}\n`);
    expect((await kcat(kafka.address, `-C -t ${name} -e -q`)).stdout).toBe(`${values.join('\n')}\n`);
    expect(await valuesIn(cluster, name)).toEqual(values);
  });

  it.each(['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'])(
    'takes a %s login over TLS, and only the right one',
    async (mechanism) => {
      const as = (password) =>
        openCluster(kafka.guarded, {
          ...kafka.trust,
          ...kafka.identity,
          ...login('SASL_SSL', mechanism, 'app', password),
        });
      const cluster = await as(PASSWORD);
      const name = await newTopic(cluster);
      // Longer than the login lasts.
      if (mechanism === 'PLAIN') await cluster.read(name, 0, 0, { ms: 4200 });
      await (await sourceOn(cluster)).producer.send([record(name, 'a')]);
      expect(await (await join(cluster, unique('g'), name)).values(1)).toEqual(['a']);
      await expect(as('guess')).rejects.toThrow(/refused the login of "app"/);
    },
  );

  it("says which of the TLS settings is missing, and uses a task's own login", async () => {
    const right = { ...login('SASL_SSL', 'PLAIN', 'app', PASSWORD), 'default.api.timeout.ms': '3000' };
    await expect(openCluster(kafka.guarded, { ...right, ...kafka.identity })).rejects.toThrow(
      'ssl.truststore.location',
    );
    await expect(openCluster(kafka.guarded, { ...right, ...kafka.trust })).rejects.toThrow(
      'ssl.keystore.location',
    );
    const cluster = await openCluster(kafka.guarded, { ...right, ...kafka.trust, ...kafka.identity });
    const clients = { producer: login('SASL_SSL', 'PLAIN', 'stranger', PASSWORD), consumer: {} };
    await expect(sourceOn(cluster, {}, { clients })).rejects.toThrow('refused the login of "stranger"');
  });

  it('keeps every write to a topic that another client has made again', async () => {
    const [cluster, other] = [await open({ 'metadata.max.age.ms': '3000' }), await open()];
    const name = await newTopic(other, { partitions: 2 });
    const { session } = connect(cluster);
    const [old] = await session.link.prepareTopics([{ name }]);
    await other.deleteTopic(name);
    await other.createTopic(name, { partitions: 2 });
    // A write that came before the new leader was ready would learn of the new id.
    await other.endOffset(name, 0);
    const producer = linkClient(session.link).producer({});
    await producer.send([record(name, 'first', { partition: 0 })]);
    await until('the new id', async () => (await session.link.prepareTopics([{ name }]))[0].id !== old.id);
    await linkClient(session.link)
      .producer({})
      .send([record(name, 'second', { partition: 0 })]);
    expect(await valuesIn(other, name)).toEqual(['first', 'second']);
  });

  it('refuses more replicas than it has brokers', async () => {
    const cluster = await open();
    const message = expect.stringMatching(/cannot have 3 replicas: the cluster has only 1 broker/);
    await expect(newTopic(cluster, { replicationFactor: 3 })).rejects.toMatchObject({
      kind: 'invalid',
      message,
    });
    const producer = connect(cluster).client.producer({
      topicSpec: readTopicCreation({ 'topic.creation.default.replication.factor': '3' }).topicSpec,
    });
    await expect(producer.send([record(unique('t'), 'a')])).rejects.toMatchObject({
      name: 'FatalError',
      message: expect.stringMatching(
        /cannot have 3 replicas.*Lower topic.creation.default.replication.factor/,
      ),
    });
  });

  it("keeps tasks away from the workers' topics, whatever their names, and copies a record that has no time", async () => {
    const configs = await newTopic(await open());
    const cluster = await open({}, { stateTopics: { ...STATE_TOPICS, configs } });
    await expect(
      connect(cluster)
        .client.producer({})
        .send([record(configs, 'a')]),
    ).rejects.toThrow('internal');
    await expect(join(cluster, unique('g'), configs)).rejects.toThrow('internal');
    await cluster.write([record(configs, 'b', { timestamp: -1 })]);
    expect(await recordsIn(cluster, configs)).toMatchObject([{ timestamp: -1 }]);
  });

  it('fences a retired id, and lets a writer whose transaction timed out start again', async () => {
    const cluster = await open();
    const [name, transactionalId] = [await newTopic(cluster), unique('id')];
    const retired = await sourceOn(cluster, { transactionalId });
    await retired.producer.send([record(name, 'lost')], [], 'continue');
    const slow = await sourceOn(cluster, { retiredIds: [transactionalId], transactionTimeoutMs: 500 });
    await expect(retired.producer.send([record(name, 'late')])).rejects.toThrow('fenced');
    await slow.producer.send([record(name, 'slow')], [], 'continue');
    expect(await valuesIn(cluster, name)).toEqual([]);
    const error = await slow.producer.send([record(name, 'late')]).catch((thrown) => thrown);
    expect([error instanceof TransientError, error.message]).toEqual([
      true,
      expect.stringContaining('transaction.timeout.ms'),
    ]);
  });

  it("keeps a sink's partitions through a flush that outlasts its session", async () => {
    const cluster = await open();
    const [name, group] = [await newTopic(cluster, { partitions: 2 }), unique('g')];
    const clients = {
      producer: {},
      consumer: { 'session.timeout.ms': '2000', 'heartbeat.interval.ms': '100' },
    };
    const busy = await join(cluster, group, name, {}, { clients });
    const [, { partition }] = (await busy.next()).partitions;
    const other = await join(cluster, group, name, { clientId: 'c-1' });
    expect((await other.next()).partitions).toEqual([]);
    expect((await other.consumer.poll(3000, new AbortController().signal)).kind).toBe('idle');
    await busy.consumer.commit(new Map([[partition, 0]]));
    expect((await busy.next()).kind).toBe('revoked');
  });

  it("passes a group's own bytes around, and refuses a member of another kind", async () => {
    const [cluster, group] = [await open(), unique('g')];
    const member = (name, protocolType = 'ours') => {
      const heard = { assignment: '', refusal: '' };
      const membership = cluster.joinGroup({
        ...{ group, clientId: name, protocolType, protocol: 'v1' },
        ...{ sessionTimeoutMs: 10_000, heartbeatMs: 100, rebalanceTimeoutMs: 10_000 },
        metadata: () => Buffer.from(name),
        assign: (peers) =>
          new Map(peers.map((peer) => [peer.memberId, Buffer.from(`${peer.metadata} of ${peers.length}`)])),
        assigned: ({ assignment }) => (heard.assignment = String(assignment)),
        lost() {},
        refused: ({ message }) => (heard.refusal = message),
      });
      onTestFinished(() => membership.leave());
      return { heard, membership };
    };
    const [a, b] = [member('a'), member('b')];
    await until('both', () => a.heard.assignment === 'a of 2' && b.heard.assignment === 'b of 2');
    const stranger = member('c', 'connect');
    expect(await until('the refusal', () => stranger.heard.refusal)).toContain('another group.id');
    await a.membership.leave();
    await until('one', () => b.heard.assignment === 'b of 1');
    expect([a.membership.isCurrent, b.membership.isCurrent]).toEqual([false, true]);
  });
});
