import { expect, it } from 'vitest';
import { carryBack } from '../../../../worker/cli/import/carry.ts';

it('copies back nothing that a client wrote after the end was measured, which the sinks would be placed past', async () => {
  const records = [0, 1, 2].map((offset) => ({ offset, timestamp: 0, key: null, value: '', headers: [] }));
  const appended = [];
  const kafka = { append: async (_slot, run) => void appended.push(...run.map(({ offset }) => offset)) };
  const api = async () => ({ records, nextOffset: 3 });
  await carryBack(kafka, api, { topic: 't', partition: 0 }, 0, 2, () => {});
  expect(appended).toEqual([0, 1]);
});
