import { onTestFinished } from 'vitest';
import { startSource } from '../../support/task-context.ts';
import { until } from '../../support/until.ts';

/** Plays the worker for a source: positions carry over from each run to the next, and are acknowledged. */
export function driven(connector, config) {
  const [records, positions] = [[], []];
  async function run({ afterBatch = () => false, acknowledges = true, ...options }, signal, started) {
    const { task, seen } = await startSource(connector, config, { positions, ...options });
    started?.(seen);
    try {
      for await (const batch of task.read(signal)) {
        records.push(...batch.records);
        positions.push(...batch.positions);
        if (afterBatch(batch) === true) break;
        if (acknowledges) await task.acknowledge?.(batch.positions);
      }
    } finally {
      await task.close();
    }
    return seen;
  }
  return {
    records,
    positions,
    values: () => records.map(({ value }) => value),
    stored: () =>
      [...new Map(positions.map((each) => [JSON.stringify(each.partition), each])).values()].filter(
        ({ offset }) => offset,
      ),
    arrived: (count) => until(`${count} records`, () => records.length >= count),
    /** One run under `--once`. `afterBatch` may return true to end it there, as a kill would. */
    once: (options = {}) => run(options, new AbortController().signal),
    follow(options = {}) {
      const abort = new AbortController();
      return new Promise((resolve, reject) => {
        const stop = () => (abort.abort(), running);
        const running = run({ once: false, ...options }, abort.signal, (seen) => resolve({ seen, stop }));
        running.catch(reject);
        onTestFinished(stop);
      });
    },
  };
}

/** SpoolDir's schema JSON, from `{ name: 'TYPE' }`. A `?` makes a field optional. */
export function schemaJson(fields): string {
  const logical = (name, type, rest = {}) => ({
    name: `org.apache.kafka.connect.data.${name}`,
    type,
    ...rest,
  });
  const named = {
    Decimal: logical('Decimal', 'BYTES', { parameters: { scale: '2' } }),
    Date: logical('Date', 'INT32'),
    Time: logical('Time', 'INT32'),
    Timestamp: logical('Timestamp', 'INT64'),
  };
  const fieldSchemas = Object.entries(fields).map(([name, text]) => {
    const type = text.replace('?', '');
    return [name, { ...(named[type] ?? { type }), isOptional: type !== text }];
  });
  return JSON.stringify({ name: 'shop.Row', type: 'STRUCT', fieldSchemas: Object.fromEntries(fieldSchemas) });
}
