import fs from 'node:fs';
import { afterAll, expect, it } from 'vitest';
import { sharedKafka } from '../../../servers/kafka.ts';
import { workerGroup } from '../../../support/group.ts';
import { until } from '../../../support/until.ts';

const kafka = await sharedKafka();
afterAll(() => kafka?.stop());

it.skipIf(!kafka)(
  'previews, lists and replays on Kafka, from any worker of a group',
  { timeout: 300_000 },
  async () => {
    const group = workerGroup(kafka.address, { 'scheduled.rebalance.max.delay.ms': 0 });
    const [senior, junior] = [await group.start(), await group.start()];
    const [topic, file, route] = [`${group.id}.items`, `${group.dir}/out`, `/connectors/${group.id}`];
    await senior.call('POST', '/topics', { name: topic, partitions: 2 });
    const base64 = (text) => Buffer.from(text).toString('base64');
    const records = [
      [0, 'a', 'only'],
      [1, 'b', 'old'],
      [1, 'b', '"new"'],
      [1, 'c', 'last'],
    ].map(([partition, key, value]) => ({ partition, key: base64(key), value: base64(value) }));
    await senior.call('POST', `/topics/${topic}/records`, { records });
    const config = {
      ...{
        'connector.class': 'FileStreamSink',
        topics: topic,
        file,
        'tasks.max': 2,
        'errors.tolerance': 'all',
      },
      ...{
        'errors.deadletterqueue.topic.name': `${group.id}.dead`,
        'errors.deadletterqueue.topic.replication.factor': 1,
      },
    };
    const json = { 'value.converter': 'JsonConverter', 'value.converter.schemas.enable': false };
    await junior.call('PUT', `${route}/config`, { ...config, ...json });
    await until('the letters', async () => (await junior.get(`${route}/dead-letters`)).open === 3, 120_000);
    await until(
      'the commits',
      async () => (await junior.get(`${route}/offsets`)).offsets?.length === 2,
      120_000,
    );

    const { body } = await junior.call('POST', '/preview', { connectors: [{ name: group.id, config }] });
    expect(body.records.map(({ steps }) => steps.at(-1).outcome.content)).toEqual(['only', '"new"', 'last']);
    const { records: shown } = await junior.get(`/topics/${topic}/partitions/1/decoded?limit=2`);
    expect(shown.map(({ value }) => value.format)).toEqual(['json', 'text']);

    await junior.call('PUT', `${route}/config`, config);
    await until(
      'the replay',
      async () => {
        await junior.call('POST', `${route}/dead-letters/replay`, {});
        return (await junior.get(`${route}/dead-letters`)).open === 0;
      },
      120_000,
    );
    expect(fs.readFileSync(file, 'utf8').trim().split('\n').sort()).toEqual(['last', 'new', 'only']);
    await senior.kill('SIGKILL');
    expect(await junior.get(`${route}/dead-letters`)).toMatchObject({ open: 0, settled: 3 });
  },
);
