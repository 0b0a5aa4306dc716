import { randomBytes, randomUUID } from 'node:crypto';
import type { Cluster } from '../../../core/cluster/cluster.js';
import type { Rates } from './plan.js';

const RECORD_BYTES = 1000;
const RECORDS_A_WRITE = 900;
const MOST_WRITES = 64;
const MOST_MS = 3000;

/** Writes up to 58 MB durably to one new partition, reads it back and deletes it. No sink's pattern matches its name. */
export async function measureRates(cluster: Cluster): Promise<Required<Rates>> {
  const topic = `__connect_plan_${randomUUID()}`;
  const records = Array.from({ length: RECORDS_A_WRITE }, () => {
    const bytes = randomBytes(RECORD_BYTES);
    return {
      topic,
      partition: 0,
      timestamp: Date.now(),
      key: bytes.subarray(0, 16),
      value: bytes.subarray(16),
      headers: [],
    };
  });
  await cluster.createTopic(topic, { partitions: 1 });
  try {
    // The first write pays for connections and files, and is not counted.
    await cluster.write(records);
    let [start, writes] = [performance.now(), 0];
    for (; writes < MOST_WRITES && performance.now() - start < MOST_MS; writes++)
      await cluster.write(records);
    const rateOf = (count: number): number =>
      Math.round((count * RECORD_BYTES * 1000) / (performance.now() - start));
    const writeRate = rateOf(writes * RECORDS_A_WRITE);

    const end = await cluster.endOffset(topic, 0);
    let read = 0;
    start = performance.now();
    for (let offset = 0; offset < end && performance.now() - start < MOST_MS;) {
      const { records: got, nextOffset } = await cluster.read(topic, 0, offset);
      [read, offset] = [read + got.length, nextOffset];
    }
    return { writeRate, readRate: rateOf(read) };
  } finally {
    await cluster.deleteTopic(topic);
  }
}
