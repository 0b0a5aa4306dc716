import fs from 'node:fs';
import { expect } from 'vitest';
import { kafkajsOn } from '../../core/wire/interop/kafkajs.ts';
import { headrace, runWorker } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';

const PARTITIONS = 3;
const BURST = 300;
const KILLS = 3;
const MAX_ROUNDS = 10;
const HOUR = 3_600_000;

interface Destination {
  /** The sink's own keys. Under them, 100 records of a partition must lead to a commit with no stop. */
  config: Record<string, string | number>;
  /** Cheap, and greater after each commit that a reader can see: a count of files or snapshots. */
  progress(): number | Promise<number>;
  /** The `id` of every row, by an independent reader; none if nothing is there yet. Throws at half a file. */
  ids(): Promise<number[]>;
}

/**
 * Runs a real worker whose sink reads plain JSON, `{id, shop, at}`, from three partitions of the topic `orders`.
 * While the sink is at work its partitions are moved between tasks, and the worker is killed, again and again.
 * No reader may ever see a row twice, and in the end every row must be there.
 */
export async function killAndRebalance({ config, progress, ids }: Destination) {
  const cwd = tempDir();
  fs.writeFileSync(`${cwd}/worker.properties`, 'offset.flush.interval.ms=200\ntask.retry.backoff.max.ms=200');
  const flags = ['--worker-config', 'worker.properties'];
  const sink = {
    topics: 'orders',
    'tasks.max': 2,
    'value.converter': 'org.apache.kafka.connect.json.JsonConverter',
    'value.converter.schemas.enable': false,
    'key.converter': 'org.apache.kafka.connect.storage.StringConverter',
    ...config,
  };
  let [sent, kills] = [0, 0];

  for (let round = 0; kills < KILLS && round < MAX_ROUNDS; round++) {
    const worker = await runWorker(flags, { cwd });
    const call = async (method, route, body?) => {
      const headers = body && { 'content-type': 'application/json' };
      const response = await fetch(worker.url + route, { method, headers, body: JSON.stringify(body) });
      expect(response.ok, await response.text()).toBe(true);
    };
    const kafka = kafkajsOn(worker.kafkaAddress);
    if (round === 0) {
      const admin = await kafka.admin();
      await admin.createTopics({ topics: [{ topic: 'orders', numPartitions: PARTITIONS }] });
      await call('PUT', '/connectors/lake/config', sink);
    }
    const producer = await kafka.producer();

    /** Resolves at the first sign of the sink's work, with the rest of it still to do. */
    async function burst() {
      const before = await progress();
      const messages = Array.from({ length: BURST }, (_, i) => sent + i).map((id) => ({
        partition: id % PARTITIONS,
        key: `${id}`,
        value: JSON.stringify({ id, shop: `shop-${id % 2}`, at: Math.floor(id / 200) * HOUR }),
      }));
      await producer.send({ topic: 'orders', messages });
      sent += BURST;
      await until('a commit', async () => {
        const { tasks } = await worker.get('/connectors/lake/status');
        expect(tasks.filter(({ state }) => state === 'FAILED')).toEqual([]);
        return (await progress()) > before;
      });
    }

    await burst();
    // One task hands its partitions to the others and takes some back; or all of them start again.
    if (round % 2 === 0) await call('POST', '/connectors/lake/tasks/0/restart');
    else await call('PATCH', '/connectors/lake/config', { 'tasks.max': round % 4 === 1 ? '3' : '2' });
    await burst();
    await worker.kill('SIGKILL');

    const seen = await ids();
    expect(seen.length, 'rows, each once').toBe(new Set(seen).size);
    if (seen.length < sent) kills++;
  }
  expect(kills, 'kills that found work unfinished').toBe(KILLS);

  const last = await headrace(['run', '--once', ...flags], { cwd });
  expect(last.code, last.stdout + last.stderr).toBe(0);
  expect((await ids()).sort((a, b) => a - b)).toEqual(Array.from({ length: sent }, (_, id) => id));
}
