import fs from 'node:fs';
import net from 'node:net';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { kafkaClasspath, startKafkaCluster } from '../../../servers/kafka.ts';
import { runWorker } from '../../../support/headrace.ts';
import { tempDir } from '../../../support/temp-dir.ts';
import { until } from '../../../support/until.ts';
import { connect, join, newTopic, record, sourceOn, unique, valuesIn } from '../contract.suite.ts';
import { openCluster } from './open.ts';

describe.skipIf(!kafkaClasspath)('three brokers', () => {
  let kafka;
  beforeAll(async () => void (kafka = await startKafkaCluster()));
  afterAll(() => kafka?.stop());
  const firstOf = async (cluster, name) => (await cluster.describeTopic(name)).partitions[0];

  /** Sends numbered records until it is stopped, and returns them. */
  function trickle(producer, topic) {
    const sent = [];
    let isStopped = false;
    const sending = (async () => {
      while (!isStopped) {
        const values = Array.from({ length: 20 }, (_, at) => String(sent.length + at));
        await producer.send(values.map((value) => record(topic, value)));
        sent.push(...values);
      }
    })();
    sending.catch(() => {});
    const goesOn = (from = sent.length) =>
      Promise.race([sending, until('more writes', () => sent.length > from + 100, 100_000)]);
    return { goesOn, stop: () => ((isStopped = true), sending.then(() => sent)) };
  }

  it('let a sink read from the replica in its own rack', async () => {
    const cluster = await openCluster(kafka.address);
    const name = await newTopic(cluster);
    const value = 'x'.repeat(900_000);
    await cluster.write([record(name, value)]);
    const { leader } = await firstOf(cluster, name);
    const follower = kafka.ids.find((id) => id !== leader);
    const dials = vi.spyOn(net, 'connect');
    const clients = { producer: {}, consumer: { 'client.rack': `rack-${follower}` } };
    // A leader names a follower only once it has heard that the follower has the offset.
    await until('the record to come from the follower', async () => {
      dials.mockClear();
      expect(await (await join(cluster, unique('g'), name, {}, { clients })).values(1)).toEqual([value]);
      const heavy = dials.mock.results
        .map((each) => each.value)
        .find(({ bytesRead }) => bytesRead > value.length);
      return `127.0.0.1:${heavy.remotePort}` === kafka.addressOf(follower);
    });
    dials.mockRestore();
  });

  it('have replicas moved from the command line, under a throttle and under load', async () => {
    const cwd = tempDir();
    const { cli } = await runWorker(['--bootstrap-servers', kafka.address], { cwd });
    const run = (command) => cli(command.split(' '));
    expect(await run('topics create wide --replication-factor 4')).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^[^\n]*only 3 brokers[^\n]*\n$/),
    });
    const made = await run('topics create moved --replication-factor 2 --min-insync-replicas 2 --json');
    const { config, partitions } = JSON.parse(made.stdout);
    const [from, stays] = partitions[0].replicas;
    const to = kafka.ids.find((id) => id !== from && id !== stays);
    expect([config, partitions[0].isr.length]).toEqual([{ 'min.insync.replicas': '2' }, 2]);

    const cluster = await openCluster(kafka.address);
    const ballast = Array.from({ length: 30 }, () => 'x'.repeat(500_000));
    await cluster.write(ballast.map((value) => record('moved', value)));
    const load = trickle((await sourceOn(cluster)).producer, 'moved');
    const plan = (await run(`reassign generate moved --brokers ${stays},${to}`)).stdout;
    expect(JSON.parse(plan).partitions).toEqual([{ topic: 'moved', partition: 0, replicas: [stays, to] }]);
    fs.writeFileSync(`${cwd}/plan.json`, `\uFEFF${plan.replaceAll('\n', '\r\n')}`);
    fs.writeFileSync(`${cwd}/bad.json`, plan.replace(`[${stays},`, '[9,'));
    expect((await run('reassign execute bad.json')).stderr).toContain('Broker 9 is not running');

    const undo = await run('reassign execute plan.json --throttle 1000');
    expect(JSON.parse(undo.stdout).partitions[0].replicas).toEqual([from, stays]);
    expect(await run('reassign verify plan.json')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('still moving'),
    });
    const { stdout: moving } = await run('topics describe moved');
    expect(moving).toContain(`follower.replication.throttled.replicas=0:${to}`);
    expect(moving).toContain(`  adding ${to}; removing ${from}`);

    await run('reassign execute plan.json --throttle 1000000000');
    await until('the move', async () => (await run('reassign verify plan.json')).code === 0);
    await load.goesOn();
    const sent = await load.stop();
    expect((await valuesIn(cluster, 'moved')).slice(ballast.length)).toEqual(sent);
    expect(await cluster.describeTopic('moved')).toMatchObject({ partitions: [{ replicas: [stays, to] }] });
    expect((await cluster.describeTopic('moved')).config).toEqual(config);
    expect((await run('log-dirs')).stdout.match(/^Broker \d/gm)).toHaveLength(3);
  });

  it(
    'lose and repeat nothing when a leader is killed, and make writes wait while two are down',
    { timeout: 300_000 },
    async () => {
      const cluster = await openCluster(kafka.address);
      const { cli } = await runWorker(['--bootstrap-servers', kafka.address], { cwd: tempDir() });
      const [plain, atomic] = [await newTopic(cluster), await newTopic(cluster)];
      const [idempotent, source] = [
        connect(cluster),
        await sourceOn(cluster, { transactionTimeoutMs: 600_000 }),
      ];
      const clients = { producer: {}, consumer: { 'session.timeout.ms': '240000' } };
      const sink = await join(cluster, unique('g'), plain, {}, { clients });
      const loads = [trickle(idempotent.client.producer({}), plain), trickle(source.producer, atomic)];
      const goOn = () => Promise.all(loads.map((load) => load.goesOn()));
      const read = await sink.values(1);
      await goOn();

      const { leader } = await firstOf(cluster, plain);
      await kafka.kill(leader);
      await goOn();
      expect((await cli(['topics', 'describe', plain])).stdout).toMatch(/under-replicated\n/);

      const second = (await firstOf(cluster, plain)).leader;
      await kafka.kill(second);
      await until(
        'the reason',
        () => idempotent.waits.at(-1)?.includes('min.insync.replicas') && source.waits.at(-1),
      );
      await kafka.restart(second);
      await goOn();
      const [plainSent, atomicSent] = await Promise.all(loads.map((load) => load.stop()));
      expect([idempotent.waits.at(-1), source.waits.at(-1)]).toEqual([undefined, undefined]);
      expect([await valuesIn(cluster, plain), await valuesIn(cluster, atomic)]).toEqual([
        plainSent,
        atomicSent,
      ]);
      expect([...read, ...(await sink.values(plainSent.length - read.length))]).toEqual(plainSent);
    },
  );
});
