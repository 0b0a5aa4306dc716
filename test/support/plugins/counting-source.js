// Counts in several streams, which it deals out to its tasks. Each run of a task is noted in a journal.
import fs from 'node:fs';
import { defineConfig, defineSource, FatalError, integer, sleep, string } from 'headrace/sdk';

export default defineSource({
  classes: ['CountingSource'],
  config: defineConfig({
    dir: string({ help: '' }),
    topic: string({ help: '' }),
    streams: integer({ default: 6, help: '' }),
    limit: integer({ default: 1_000_000, help: '' }),
    'pause.ms': integer({ default: 250, help: '' }),
    label: string({ default: '', help: 'Goes into every share.' }),
  }),
  split: async ({ streams, label }, tasks) =>
    Array.from({ length: tasks }, (_, task) => ({
      label,
      streams: [...Array(streams).keys()].filter((stream) => stream % tasks === task).join(),
    })),
  async start({ dir, topic, limit, 'pause.ms': pauseMs }, share, context) {
    const note = (event) => {
      const entry = { event, task: context.taskId, pid: process.pid, label: share.label };
      fs.appendFileSync(`${dir}/journal`, `${JSON.stringify(entry)}\n`);
    };
    if (fs.existsSync(`${dir}/broken`)) throw new FatalError('The upstream refuses.');
    note('start');
    const streams = share.streams.split(',').map(Number);
    const next = new Map(streams.map((stream) => [stream, context.position({ stream })?.next ?? 0]));
    return {
      async *read(signal) {
        while (!signal.aborted) {
          const due = [...next].filter(([, n]) => n < limit);
          if (due.length === 0 && context.once) return;
          for (const [stream, n] of due) next.set(stream, n + 1);
          yield {
            records: due.map(([stream, n]) => ({
              ...{ topic, key: String(stream), keySchema: null },
              ...{ value: `${stream}:${n}`, valueSchema: null },
            })),
            positions: due.map(([stream, n]) => ({ partition: { stream }, offset: { next: n + 1 } })),
          };
          await sleep(pauseMs, signal);
        }
      },
      close: async () => note('close'),
    };
  },
});
