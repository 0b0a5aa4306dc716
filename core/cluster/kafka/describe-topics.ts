import { type Slot, slotId } from '../assignment.js';
import type { PartitionInfo, TopicInfo } from '../cluster.js';
import type { Move } from '../replication.js';
import { type Node, upTo } from './brokers.js';
import { type Client, groupedBy } from './client.js';
import { topicConfigs } from './configs.js';
import { isPassing, KafkaError } from './errors.js';
import { logDirsOf } from './log-dirs.js';
import type { TopicLayout } from './metadata.js';
import { offsetsFrom } from './offsets.js';
import { movesIn } from './replication.js';

/** How long a partition may take to find its leader before it is shown as offline. */
const SETTLE_MS = 3_000;
const NOTHING = { startOffset: 0, stableOffset: 0, endOffset: 0, bytes: 0 };

type Extent = typeof NOTHING;

/** In this order, so that the three offsets rise though records arrive between the questions. */
async function extentsAt(
  client: Client,
  leader: Node,
  slots: readonly Slot[],
): Promise<[string, Extent | Error][]> {
  try {
    const starts = await offsetsFrom(client, leader, slots, 'start');
    const stables = await offsetsFrom(client, leader, slots, 'stable');
    const ends = await offsetsFrom(client, leader, slots, 'end');
    const dirs = await logDirsOf(client, leader, slots);
    return slots.map(slotId).map((id) => {
      const offsets = [starts, stables, ends].map((each) => each.get(id));
      const [startOffset = 0, stableOffset = 0, endOffset = 0] = offsets.filter(
        (each) => typeof each === 'number',
      );
      const bytes = Math.max(0, ...dirs.map(({ sizes }) => sizes.get(id) ?? 0));
      return [
        id,
        offsets.find((each) => each instanceof Error) ?? { startOffset, stableOffset, endOffset, bytes },
      ];
    });
  } catch (error) {
    if (!isPassing(error)) throw error;
    return slots.map((slot) => [slotId(slot), error]);
  }
}

async function extentsOf(
  client: Client,
  layouts: readonly TopicLayout[],
): Promise<Map<string, Extent | Error>> {
  const led = layouts.flatMap(({ name: topic, partitions }) =>
    partitions.flatMap(({ leader }, partition) => (leader ? { topic, partition, leader } : [])),
  );
  const perLeader = [...groupedBy(led, ({ leader }) => leader.nodeId).values()];
  return new Map((await Promise.all(perLeader.map((own) => extentsAt(client, own[0].leader, own)))).flat());
}

/** Only the controller knows, so it is asked only when a replica is out of sync, and may refuse. */
async function movesAmong(client: Client, layouts: readonly TopicLayout[]): Promise<Map<string, Move>> {
  const lags = layouts.some(({ partitions }) =>
    partitions.some(({ replicas, isr }) => isr.length < replicas.length),
  );
  try {
    return new Map((lags ? await movesIn(client, SETTLE_MS) : []).map((move) => [slotId(move), move]));
  } catch (error) {
    if (error instanceof KafkaError) return new Map();
    throw error;
  }
}

/** These topics or all, by name. Those that do not exist are left out. */
export async function describeTopics(
  client: Client,
  names: readonly string[] | null,
  isInternal: (topic: string) => boolean,
): Promise<TopicInfo[]> {
  const settled = performance.now() + SETTLE_MS;
  const { layouts, extents } = await client.brokers.persist(upTo(SETTLE_MS), async () => {
    const found = await client.metadata.refresh(names);
    const measured = await extentsOf(client, found);
    const fault = [...measured.values()].find(isPassing);
    if (fault && performance.now() < settled) throw fault;
    return { layouts: found, extents: measured };
  });
  const configs = await topicConfigs(
    client,
    layouts.map(({ name }) => name),
  );
  const moves = await movesAmong(client, layouts);
  return layouts
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, id, partitions }) => ({
      name,
      id,
      internal: isInternal(name),
      config: configs.get(name)?.own ?? {},
      minInSyncReplicas: Number(configs.get(name)?.effective['min.insync.replicas'] ?? 1),
      partitions: partitions.map(({ leader, replicas, isr }, partition): PartitionInfo => {
        const extent = extents.get(slotId({ topic: name, partition })) ?? new Error('It has no leader.');
        const state = extent instanceof Error ? { ...NOTHING, offline: extent.message } : extent;
        const move = moves.get(slotId({ topic: name, partition }));
        return {
          partition,
          leader: leader?.nodeId ?? null,
          replicas,
          isr,
          underReplicated: replicas.some((each) => !isr.includes(each) && !move?.adding.includes(each)),
          ...(move && { adding: move.adding, removing: move.removing }),
          ...state,
        };
      }),
    }));
}
