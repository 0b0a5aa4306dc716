import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { ERROR_CODES } from '../../../core/broker/errors.ts';
import { batch, kcat, noKcat, portWithTopic, valuesIn } from './requests.ts';

const digest = (text) => createHash('sha256').update(text).digest('hex');

async function filled(batches) {
  const port = await portWithTopic();
  const values = Array.from({ length: batches * 100 }, (_, at) => digest(`${at}`).repeat(16));
  for (let at = 0; at < values.length; at += 100) await port.client.send(batch(values.slice(at, at + 100)));
  return { ...port, values };
}

it.skipIf(noKcat)(
  'gives every byte to consumers that catch up side by side, though their memory is reused',
  async () => {
    const { address, values } = await filled(200);
    const starts = [0, 0, 3333, 12_000];
    const outputs = await Promise.all(
      starts.map((start) => kcat(address, `-C -t t -p 0 -o ${start} -e -q -X check.crcs=true`)),
    );
    expect(outputs.map(({ stdout }) => digest(stdout))).toEqual(
      starts.map((start) => digest(`${values.slice(start).join('\n')}\n`)),
    );
  },
);

it('does not serve records that were deleted after they had been read ahead', async () => {
  const { broker, topic, client } = await filled(40);
  const [first] = await client.read([0]);
  await broker.deleteRecords(topic, 0, 3500);
  const [next] = await client.read([valuesIn(first).length]);
  expect(next.errorCode).toBe(ERROR_CODES.OFFSET_OUT_OF_RANGE);
});
