import { expect, it, onTestFinished } from 'vitest';
import { kafkaClasspath, startKafkaCluster } from '../../servers/kafka.ts';
import { missing } from '../../servers/programs.ts';
import { workerGroup } from '../../support/group.ts';
import { until } from '../../support/until.ts';
import { doctorAt, paste } from './watched.ts';

it.skipIf(missing('Kafka', kafkaClasspath))(
  'sees a whole group from any worker, and what only a cluster can have wrong',
  async () => {
    const kafka = await startKafkaCluster();
    onTestFinished(() => kafka.stop());
    const group = workerGroup(kafka.address);
    const urls = (await Promise.all([group.start(), group.start()])).map(({ url }) => url);
    const send = async (method, route, body?) => {
      const headers = { 'content-type': 'application/json' };
      const response = await fetch(urls[0] + route, { method, headers, body: JSON.stringify(body) });
      expect(response.ok, await response.text()).toBe(true);
    };
    const { doctor, finding, cured } = doctorAt(urls[1]);
    const everyWorkerCounts = (name, wanted) =>
      Promise.all(
        urls.map((url) =>
          until(
            `${wanted} records of ${name}`,
            async () => {
              const { connectors } = await (await fetch(`${url}/overview`)).json();
              return connectors.find((each) => each.name === name)?.records === wanted;
            },
            90_000,
          ),
        ),
      );
    const source = {
      'connector.class': 'CountingSource',
      dir: group.dir,
      topic: 't',
      limit: '2',
      'tasks.max': '2',
    };
    await send('POST', '/topics', { name: 't', partitions: 2 });
    await send('PUT', '/connectors/in/config', source);
    await send('PUT', '/connectors/out/config', {
      'connector.class': 'FileStreamSink',
      topics: 't',
      file: `${group.dir}/out`,
    });
    await everyWorkerCounts('in', 12);
    await everyWorkerCounts('out', 12);
    expect(await doctor()).toMatchObject({ findings: [], problems: [] });

    await send('PATCH', '/topics/t', {
      config: { 'unclean.leader.election.enable': 'true', 'min.insync.replicas': '1' },
    });
    await paste(await finding('weak-durability', /unclean/));
    await paste(await finding('weak-durability', /min.insync.replicas=1/));
    await cured('weak-durability');

    await send('PUT', '/connectors/out/stop');
    await send('PUT', '/connectors/in/config', { ...source, limit: '10' });
    await send('PATCH', '/topics/t', { config: { 'retention.bytes': '400' } });
    await finding('retention-overtakes', /of retention.bytes/);
    await send('PATCH', '/topics/t', { config: { 'retention.bytes': '-1', 'retention.ms': '4000' } });
    await finding('retention-overtakes', /retention.ms is 4 s/);

    await kafka.kill(3);
    expect((await finding('under-replicated')).cure).toContain('broker 3');
  },
  240_000,
);
