import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { LinkProducer } from '../../../core/cluster/link/producer.ts';
import { collect } from '../../support/live-memory.ts';

it('lets go of records once they are encoded, while their append is not yet durable', async () => {
  const limits = { name: 't', id: 'id', partitionCount: 1, maxBatchBytes: 1e6, maxMessageBytes: 1e6 };
  let finish;
  const slowDisk = new Promise((resolve) => (finish = resolve));
  const producer = new LinkProducer({ prepareTopics: async () => [limits], append: () => slowDisk }, {});
  const send = () => {
    const record = { topic: 't', timestamp: 1, key: null, value: Buffer.from('value'), headers: [] };
    return { durable: producer.send([record]), record: new WeakRef(record) };
  };
  const { durable, record } = send();
  await producer.copied();
  await setImmediate();
  collect();
  expect(record.deref()).toBeUndefined();
  expect(await Promise.race([durable, setImmediate('waiting')])).toBe('waiting');
  finish();
  await durable;
});
