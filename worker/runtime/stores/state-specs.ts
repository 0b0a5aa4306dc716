import type { TopicSpec } from '../../../core/cluster/client.js';
import { type RawConfig, settingsFrom, withPrefix } from '../../../core/sdk/index.js';
import { groupConfig } from '../config/group-config.js';

export const ROLES = ['configs', 'positions', 'statuses'] as const;
export type Role = (typeof ROLES)[number];

export const PREFIXES = {
  configs: 'config.storage.',
  positions: 'offset.storage.',
  statuses: 'status.storage.',
} as const;

const NOT_TOPIC_SETTINGS = ['topic', 'partitions', 'replication.factor', 'file.filename'];
/** Kafka never compacts the segment that it is writing, and a worker that starts must read all of it. */
const SEGMENT_BYTES = String(16 * 2 ** 20);

/** How to make one of the workers' topics on Kafka. */
export function stateSpec(role: Role, config: RawConfig, usualReplicas: number): TopicSpec {
  const settings = settingsFrom(groupConfig, config);
  const partitions = role === 'configs' ? 1 : settings[`${PREFIXES[role]}partitions`];
  const replicas = settings[`${PREFIXES[role]}replication.factor`] ?? usualReplicas;
  const given = Object.entries(withPrefix(config, PREFIXES[role])).filter(
    ([key]) => !NOT_TOPIC_SETTINGS.includes(key),
  );
  return {
    partitions: partitions < 0 ? undefined : partitions,
    replicationFactor: replicas < 0 ? undefined : replicas,
    config: { 'segment.bytes': SEGMENT_BYTES, ...Object.fromEntries(given), 'cleanup.policy': 'compact' },
  };
}
