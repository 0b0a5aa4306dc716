import { slotId } from '../../../core/cluster/assignment.js';
import type { TopicInfo } from '../../../core/cluster/cluster.js';
import type { OutsidePartition } from '../../../core/cluster/kafka/outside-topics.js';
import { FatalError } from '../../../core/sdk/index.js';
import { plural } from '../output.js';
import { carryOver, pagesOf } from './carry.js';
import type { MovePlan } from './move-plan.js';
import { copyRegistry } from './registry-copy.js';
import { placesOf, type Sides } from './sides.js';

/** Copies schemas, the records that a sink has yet to take, and positions. Nothing starts. */
export async function handOver(
  { sources, sinks }: MovePlan,
  partitions: readonly OutsidePartition[],
  sides: Sides,
): Promise<void> {
  const { old, ours, kafka } = sides;
  const places = await Promise.all(
    sinks.map(async (sink) => ({
      sink,
      offsets: placesOf(sink, await old.sinkOffsets(sink.name), partitions),
    })),
  );
  const starts = new Map(partitions.map((each) => [slotId(each), each.endOffset]));
  for (const each of places.flatMap(({ offsets }) => offsets))
    starts.set(slotId(each), Math.min(each.offset, starts.get(slotId(each)) ?? 0));
  const startOf = (each: OutsidePartition): number => starts.get(slotId(each)) ?? 0;

  const registry = sides.registryOf([...sources, ...sinks]);
  const {
    copied = 0,
    clashes = [],
    contracts = [],
  } = registry ? await copyRegistry(registry, ours.call) : {};
  if (copied > 0) sides.say(`Copied ${plural(copied, 'schema version')}, with their ids.`);
  if (clashes.length > 0 && partitions.some((each) => startOf(each) < each.endOffset))
    throw new FatalError(
      `A sink has records left to read, and their schemas may be among these, which could not be copied: ${clashes.join('; ')} Let it drain for longer with --drain-seconds.`,
    );
  sides.notes.push(...[...clashes, ...contracts].map((what) => `Not copied: ${what}`));

  const made: string[] = [];
  try {
    const existing = await ours.call<TopicInfo[]>('GET', ['topics']);
    for (const topic of new Set(partitions.map((each) => each.topic))) {
      const own = partitions.filter((each) => each.topic === topic);
      const twin = existing.find(({ name }) => name === topic);
      if (
        twin &&
        (twin.partitions.length !== own.length ||
          own.some((each) => (twin.partitions[each.partition]?.endOffset ?? 0) > startOf(each)))
      )
        throw new FatalError(
          `This worker has a topic ${topic} whose partitions or offsets differ from the old one's. If nothing needs it: headrace topics delete ${topic}`,
        );
      if (twin) {
        await insistOnNoOwnRecords(twin, sides);
        continue;
      }
      await ours.call('POST', ['topics'], {
        body: { name: topic, partitions: own.length, config: await kafka.config(topic) },
      });
      made.push(topic);
    }
    let carried = 0;
    for (const each of partitions) carried += await carryOver(kafka, ours.call, each, startOf(each));
    if (carried > 0)
      sides.notes.push(`Brought over ${plural(carried, 'record')} that a sink had not committed.`);
    for (const { sink, offsets } of places) await ours.setSinkOffsets(sink.name, offsets);
    await sides.handOverPositions(sources);
  } catch (error) {
    for (const topic of made) await ours.call('DELETE', ['topics', topic]).catch(() => undefined);
    throw error;
  }
}

/** The sinks are placed past all that the topic holds here, so a record that only this side has would never be read. */
async function insistOnNoOwnRecords(
  { name: topic, partitions }: TopicInfo,
  { ours, state }: Sides,
): Promise<void> {
  for (const { partition, startOffset, endOffset } of partitions) {
    const returned = state.returned?.find((each) => slotId(each) === slotId({ topic, partition }));
    const from = Math.max(startOffset, returned?.offset ?? 0);
    for await (const records of pagesOf(ours.call, { topic, partition }, from, endOffset)) {
      if (records.length === 0) continue;
      throw new FatalError(
        `This worker's topic ${topic} holds records that the sinks would skip. Stop what writes it here, and keep what you need of it. Then: headrace topics delete ${topic}`,
      );
    }
  }
}
