import fs from 'node:fs';
import path from 'node:path';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
// Tasks run on threads, which load only JavaScript, so these tests use the build.
import { loadPlugins } from '../../dist/worker/runtime/config/plugins.js';
import { Worker } from '../../dist/worker/runtime/worker.js';
import { tempDir } from './temp-dir.ts';
import { until } from './until.ts';

const SCRIPTED = ['sink', 'source', 'steps'].map(
  (kind) => new URL(`./plugins/scripted-${kind}.js`, import.meta.url).href,
);
const QUICK = {
  'offset.flush.interval.ms': '50',
  'task.retry.backoff.max.ms': '50',
  'log.disk.reserve.bytes': '0',
};

/** A started worker in this process, with the scripted connectors. */
export async function startWorker(config = {}, { dir = tempDir(), once = false } = {}) {
  const logs = [];
  const log = pino({ level: 'info' }, { write: (line) => void logs.push(JSON.parse(line).msg) });
  const plugins = await loadPlugins(SCRIPTED);
  const worker = await Worker.open({
    dataDir: path.join(dir, 'data'),
    config: { ...QUICK, ...config },
    plugins,
    log,
    once,
  });
  let stopping;
  const stop = () => (stopping ??= worker.stop());
  onTestFinished(stop);
  worker.start();

  const { cluster } = worker;
  const folder = (name) => (fs.mkdirSync(path.join(dir, name), { recursive: true }), path.join(dir, name));
  const put = (name, own) => worker.put(name, { name, dir: folder(name), ...own });
  const tasks = (name) => worker.connector(name).status().tasks;
  const journal = (name) => {
    const file = path.join(folder(name), 'journal');
    return fs.existsSync(file)
      ? fs
          .readFileSync(file, 'utf8')
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  };
  return {
    worker,
    cluster,
    dir,
    log,
    logs,
    stop,
    tasks,
    journal,
    sink: (name, own = {}) => put(name, { 'connector.class': 'ScriptedSink', topics: 't', ...own }),
    source: (name, own = {}) =>
      put(name, {
        'connector.class': 'ScriptedSource',
        topic: 't',
        'value.converter.schemas.enable': 'false',
        ...own,
      }),
    flag: (name, flag) => fs.writeFileSync(path.join(folder(name), flag), ''),
    unflag: (name, flag) => fs.rmSync(path.join(folder(name), flag)),
    flushed: (name) => journal(name).flatMap(({ flushed }) => flushed),
    taskIn: (name, state, id = 0) =>
      until(`${name} to be ${state}`, () => tasks(name)[id]?.state === state && tasks(name)[id]),
    committed: async (name) => (await cluster.groupOffsets(`connect-${name}`)).map(({ offset }) => offset),
    /** A string is written as JSON; an object gives any fields of the record. */
    produce: (topic, ...values) =>
      cluster.write(
        values.map((value) => ({
          ...{ topic, timestamp: Date.now(), key: null, headers: [] },
          ...(typeof value === 'string' ? { value: Buffer.from(JSON.stringify(value)) } : value),
        })),
      ),
    async read(topic, partition = 0) {
      const all = [];
      for (let offset = 0; ;) {
        const { records, nextOffset } = await cluster.read(topic, partition, offset);
        if (nextOffset === offset) return all;
        all.push(...records);
        offset = nextOffset;
      }
    },
  };
}
