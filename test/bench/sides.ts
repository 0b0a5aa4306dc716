// Headrace and the JVM stack behind one interface, so that the same code drives and times both.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { restCaller } from '../support/rest-caller.ts';
import { runWorker } from '../support/headrace.ts';
import { tempDir } from '../support/temp-dir.ts';
import { until } from '../support/until.ts';
import { observe } from './observer.ts';
import { sharedConnect, sharedKafka } from './servers.ts';

const [LOOK_MS, CHECK_MS, STALL_MS] = [10, 2000, 120_000];

async function sideAt(url: string, address: string, pids: number[], isTuned: boolean) {
  const topics = await observe(address);
  const call = restCaller(url);
  const statuses = async () =>
    Object.values(await call('GET', '/connectors?expand=status')).map(({ status }) => status);
  const tasks = async (name: string) => (await statuses()).find((each) => each.name === name)?.tasks ?? [];
  const throwFailures = async () => {
    for (const { name, connector, tasks } of await statuses()) {
      const failed = [connector, ...tasks].find(({ state }) => state === 'FAILED');
      if (failed) throw new Error(`${name} failed: ${failed.trace}`);
    }
  };

  /**
   * Looks at `progress` until it is `total`. Gives the rate from the first records seen to the last.
   * With a `lookMs` of 0, `progress` does the waiting.
   */
  async function watch(progress, total: number, lookMs = LOOK_MS): Promise<number> {
    const start = { count: 0, at: performance.now() };
    let [first, last, checkedAt] = [start, start, start.at];
    for (; ; lookMs > 0 && (await sleep(lookMs))) {
      const look = { count: await progress(), at: performance.now() };
      if (look.count > total) throw new Error(`${look.count} arrived where ${total} were due.`);
      if (look.count === total) return ((total - first.count) * 1000) / (look.at - first.at);
      if (look.count > last.count) last = look;
      if (first === start) first = last;
      if (look.at - last.at > STALL_MS) throw new Error(`Nothing more came after ${last.count} of ${total}.`);
      // A status request takes time from the worker, so it is made only when nothing moves.
      if (look.at - Math.max(checkedAt, last.at) < CHECK_MS) continue;
      await throwFailures();
      checkedAt = look.at;
    }
  }

  /** Returns once its tasks have ended, so that they write no more and take nothing from the next run. */
  async function stop(name: string): Promise<void> {
    await call('PUT', `/connectors/${name}/stop`);
    await until(`${name} to stop`, async () => (await tasks(name)).length === 0);
  }

  return {
    ...{ url, address, pids, topics, call, watch, stop },
    start: (name: string, config, tuning = {}) =>
      call('PUT', `/connectors/${name}/config`, { ...config, ...(isTuned && tuning) }),
    running: (name: string) =>
      watch(async () => Number((await tasks(name)).some(({ state }) => state === 'RUNNING')), 1, 50),
    async remove(name: string) {
      await stop(name);
      await call('DELETE', `/connectors/${name}`);
    },
  };
}

/** Each look takes time from the worker, so this waits half of what seems to be left, and looks often only at the end. */
function sparingly(progress, total: number) {
  const began = performance.now();
  let [last, waitMs] = [{ count: 0, at: began }, 100];
  return async () => {
    await sleep(waitMs);
    const look = { count: await progress(), at: performance.now() };
    const leftMs = ((total - look.count) * (look.at - last.at)) / Math.max(1, look.count - last.count);
    [last, waitMs] = [look, Math.max(LOOK_MS, Math.min(leftMs, look.at - began, CHECK_MS) / 2)];
    return look.count;
  };
}

/** A worker with default settings, which lasts as long as the part. `kafka` puts it on that broker. */
export async function startHeadrace({ dir = tempDir(), settings = {}, kafka = undefined } = {}) {
  fs.writeFileSync(`${dir}/worker.json`, JSON.stringify(settings));
  const backEnd = kafka ? ['--bootstrap-servers', kafka] : [];
  const worker = await runWorker(['--worker-config', 'worker.json', ...backEnd], { cwd: dir });
  const side = await sideAt(worker.url, kafka ?? worker.kafkaAddress, [worker.child.pid], false);
  return {
    ...side,
    dir,
    kill: worker.kill,
    /** Starts a sink and stops it at its last record, which makes it flush. Returns when all is committed. */
    async drain(name: string, config, records: number) {
      await side.start(name, config);
      const taken = async () => (await side.call('GET', `/connectors/${name}/status`)).tasks[0]?.records ?? 0;
      await side.watch(sparingly(taken, records), records, 0);
      await side.call('PUT', `/connectors/${name}/stop`);
      await side.watch(() => side.topics.committed(name), records);
    },
  };
}

/** Kafka Connect and its broker, which stay warm from part to part. */
export async function peer() {
  const [kafka, connect] = [await sharedKafka(), await sharedConnect()];
  const side = await sideAt(connect.url, kafka.address, [kafka.pid, connect.pid], true);
  onTestFinished(async () => {
    for (const name of await side.call('GET', '/connectors'))
      await side.call('DELETE', `/connectors/${name}`);
  });
  return side;
}
