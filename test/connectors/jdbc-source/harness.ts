import { once } from 'node:events';
import net from 'node:net';
import pg from 'pg';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import connector from '../../../connectors/jdbc-source/index.ts';
import { startPostgres } from '../../servers/postgres.ts';
import { startSource } from '../../support/task-context.ts';

/** One server for the enclosing suite. The object is filled in before its first test. */
export function usePostgres(settings = []) {
  const server = {};
  beforeAll(async () => void Object.assign(server, await startPostgres(settings)));
  afterAll(() => server.stop());
  return server;
}

/** A client that stays connected for the running test, to hold a transaction open. */
export async function session(url) {
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}

/** Runs a task in the background, gathering what it reads. `stopAt` ends it as a kill would. */
export async function run(config, { stopAt = () => false, ...options } = {}) {
  const { task, seen, shares } = await startSource(connector, config, options);
  const abort = new AbortController();
  const got = { records: [], values: [], positions: [], batches: [], seen, shares };
  const done = (async () => {
    try {
      for await (const batch of task.read(abort.signal)) {
        got.batches.push(batch.records.length);
        got.records.push(...batch.records);
        got.values.push(...batch.records.map(({ value }) => value));
        got.positions.push(...batch.positions);
        if (stopAt(got)) break;
      }
    } catch (error) {
      if (!abort.signal.aborted) throw error;
    } finally {
      await task.close();
    }
  })();
  const stop = async () => {
    abort.abort();
    await done.catch(() => undefined);
  };
  done.catch(() => undefined);
  onTestFinished(stop);
  return Object.assign(got, {
    done,
    stop,
    ids: () => got.values.map(({ id }) => id),
    warnings: () => seen.logs.filter(({ level }) => level === 'warn').map(({ message }) => message),
  });
}

export async function readOnce(config, options) {
  const got = await run(config, options);
  await got.done;
  return got;
}

export const follow = (config, options) =>
  run({ 'poll.interval.ms': '10', ...config }, { once: false, ...options });

export const range = (from, to) => Array.from({ length: to - from + 1 }, (_, at) => from + at);

/** Forwards to a port, and while `stalled` swallows everything but keeps the sockets open. */
export async function stallingProxy(target) {
  const proxy = { stalled: false };
  const listener = net.createServer((client) => {
    const upstream = net.connect(target, '127.0.0.1');
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      from.on('data', (data) => proxy.stalled || to.write(data));
      from.on('error', () => undefined).on('close', () => to.destroy());
    }
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void listener.close());
  return Object.assign(proxy, { port: listener.address().port });
}
