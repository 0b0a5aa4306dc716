import { expect, it } from 'vitest';
import { liveMemory } from '../../support/live-memory.ts';
import { dealRows } from './many-folders.ts';

it('writes one file for each of 10,000 field values, within one memory budget', async () => {
  const most = await dealRows({ folders: 10_000, rounds: 6, text: 'x'.repeat(1000) }, liveMemory);
  expect(most).toBeLessThan(32 * 2 ** 20);
}, 600_000);
