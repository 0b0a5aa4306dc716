import { expect, it } from 'vitest';
import { defineConfig, defineSink, defineSource, sleep, string } from '../../../core/sdk/index.ts';
import { sinkChecks, sourceChecks } from '../../../core/testing/index.ts';

// Each connector here is sound but for one planted fault, which the suite must find.

async function failing(checks) {
  const names = [];
  for (const { name, run } of checks) await run().catch(() => names.push(name.split(' ')[0]));
  return names;
}

function source(fault) {
  let items;
  const connector = defineSource({
    classes: ['Memory'],
    config: defineConfig(
      fault === 'shows its password' ? { password: string({ optional: true, help: 'The login.' }) } : {},
    ),
    split: async () => [{}],
    start: async (_settings, _share, context) => ({
      async *read(signal) {
        let last = fault === 'ignores its position' ? 0 : (context.position({ p: 1 })?.last ?? 0);
        while (!signal.aborted) {
          const ids = items.filter((id) => id > last).slice(0, 1000);
          if (ids.length === 0 && context.once) return;
          if (ids.length === 0) {
            await sleep(
              fault === 'sleeps through a stop' && last === 20 ? 2000 : 1,
              fault ? undefined : signal,
            );
            continue;
          }
          last = ids.at(-1);
          if (fault === 'forgets before it is acknowledged') items = items.filter((id) => id > last);
          const offset = { last: fault === 'stores a position ahead of its records' ? items.at(-1) : last };
          yield {
            records: ids.map((value) => ({ topic: 't', value })),
            positions: [{ partition: { p: 1 }, offset }],
          };
        }
      },
      async close() {},
    }),
  });
  const setUp = () => ((items = []), { config: {}, add: (ids) => void items.push(...ids) });
  return sourceChecks({
    connector,
    setUp,
    idOf: ({ value }) => value,
    timeoutMs: fault === 'sleeps through a stop' ? 1000 : undefined,
  });
}

it.each([
  [undefined, []],
  ['shows its password', ['refuses']],
  ['ignores its position', ['resumes', 'replays']],
  ['forgets before it is acknowledged', ['replays', 'loses']],
  ['stores a position ahead of its records', ['loses']],
  ['sleeps through a stop', ['reads']],
])('judges a source whose fault is that it %s', async (fault, expected) => {
  expect(await failing(source(fault))).toEqual(expected);
});

function sink(fault, idempotent = false) {
  let stored;
  const connector = defineSink({
    classes: ['Memory'],
    config: defineConfig({}),
    async start() {
      const buffer = [];
      return {
        write: async (records) => void buffer.push(...records.map(({ value }) => value)),
        async flush(delivered, reason) {
          if (fault !== 'calls its buffer safe' || reason !== 'interval') stored.push(...buffer.splice(0));
          return delivered;
        },
        async close() {},
      };
    },
  });
  return sinkChecks({
    connector,
    idempotent,
    recordOf: (value) => ({ value }),
    setUp: () => ((stored = []), { config: {}, read: () => stored }),
  });
}

it('judges sinks', async () => {
  expect(await failing(sink())).toEqual([]);
  expect(await failing(sink('calls its buffer safe'))).toEqual(['calls']);
  expect(await failing(sink(undefined, true))).toEqual(['takes']);
});
