import fs from 'node:fs';
import path from 'node:path';
import { Kafka, logLevel } from 'kafkajs';
import { launch } from './headrace.ts';
import { tempDir } from './temp-dir.ts';
import { until } from './until.ts';

const STRINGS = 'org.apache.kafka.connect.storage.StringConverter';

/** The settings of a new group of workers on the cluster at `address`, and a way to start them as processes. */
export function workerGroup(address: string, own = {}) {
  const [id, dir] = [`g${crypto.randomUUID().slice(0, 8)}`, tempDir()];
  const settings = {
    'bootstrap.servers': address,
    'group.id': id,
    ...Object.fromEntries(
      ['config', 'offset', 'status'].map((each) => [`${each}.storage.topic`, `${id}-${each}`]),
    ),
    'offset.storage.partitions': 3,
    'status.storage.partitions': 2,
    'key.converter': STRINGS,
    'value.converter': STRINGS,
    'offset.flush.interval.ms': 500,
    'task.retry.backoff.max.ms': 1000,
    'task.threads.max': 1,
    'plugin.path': `${import.meta.dirname}/plugins/counting-source.js`,
    ...own,
  };
  const run = (args = [], more = {}) => {
    const file = path.join(dir, `${crypto.randomUUID()}.json`);
    fs.writeFileSync(file, JSON.stringify({ ...settings, ...more }));
    return launch(['run', '--worker-config', file, ...args], { cwd: dir });
  };
  return {
    id,
    dir,
    settings,
    run,
    async start({ port = 0, args = [], more = {} } = {}) {
      const running = run(['--rest-port', port, ...args], more);
      const [ready] = await until(
        'the worker',
        () => {
          if (running.child.exitCode !== null)
            throw new Error(`The worker exited:\n${running.output.stderr}`);
          return /^.*"restUrl".*\n/m.exec(running.output.stderr);
        },
        120_000,
      );
      const url: string = JSON.parse(ready).restUrl;
      const call = async (method: string, route: string, body?) => {
        const headers = { 'content-type': 'application/json' };
        const response = await fetch(url + route, { method, headers, body: JSON.stringify(body) });
        const text = await response.text();
        return { status: response.status, body: text && JSON.parse(text) };
      };
      const get = async (route: string) => (await call('GET', route)).body;
      const tasks = async (name: string) => (await get(`/connectors/${name}/status`)).tasks ?? [];
      return {
        ...running,
        url,
        id: new URL(url).host,
        call,
        get,
        tasks,
        /** Resolves to the tasks' statuses, once there are `count` and all run on workers that pass the test. */
        running: (name: string, count: number, isFit = (worker: string) => worker !== '') =>
          until(
            `${count} tasks of ${name} to run`,
            async () => {
              const all = await tasks(name);
              const isUp = ({ state, worker_id }) => state === 'RUNNING' && isFit(worker_id);
              return all.length === count && all.every(isUp) && all;
            },
            120_000,
          ),
      };
    },
  };
}

export function kafkaClient(address: string) {
  return new Kafka({ brokers: address.split(','), logLevel: logLevel.NOTHING });
}

/** Follows a topic from its start with kafkajs's `read_committed` consumer. `values` grows until `stop`. */
export async function committedReader(address: string, topic: string) {
  const consumer = kafkaClient(address).consumer({
    groupId: crypto.randomUUID(),
    readUncommitted: false,
    maxWaitTimeInMs: 200,
  });
  const values: string[] = [];
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({
    autoCommit: false,
    eachBatch: async ({ batch }) => batch.messages.forEach(({ value }) => values.push(String(value))),
  });
  return { values, stop: () => consumer.disconnect() };
}
