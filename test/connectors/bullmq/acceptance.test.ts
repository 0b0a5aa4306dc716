import { afterAll, beforeAll, describe, it } from 'vitest';
import { sink, source } from '../../../connectors/bullmq/index.ts';
import { sinkChecks, sourceChecks } from '../../../core/testing/index.ts';
import { noRedis, startRedis } from '../../servers/redis.ts';
import { addAll, queueOf, waiting } from './fixture.ts';

const passes = (checks) => checks.forEach(({ name, run }) => it(name, run));

describe.skipIf(noRedis)('on Redis', () => {
  let redis;
  let queues = 0;
  beforeAll(async () => void (redis = await startRedis()));
  afterAll(() => redis.stop());

  function newQueue() {
    const queue = queueOf(redis, `items-${++queues}`);
    return { queue, config: { 'redis.url': redis.url, 'queue.name': queue.name } };
  }

  describe('the BullMQ sink', () =>
    passes(
      sinkChecks({
        connector: sink,
        idempotent: true,
        badValues: {
          'redis.url': '127.0.0.1',
          'redis.ssl.truststore.location': 'without-tls.pem',
          'queue.name': 'a:b',
          'job.name': '${table}',
          'job.priority': '2097152',
        },
        recordOf: (id) => ({ value: { id } }),
        setUp() {
          const { queue, config } = newQueue();
          return { config, read: async () => (await waiting(queue)).map(({ data }) => data.id) };
        },
      }),
    ));

  describe('the BullMQ source', () =>
    passes(
      sourceChecks({
        connector: source,
        badValues: { 'queue.name': 'a:b', 'job.lock.ms': '5', 'redis.url': 'redis://127.0.0.1/first' },
        idOf: ({ value }) => value.id,
        setUp() {
          const { queue, config } = newQueue();
          return { config: { ...config, topic: 't' }, add: (ids) => addAll(queue, ids) };
        },
      }),
    ));
});
