import type { EmbeddedCluster } from '../../../core/cluster/embedded/embedded-cluster.js';
import type { RawConfig } from '../../../core/sdk/index.js';

export type TopicSettings = EmbeddedCluster['broker']['topicDefaults'];

const MIB = 2 ** 20;
/** They are spelt out though the topic left them to the broker, since the cluster's defaults may keep less. */
const SPELT_OUT = [
  'cleanup.policy',
  'retention.ms',
  'retention.bytes',
  'delete.retention.ms',
  'max.message.bytes',
  'message.timestamp.type',
] as const;
/** Those that speak of one node, and those that Kafka 4 no longer has. */
const LEFT_BEHIND =
  /^(min\.insync\.replicas|.*\.throttled\.replicas|message\.(format\.version|downconversion\.enable|timestamp\.difference\.max\.ms))$/;

/** A topic's config on the cluster. */
export function lastingConfig(own: RawConfig, settings: TopicSettings): RawConfig {
  return {
    ...Object.fromEntries(Object.entries(own).filter(([key]) => !LEFT_BEHIND.test(key))),
    ...Object.fromEntries(SPELT_OUT.map((key) => [key, String(settings[key])])),
    // Kafka 4 takes no smaller segment.
    ...(own['segment.bytes'] && { 'segment.bytes': String(Math.max(MIB, settings['segment.bytes'])) }),
  };
}

/** While it is copied, a topic removes nothing, and takes any timestamp and records that were stored compressed. */
export function copyingConfig(settings: TopicSettings): RawConfig {
  const maxBytes = Math.max(8 * MIB, settings['max.message.bytes']);
  const anyTime = String(2n ** 63n - 1n);
  return {
    'cleanup.policy': 'delete',
    'retention.ms': '-1',
    'retention.bytes': '-1',
    'message.timestamp.type': 'CreateTime',
    'message.timestamp.before.max.ms': anyTime,
    'message.timestamp.after.max.ms': anyTime,
    'max.message.bytes': String(maxBytes),
    'segment.bytes': String(Math.max(maxBytes, settings['segment.bytes'])),
  };
}
