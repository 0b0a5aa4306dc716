import { expect, it } from 'vitest';
import { checkHistory } from './check.ts';
import { recordHistory } from './workload.ts';

it.each([2, 3])('finds nothing wrong over ten kills, with seed %i', async (seed) => {
  const history = await recordHistory(seed, 10);
  expect([checkHistory(history), history.refusals]).toEqual([[], []]);
});
