import { sleep } from '../../core/sdk/index.js';
import type { ConnectorRunner } from './connector-runner.js';
import { lag, sinkPartitions } from './sink-offsets.js';
import type { Worker } from './worker.js';

const EVERY_MS = 5_000;
/** Fewer records than this in an interval is a trickle, not a load. */
const BUSY_RECORDS = 2_000;
/** A stream that stays busy is reported on every interval for a minute, and then once a minute. */
const INTERVALS_A_MINUTE = 60_000 / EVERY_MS;

const count = (value: number): string => Math.round(value).toLocaleString('en-US');

/** Logs how each connector is getting on while it works through a load, until the signal aborts. */
export async function logProgress(worker: Worker, signal: AbortSignal): Promise<void> {
  const seen = new WeakMap<ConnectorRunner, { records: number; busyIntervals: number }>();
  for (await sleep(EVERY_MS, signal); !signal.aborted; await sleep(EVERY_MS, signal)) {
    for (const runner of worker.connectors()) {
      const records = runner.tasks.reduce((total, { activity }) => total + activity.records, 0);
      const before = seen.get(runner) ?? { records: 0, busyIntervals: 0 };
      const moved = records - before.records;
      const busyIntervals = moved >= BUSY_RECORDS ? before.busyIntervals + 1 : 0;
      seen.set(runner, { records, busyIntervals });
      if (
        busyIntervals === 0 ||
        (busyIntervals > INTERVALS_A_MINUTE && busyIntervals % INTERVALS_A_MINUTE !== 0)
      )
        continue;
      const behind = lag(await sinkPartitions(worker.services.sinkCluster, runner), 'delivered');
      const rest = runner.type === 'sink' ? `, ${count(behind)} to go` : '';
      runner.setup.log.info(
        `${count(records)} records so far, ${count((moved * 1000) / EVERY_MS)} a second${rest}.`,
      );
    }
  }
}
