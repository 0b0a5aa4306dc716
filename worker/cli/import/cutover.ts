import { slotId } from '../../../core/cluster/assignment.js';
import type { TopicInfo } from '../../../core/cluster/cluster.js';
import type { OutsidePartition } from '../../../core/cluster/kafka/outside-topics.js';
import { FatalError, messageOf } from '../../../core/sdk/index.js';
import { UsageError } from '../exit.js';
import { plural } from '../output.js';
import { carryOver } from './carry.js';
import type { Listed } from './connect-api.js';
import type { Move } from './folder.js';
import { type MovePlan, planMove } from './move-plan.js';
import { copyRegistry } from './registry-copy.js';
import { placesOf, type Sides } from './sides.js';

/** Moves the named connectors, and the sinks of their topics, to Headrace. If it fails, the originals run again. */
export async function cutOver(names: readonly string[], sides: Sides): Promise<Move> {
  const { old, ours } = sides;
  const plan = await planFor(names, sides);
  const members = [...plan.sources, ...plan.sinks];
  await check(plan, sides);
  // A cutover that was killed has left them stopped, and only the file knows how they were.
  const states = {
    ...Object.fromEntries(members.map(({ name, state }) => [name, state])),
    ...sides.state.stopped,
  };
  const others = Object.fromEntries(
    Object.entries(sides.state.stopped).filter(([name]) => !members.some((each) => each.name === name)),
  );
  sides.remember({ stopped: states });
  let move: Move;
  try {
    for (const { name } of plan.sources) {
      sides.say(`Stopping ${name} on the old worker.`);
      await old.stop(name);
    }
    // Until it stopped, a source may have begun another topic.
    const { topics, sinks } = await planFor(names, sides);
    if (sinks.length > plan.sinks.length)
      throw new FatalError('Another sink has begun to read these topics. Run the cutover again.');
    const measure = async (): Promise<OutsidePartition[]> =>
      (await Promise.all(topics.map((topic) => sides.kafka.partitions(topic)))).flat();
    await sides.drain(old, plan.sinks, await measure());
    for (const { name } of plan.sinks) await old.stop(name);
    const partitions = await measure();
    await handOver(plan, partitions, sides);
    const marks = partitions.map(({ topic, partition, endOffset }) => ({
      topic,
      partition,
      offset: endOffset,
      oldEnd: endOffset,
    }));
    move = {
      sources: plan.sources.map(({ name }) => name),
      sinks: plan.sinks.map(({ name }) => name),
      marks,
    };
    sides.remember({ moves: [...sides.state.moves, move], stopped: others });
  } catch (error) {
    await giveBack(members, states, sides);
    sides.remember({ stopped: others });
    throw new FatalError(`${messageOf(error)}\nNothing has moved, and the originals are as they were.`, {
      cause: error,
    });
  }
  for (const { name } of members.toReversed()) await ours.restore(name, states[name] ?? 'RUNNING');
  return move;
}

async function giveBack(
  members: readonly Listed[],
  states: Readonly<Record<string, string>>,
  { old }: Sides,
): Promise<void> {
  for (const { name } of members.toReversed()) {
    await old.restore(name, states[name] ?? 'RUNNING').catch((cause: unknown) => {
      throw new FatalError(
        `The cutover failed, and ${name} is still stopped on the old worker: ${messageOf(cause)} Resume it there, or run the cutover again.`,
      );
    });
  }
}

async function planFor(names: readonly string[], { old, kafka, options, state }: Sides): Promise<MovePlan> {
  const moved = state.moves.flatMap(({ sources, sinks }) => [...sources, ...sinks]);
  const again = names.find((name) => moved.includes(name));
  if (again !== undefined)
    throw new UsageError(
      `${again} has already moved. If it is stopped, run: headrace connectors resume ${again}`,
    );
  const connectors = (await old.list()).filter(({ name }) => !moved.includes(name));
  const written = new Map<string, readonly string[]>();
  for (const { name } of connectors.filter(({ type }) => type !== 'sink')) {
    const tracked = await old.topics(name);
    if (names.includes(name) && !tracked && !options.topic)
      throw new UsageError(
        `The old worker does not track topics. Name each one that ${name} writes with --topic.`,
      );
    written.set(name, [...(tracked ?? []), ...(names.includes(name) ? (options.topic ?? []) : [])]);
  }
  const topics = (await kafka.names()).filter(
    (topic) => !topic.startsWith('__consumer_offsets') && topic !== '__transaction_state',
  );
  return planMove(names, options.leave ?? [], { connectors, topics, written });
}

/** All that can be known before anything is stopped. */
async function check({ sources, sinks }: MovePlan, sides: Sides): Promise<void> {
  const here = new Map((await sides.ours.list()).map((each) => [each.name, each]));
  for (const { name, type, config } of [...sources, ...sinks]) {
    const twin = here.get(name);
    if (!twin) {
      const otherwise =
        type === 'sink' ? ` To go on without it, pass --leave ${name}: it will get no more records.` : '';
      throw new UsageError(
        `${name} must move too, and is not on this worker. Run the worker with ${sides.options.dir}/connectors.${otherwise}`,
      );
    }
    if (twin.state !== 'STOPPED')
      throw new UsageError(
        `${name} is ${twin.state} on this worker. Its positions can be set only while it is stopped: headrace connectors stop ${name}`,
      );
    if (config['slot.drop.on.stop']?.trim().toLowerCase() === 'true')
      throw new UsageError(
        `${name} has slot.drop.on.stop=true, so stopping it would drop its slot, and changes would be lost.`,
      );
    await sides.old.offsets(name);
  }
}

/** Copies schemas, the records that a sink has yet to take, and positions. Nothing starts. */
async function handOver(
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
  const { copied = 0, clashes = [] } = registry ? await copyRegistry(registry, ours.call) : {};
  if (copied > 0) sides.say(`Copied ${plural(copied, 'schema version')}, with their ids.`);
  if (clashes.length > 0 && partitions.some((each) => startOf(each) < each.endOffset))
    throw new FatalError(
      `A sink has records left to read, and their schemas may be among these, which could not be copied: ${clashes.join('; ')} Let it drain for longer with --drain-seconds.`,
    );
  sides.notes.push(...clashes.map((clash) => `Not copied: ${clash}`));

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
      if (twin) continue;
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
    for (const { name } of sources) {
      const positions = await old.offsets(name);
      if (positions.length === 0)
        sides.notes.push(`${name} had stored no position, so it starts from the beginning.`);
      await ours.call('DELETE', ['connectors', name, 'offsets']);
      await ours.setOffsets(name, positions);
    }
  } catch (error) {
    for (const topic of made) await ours.call('DELETE', ['topics', topic]).catch(() => undefined);
    throw error;
  }
}
