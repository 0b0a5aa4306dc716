import { MAX_BATCH_BYTES } from '../log/batch/header.js';
import type { RawConfig } from '../sdk/index.js';

export const MAX_PARTITIONS = 10_000;

export const GROUP_OFFSETS_TOPIC = '__consumer_offsets';
export const TRANSACTIONS_TOPIC = '__transaction_state';

/** Spelt out in full, so that no broker-wide default can make an internal topic lose data. Small segments keep it quick to load. */
export const INTERNAL_TOPIC_CONFIG: RawConfig = {
  'cleanup.policy': 'compact',
  'segment.bytes': String(4 * 2 ** 20),
  'min.insync.replicas': '1',
  'min.compaction.lag.ms': '0',
  'min.cleanable.dirty.ratio': '0.5',
  'max.message.bytes': String(MAX_BATCH_BYTES),
};

/** Why a name cannot be a topic's, by Kafka's rules. They also keep a topic's folder inside the data directory. */
export function topicNameProblem(name: string): string | undefined {
  if (/^[\w.-]{1,249}$/.test(name) && name !== '.' && name !== '..') return undefined;
  const shown = JSON.stringify(name.slice(0, 300));
  return `${shown} is not a legal topic name: use 1 to 249 letters, digits, dots, underscores and hyphens, in ASCII.`;
}

/** The broker's and the worker's own topics: exempt from the disk budget, and closed to users' writes. */
export function isInternalTopic(name: string): boolean {
  return name === GROUP_OFFSETS_TOPIC || name === TRANSACTIONS_TOPIC || name.startsWith('__connect_');
}
