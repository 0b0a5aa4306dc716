import { setImmediate as turn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { OpenFiles } from '../../../core/log/open-files.ts';

const disk = { open: async () => ({ close: async () => {} }) };

it('leaves nobody waiting while a slot is idle, and never leases more files than its limit', async () => {
  const step = fc.record({
    lease: fc.array(fc.nat(5), { maxLength: 4 }),
    release: fc.array(fc.nat(), { maxLength: 3 }),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 10 }), async (steps) => {
    const files = new OpenFiles(disk, 2);
    const refs = Array.from({ length: 6 }, (_, index) => ({ path: String(index) }));
    const held = [];
    let waiting = 0;
    for (const { lease, release } of steps) {
      for (const pick of release) held.splice(pick % held.length, 1)[0]?.release();
      for (const index of lease) {
        waiting++;
        void files.lease(refs[index]).then((granted) => {
          waiting--;
          held.push(granted);
        });
      }
      await turn();
      const busy = new Set(held.map(({ file }) => file)).size;
      expect(waiting > 0 ? [2] : [0, 1, 2]).toContain(busy);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
