import v8 from 'node:v8';
import vm from 'node:vm';
import { expect, it } from 'vitest';
import { dealRows } from './many-folders.ts';

it('writes one file for each of 10,000 field values, within one memory budget', async () => {
  v8.setFlagsFromString('--expose-gc');
  const collect = vm.runInNewContext('gc');
  const memoryInUse = () => {
    // Buffers are freed only after the collection that finds them.
    collect();
    collect();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return heapUsed + arrayBuffers;
  };
  const most = await dealRows({ folders: 10_000, rounds: 6, text: 'x'.repeat(1000) }, memoryInUse);
  expect(most).toBeLessThan(32 * 2 ** 20);
}, 600_000);
