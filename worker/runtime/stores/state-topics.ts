import type { TopicSpec } from '../../../core/cluster/client.js';
import { type Cluster, RefusedError, type TopicInfo } from '../../../core/cluster/cluster.js';
import { FatalError, type RawConfig, settingsFrom, sleep, withPrefix } from '../../../core/sdk/index.js';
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
const SPREAD_TRIES = 10;
const SPREAD_MS = 200;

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

/** The partitions of a topic that another worker has only just made may have no leader yet, and `endOffset` waits for one. */
export async function holdsRecords(cluster: Cluster, topic: TopicInfo | undefined): Promise<boolean> {
  if (!topic) return false;
  const ends = topic.partitions.map(async ({ partition, endOffset, offline }) =>
    offline === undefined ? endOffset : cluster.endOffset(topic.name, partition),
  );
  return (await Promise.all(ends)).some((end) => end > 0);
}

export function checkSettings(role: Role, topic: TopicInfo): void {
  const where = `Topic "${topic.name}" (${PREFIXES[role]}topic)`;
  if (topic.config['cleanup.policy'] !== 'compact')
    throw new FatalError(
      `${where} needs cleanup.policy=compact, or Kafka would in time delete what it holds.`,
    );
  if (role === 'configs' && topic.partitions.length > 1)
    throw new FatalError(
      `${where} must have one partition, since its order decides, and has ${topic.partitions.length}.`,
    );
}

/** For a moment after a topic is made, some brokers know nothing of it or of its settings. */
export async function findTopic(
  cluster: Cluster,
  name: string,
  isExpected = false,
): Promise<TopicInfo | undefined> {
  for (let tries = 1; ; tries++) {
    const topic = await cluster.describeTopic(name).catch((error: unknown) => {
      if (error instanceof RefusedError && error.kind === 'not-found') return undefined;
      throw error;
    });
    const isKnown = topic ? 'cleanup.policy' in topic.config : !isExpected;
    if (isKnown || tries === SPREAD_TRIES) return topic;
    await sleep(SPREAD_MS);
  }
}

export async function createTopic(
  cluster: Cluster,
  name: string,
  role: Role,
  spec: TopicSpec,
): Promise<TopicInfo> {
  await cluster.createTopic(name, spec).catch((error: unknown) => {
    if (!(error instanceof RefusedError)) throw error;
    if (error.kind !== 'conflict')
      throw new FatalError(
        `Cannot make topic "${name}". ${error.message} See the worker's ${PREFIXES[role]}* settings.`,
      );
  });
  return (await findTopic(cluster, name, true)) ?? cluster.describeTopic(name);
}
