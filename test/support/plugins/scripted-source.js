// Counts to a limit, five records a batch, and fails once on the way if asked to.
import fs from 'node:fs';
import { defineConfig, defineSource, integer, sleep, string, TransientError } from 'headrace/sdk';
import transacting from './transacting-source.js';

const partition = { stream: 'numbers' };

const counting = defineSource({
  classes: ['ScriptedSource'],
  config: defineConfig({
    dir: string({ help: '' }),
    topic: string({ help: '' }),
    count: integer({ help: '' }),
    padding: integer({ default: 0, help: '' }),
    'unconvertible.at': integer({ optional: true, help: '' }),
  }),
  split: async () => [{}],
  async start({ dir, topic, count, padding, 'unconvertible.at': unconvertible }, _share, context) {
    const record = (n) => ({
      topic,
      key: `k${n % 7}`,
      keySchema: null,
      value: `${n}${' '.repeat(padding)}`,
      valueSchema: n === unconvertible ? { type: 'int32' } : null,
    });
    return {
      async *read(signal) {
        for (let next = context.position(partition)?.next ?? 0; next < count; next += 5) {
          if (next === 10 && fs.existsSync(`${dir}/stumble`)) {
            fs.rmSync(`${dir}/stumble`);
            throw new TransientError('The upstream went away.');
          }
          const records = [0, 1, 2, 3, 4].map((at) => record(next + at));
          yield { records, positions: [{ partition, offset: { next: next + 5, beyond: 2n ** 63n - 1n } }] };
        }
        fs.writeFileSync(`${dir}/resumed-from`, String(context.position(partition)?.beyond));
        if (!context.once) await sleep(Infinity, signal);
      },
      acknowledge: async ([{ offset }]) => fs.appendFileSync(`${dir}/acknowledged`, `${offset.next} `),
      async close() {},
    };
  },
});

export default [counting, transacting];
