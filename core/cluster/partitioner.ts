import type { Partitioner } from './client.js';

/** Kafka's default `batch.size`, which is how much its producer sends to one partition before moving on. */
const STICKY_BYTES = 16_384;

/** The 32-bit MurmurHash2 with Kafka's seed, so that a key lands where Kafka's own producer would put it. */
export function murmur2(key: Uint8Array): number {
  const mix = (value: number): number => Math.imul(value, 0x5bd1e995);
  const word = (at: number): number =>
    (key[at] ?? 0) | ((key[at + 1] ?? 0) << 8) | ((key[at + 2] ?? 0) << 16) | ((key[at + 3] ?? 0) << 24);
  const whole = key.length & ~3;
  let hash = 0x9747b28c ^ key.length;
  for (let at = 0; at < whole; at += 4) {
    const block = mix(word(at));
    hash = mix(hash) ^ mix(block ^ (block >>> 24));
  }
  if (whole < key.length) hash = mix(hash ^ word(whole));
  hash = mix(hash ^ (hash >>> 13));
  return hash ^ (hash >>> 15);
}

/** For one topic: to one partition at a time, whatever the key. */
export function stickyPartitioner(): Partitioner {
  let turn = Math.floor(Math.random() * 2 ** 16);
  let sent = 0;
  return ({ value }, partitionCount) => {
    if (sent >= STICKY_BYTES) [turn, sent] = [turn + 1, 0];
    sent += 8 + (value?.length ?? 0);
    return turn % partitionCount;
  };
}

/** For one topic: by key where there is one, and otherwise to one partition at a time. */
export function defaultPartitioner(): Partitioner {
  const sticky = stickyPartitioner();
  return (record, partitionCount) => {
    if (partitionCount === 1) return 0;
    if (record.key === null) return sticky(record, partitionCount);
    return (murmur2(record.key) & 0x7fffffff) % partitionCount;
  };
}

/** For one topic: each record to the next partition, whatever its key. */
export function roundRobinPartitioner(): Partitioner {
  let turn = 0;
  return (_record, partitionCount) => turn++ % partitionCount;
}
