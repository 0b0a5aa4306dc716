import { afterAll, describe, expect, it } from 'vitest';
import { searchClient } from '../../e2e/pipeline.ts';
import { startOpenSearch } from '../../servers/opensearch.ts';
import { missing } from '../../servers/programs.ts';
import { until } from '../../support/until.ts';
import { startWorker } from '../../support/worker.ts';
import { call, freshName, useServer } from './fixture.ts';
import { operatorTests } from './operator.ts';
import { targetTests } from './targets.ts';

const server = await startOpenSearch('512m', { version: '3.5', jvmFlags: '-XX:TieredStopAtLevel=1' });
useServer(server?.url);
afterAll(() => server?.stop());

describe.skipIf(missing('OpenSearch 3 (installed through micromamba)', server))('OpenSearch 3', () => {
  targetTests();
  operatorTests();

  it(
    "ends with each key's last value when the server is killed in mid-load",
    { timeout: 400_000 },
    async () => {
      expect((await call('GET', '')).version.number).toMatch(/^3\./);
      const { worker, cluster, produce, tasks } = await startWorker();
      const topic = freshName();
      await cluster.createTopic(topic, { partitions: 3 });
      const expected = {};
      let n = 0;
      /** Writes, overwrites and deletes, over more keys than a round has records. */
      function round() {
        const records = Array.from({ length: 3000 }, () => {
          const key = (n++ * 7919) % 5003;
          const value = n % 11 === 0 ? null : { n, [`f${n % 3}`]: key };
          if (value) expected[key] = value;
          else delete expected[key];
          return {
            partition: key % 3,
            key: Buffer.from(String(key)),
            value: value && Buffer.from(JSON.stringify(value)),
          };
        });
        return produce(topic, ...records);
      }
      const committed = async () =>
        (await cluster.groupOffsets('connect-search')).reduce((sum, { offset }) => sum + offset, 0);

      await round();
      await worker.put('search', {
        name: 'search',
        'connector.class': 'OpenSearchSink',
        'connection.url': server.url,
        topics: topic,
        'tasks.max': '2',
        'batch.size': '100',
        'behavior.on.null.values': 'delete',
        'value.converter': 'JsonConverter',
        'value.converter.schemas.enable': 'false',
        'key.converter': 'StringConverter',
      });
      await until('the first commit', async () => (await committed()) > 0, 120_000);
      for (let left = 8; left > 0; left--) await round();
      const killedAt = n;
      const restarted = server.restart();
      await round();
      await until(
        'a task to say why it waits',
        () => JSON.stringify(tasks('search')).includes('cannot reach'),
        120_000,
      );
      expect(await committed()).toBeLessThan(killedAt);
      await restarted;

      await until('every record to be committed', async () => (await committed()) === n, 240_000);
      const stored = await searchClient(server.url).all(topic);
      expect(Object.fromEntries(stored.map(({ _id, _source }) => [_id, _source]))).toEqual(expected);
    },
  );
});
