// Yields the batches that its script names, from its stored position on: "a:commit b c:abort d:partial".
import fs from 'node:fs';
import { defineConfig, defineSource, sleep, string } from 'headrace/sdk';

const partition = { stream: 'script' };

export default defineSource({
  classes: ['TransactingSource'],
  config: defineConfig({
    dir: string({ help: '' }),
    topic: string({ help: '' }),
    script: string({ help: '' }),
  }),
  definesTransactions: () => true,
  split: async () => [{}],
  start: async ({ dir, topic, script }, _share, context) => ({
    async *read(signal) {
      for (const [at, step] of script.split(' ').entries()) {
        if (at < (context.position(partition)?.next ?? 0)) continue;
        const [value, mark] = step.split(':');
        const records = [{ topic, key: null, keySchema: null, value, valueSchema: null }];
        yield mark === 'partial'
          ? { records, positions: [], isPartial: true }
          : { records, positions: [{ partition, offset: { next: at + 1 } }], transaction: mark };
      }
      if (!context.once) await sleep(Infinity, signal);
    },
    acknowledge: async ([{ offset }]) => fs.appendFileSync(`${dir}/acknowledged`, `${offset.next} `),
    async close() {},
  }),
});
