import { FatalError, messageOf } from '../../../core/sdk/index.js';
import { UsageError } from '../exit.js';
import type { Listed } from './connect-api.js';
import { membersOf, type Move } from './folder.js';
import { handOver } from './hand-over.js';
import { type MovePlan, planMove } from './move-plan.js';
import { checkSharing, handOverInPlace } from './shared-kafka.js';
import { insistOnKeptSlot, type Sides } from './sides.js';

/** Moves the named connectors, and the sinks of their topics, to Headrace. If it fails, the originals run again. */
export async function cutOver(names: readonly string[], sides: Sides): Promise<Move> {
  const { old, ours } = sides;
  const start = (move: Move): Promise<Move> =>
    sides.start(move, ours, { moves: sides.movesWith(move, { toStart: undefined }) });
  const begun = sides.moveOf(names);
  if (begun?.toStart === 'ours') return start(begun);
  const plan = await planFor(names, sides);
  const members = [...plan.sources, ...plan.sinks];
  await check(plan, sides);
  if (sides.isShared) await checkSharing(plan, sides);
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
    if (!sides.isShared) await sides.drain(old, plan.sinks, await sides.oldPartitions(topics));
    for (const { name } of plan.sinks) await old.stop(name);
    const partitions = await sides.oldPartitions(topics);
    await (sides.isShared ? handOverInPlace(plan, sides) : handOver(plan, partitions, sides));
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
      isShared: sides.isShared,
      toStart: 'ours',
    };
    sides.remember({ moves: [...sides.state.moves, move] });
  } catch (error) {
    await giveBack(members, states, sides);
    sides.remember({ stopped: others });
    throw new FatalError(`${messageOf(error)}\nNothing has moved, and the originals are as they were.`, {
      cause: error,
    });
  }
  return start(move);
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

async function planFor(names: readonly string[], sides: Sides): Promise<MovePlan> {
  const { old, options, state } = sides;
  const moved = state.moves.flatMap(membersOf);
  const again = names.find((name) => moved.includes(name));
  if (
    again !== undefined &&
    state.moves.some(
      (move) => membersOf(move).includes(again) && state.stopped[again] && move.toStart !== 'ours',
    )
  )
    throw new UsageError(`The rollback of ${again} is not finished. Run it again first.`);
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
  // On one Kafka, a source that stays goes on writing to the same topics.
  const staying = connectors.filter(
    ({ name, type }) => sides.isShared && type !== 'sink' && !names.includes(name),
  );
  const left = [...(options.leave ?? []), ...staying.map(({ name }) => name)];
  return planMove(names, left, { connectors, topics: await sides.oldTopics(), written });
}

/** All that can be known before anything is stopped. */
async function check({ sources, sinks }: MovePlan, sides: Sides): Promise<void> {
  const here = new Map((await sides.ours.list()).map((each) => [each.name, each]));
  for (const original of [...sources, ...sinks]) {
    const { name, type } = original;
    const twin = here.get(name);
    if (!twin) {
      const cost = sides.isShared ? '' : ': it will get no more records';
      const otherwise = type === 'sink' ? ` To go on without it, pass --leave ${name}${cost}.` : '';
      throw new UsageError(
        `${name} must move too, and is not on this worker. Run the worker with ${sides.options.dir}/connectors.${otherwise}`,
      );
    }
    if (twin.state !== 'STOPPED')
      throw new UsageError(
        `${name} is ${twin.state} on this worker. Its positions can be set only while it is stopped: headrace connectors stop ${name}`,
      );
    insistOnKeptSlot(original);
    await sides.old.offsets(name);
  }
}
