import { setImmediate as turn } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Watermark } from '../../../core/log/watermark.ts';

/** Offset 1 is synced, and offset 2 was written during that fsync. */
async function paused() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const lease = { file: { sync: async () => {} }, release() {} };
  const watermark = new Watermark({ syncing: (work) => work() }, 0, { advanced() {}, syncFailed() {} });
  watermark.written(1, lease);
  watermark.written(2, lease);
  await turn();
  expect(watermark.offset).toBe(1);
  return watermark;
}

it('syncs what nobody waits for after a pause', async () => {
  const watermark = await paused();
  await vi.advanceTimersByTimeAsync(5);
  expect(watermark.offset).toBe(2);
});

it('ends the pause as soon as someone waits', async () => {
  const watermark = await paused();
  await watermark.reached(2);
  expect(vi.getTimerCount()).toBe(0);
});
