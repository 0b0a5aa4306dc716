import { slotId } from '../assignment.js';
import { type Cluster, type GroupOffset, RefusedError, type TopicInfo } from '../cluster.js';
import { type Shift, shifted, toNew, toOld } from './shift.js';

type Lookup = (topic: string, partition: number) => Shift | undefined;

/**
 * The cluster as sinks see it: moved topics have their old ids, and every offset, given or returned, is shifted.
 * Whatever shows, moves or checks a sink's place goes through this. `shifts` gives all that are stored.
 */
export function shiftedCluster<C extends Cluster>(cluster: C, shifts: () => readonly Shift[]): C {
  const lookupIn = (topics: readonly TopicInfo[]): Lookup => {
    const ids = new Map(topics.map(({ name, id }) => [name, id]));
    const live = shifts().filter(({ topic, newTopicId }) => ids.get(topic) === newTopicId);
    const bySlot = new Map(live.map((shift) => [slotId(shift), shift]));
    return (topic, partition) => bySlot.get(slotId({ topic, partition }));
  };
  const lookupFor = async (names: readonly string[]): Promise<Lookup> => {
    const moved = new Set(shifts().map(({ topic }) => topic));
    const asked = [...new Set(names)].filter((name) => moved.has(name));
    const found = await Promise.all(asked.map((name) => cluster.describeTopic(name).catch(noneIfMissing)));
    return lookupIn(found.flat());
  };
  const shiftOf = async (topic: string, partition: number): Promise<Shift | undefined> =>
    (await lookupFor([topic]))(topic, partition);
  const translated = async (offsets: readonly GroupOffset[], to: typeof toOld): Promise<GroupOffset[]> => {
    const lookup = await lookupFor(offsets.map(({ topic }) => topic));
    return offsets.map((each) => ({
      ...each,
      offset: Math.max(0, to(lookup(each.topic, each.partition), each.offset)),
    }));
  };

  const overrides: Partial<Cluster> = {
    async listTopics() {
      const topics = await cluster.listTopics();
      const lookup = lookupIn(topics);
      return topics.map((topic) => disguised(topic, lookup));
    },
    async describeTopic(name) {
      const topic = await cluster.describeTopic(name);
      return disguised(topic, lookupIn([topic]));
    },
    async read(topic, partition, offset, wait) {
      const shift = await shiftOf(topic, partition);
      if (!shift) return cluster.read(topic, partition, offset, wait);
      const read = await cluster.read(topic, partition, Math.max(0, toNew(shift, offset)), wait);
      return { records: shifted(shift, read.records), nextOffset: toOld(shift, read.nextOffset) };
    },
    endOffset: async (topic, partition) =>
      toOld(await shiftOf(topic, partition), await cluster.endOffset(topic, partition)),
    async offsetForTime(topic, partition, timestamp) {
      const offset = await cluster.offsetForTime(topic, partition, timestamp);
      return offset === undefined ? undefined : toOld(await shiftOf(topic, partition), offset);
    },
    groupOffsets: async (group) => translated(await cluster.groupOffsets(group), toOld),
    setGroupOffsets: async (group, offsets) =>
      cluster.setGroupOffsets(group, await translated(offsets, toNew)),
  };
  return new Proxy(cluster, {
    get(target, key) {
      const member: unknown = Reflect.get(Object.hasOwn(overrides, key) ? overrides : target, key);
      // A back end's methods use its private fields, which the proxy lacks.
      return typeof member === 'function'
        ? (...args: unknown[]): unknown => member.apply(target, args)
        : member;
    },
  });
}

function disguised(topic: TopicInfo, lookup: Lookup): TopicInfo {
  const id = lookup(topic.name, 0)?.oldTopicId;
  if (id === undefined) return topic;
  const partitions = topic.partitions.map((each) => {
    const shift = each.offline === undefined ? lookup(topic.name, each.partition) : undefined;
    return {
      ...each,
      startOffset: toOld(shift, each.startOffset),
      stableOffset: toOld(shift, each.stableOffset),
      endOffset: toOld(shift, each.endOffset),
    };
  });
  return { ...topic, id, partitions };
}

function noneIfMissing(error: unknown): TopicInfo[] {
  if (error instanceof RefusedError && error.kind === 'not-found') return [];
  throw error;
}
