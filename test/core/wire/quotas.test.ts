import { expect, it } from 'vitest';
import { ERROR_CODES as CODE } from '../../../core/broker/errors.ts';
import { apiVersions } from '../../../core/wire/apis/api-versions.ts';
import { alterClientQuotas } from '../../../core/wire/apis/quotas/alter-client-quotas.ts';
import { describeClientQuotas } from '../../../core/wire/apis/quotas/describe-client-quotas.ts';
import { fetch } from '../../../core/wire/apis/records/fetch.ts';
import { produce } from '../../../core/wire/apis/records/produce.ts';
import { Meter } from '../../../core/wire/quotas/meter.ts';
import { openKafkaPort } from '../../support/kafka-port.ts';
import { wireClient } from '../../support/wire-client.ts';
import {
  batch,
  fetchRequest,
  kafkajs,
  kcat,
  noKcat,
  portWithTopic,
  produceRequest,
  recordClient,
  valuesIn,
} from './requests.ts';

async function setQuota(
  client,
  entityName,
  key,
  value,
  { entityType = 'client-id', validateOnly = false } = {},
) {
  const entries = [
    { entity: [{ entityType, entityName }], ops: [{ key, value: value ?? 0, remove: value === null }] },
  ];
  return (await client.call(alterClientQuotas, 1, { entries, validateOnly })).entries[0].errorCode;
}

async function quotas(client, matchType = 2, match = null) {
  const { entries } = await client.call(describeClientQuotas, 1, {
    components: [{ entityType: 'client-id', matchType, match }],
  });
  return entries.flatMap(({ entity, values }) =>
    values.map(({ key, value }) => [entity[0].entityName, key, value]),
  );
}

it('holds a client that waits as it is told to its rate, after one burst', () => {
  const meter = new Meter();
  let now = 0;
  for (let count = 0; count < 100; count++) now += meter.charge('a', 500, 1000, now);
  expect(now).toBe(49_000);
  expect(meter.charge('b', 1000, 1000, now)).toBe(0);
  expect(meter.charge('a', 3000, 1000, now + 3_600_000)).toBe(2000);
});

it('keeps quotas over a restart', async () => {
  const { client, close, dataDir } = await portWithTopic();
  await setQuota(client, null, 'consumer_byte_rate', 100);
  await setQuota(client, '__proto__', 'producer_byte_rate', 200);
  await setQuota(client, 'gone', 'producer_byte_rate', 300);
  await setQuota(client, 'gone', 'producer_byte_rate', null);
  await setQuota(client, 'tried', 'producer_byte_rate', 400, { validateOnly: true });
  await close();
  const again = await wireClient((await openKafkaPort({}, dataDir)).port);
  const [fallback, named] = [
    [null, 'consumer_byte_rate', 100],
    ['__proto__', 'producer_byte_rate', 200],
  ];
  expect([await quotas(again), await quotas(again, 1), await quotas(again, 0, '__proto__')]).toEqual([
    [fallback, named],
    [fallback],
    [named],
  ]);
});

it('refuses a quota that it would not enforce', async () => {
  const { client } = await portWithTopic();
  expect([
    await setQuota(client, 'app', 'producer_byte_rate', 1, { entityType: 'user' }),
    await setQuota(client, 'a', 'request_percentage', 1),
    await setQuota(client, 'a', 'producer_byte_rate', 0),
    await setQuota(client, 'a', 'producer_byte_rate', NaN),
  ]).toEqual(Array(4).fill(CODE.INVALID_REQUEST));
  expect(await quotas(client)).toEqual([]);
});

it('answers a producer over the default rate at once, then mutes it and no other', async () => {
  const { client, port } = await portWithTopic();
  await setQuota(client, null, 'producer_byte_rate', 1);
  await setQuota(client, 'test', 'producer_byte_rate', 1e9);
  const slow = await recordClient(port, 'slow');
  const bytes = batch(['x'.repeat(1000)]);
  expect((await slow.call(produce, 9, produceRequest(bytes))).throttleTimeMs).toBe(1000 * (bytes.length - 1));
  const muted = slow.call(apiVersions, 0, {});
  expect(await Promise.race([muted, client.call(produce, 9, produceRequest(bytes))])).toMatchObject({
    throttleTimeMs: 0,
    responses: [{ name: 't' }],
  });
});

it('gives a reader over its rate nothing, on any of its connections, while others read on', async () => {
  const { client, port } = await portWithTopic();
  await setQuota(client, 'replay', 'consumer_byte_rate', 1);
  for (const letter of 'abc') await client.send(batch([letter.repeat(1000)]));
  const replay = async () => (await wireClient(port, 'replay')).call(fetch, 12, fetchRequest([0]));
  expect(valuesIn((await replay()).responses[0].partitions[0])).toHaveLength(1);
  const second = await replay();
  expect([second.responses, second.throttleTimeMs > 0]).toEqual([[], true]);
  expect(valuesIn((await client.read([0]))[0])).toHaveLength(3);
});

it.skipIf(noKcat)('throttles kafkajs and kcat, and loses none of their records', async () => {
  const { client, address } = await portWithTopic();
  for (const key of ['producer_byte_rate', 'consumer_byte_rate']) await setQuota(client, null, key, 200_000);
  const values = ['a'.repeat(300_000), 'b', 'c'];
  const producer = await kafkajs('producer', address);
  for (const value of values) await producer.send({ topic: 't', messages: [{ value, partition: 0 }] });
  // kcat reports throttling only when it gathers statistics.
  const { stdout, stderr } = await kcat(address, '-C -t t -p 0 -e -X statistics.interval.ms=60000');
  expect(stdout).toBe(`${values.join('\n')}\n`);
  expect(stderr).toMatch(/throttled request for [1-9]/);
});
