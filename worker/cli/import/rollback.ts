import { slotId } from '../../../core/cluster/assignment.js';
import type { OutsidePartition } from '../../../core/cluster/kafka/outside-topics.js';
import { FatalError, messageOf, parseConfig } from '../../../core/sdk/index.js';
import { loadPlugins } from '../../runtime/config/plugins.js';
import { validateConnector } from '../../runtime/config/validate.js';
import { UsageError } from '../exit.js';
import { plural } from '../output.js';
import { carryBack } from './carry.js';
import type { Listed } from './connect-api.js';
import { membersOf, type Move } from './folder.js';
import { versionsLacking } from './registry-copy.js';
import { insistOnKeptSlot, placesOf, type Sides } from './sides.js';

type Mark = Move['marks'][number];

/**
 * Gives a move's connectors back. What they wrote here is appended to the old topics, so that the old cluster's
 * readers miss nothing and its offsets go on where ours ended. If it fails, it can be run again.
 */
export async function rollBack(names: readonly string[], sides: Sides): Promise<Move> {
  const { old, ours } = sides;
  const move = sides.moveOf(names);
  if (!move) throw new UsageError(`No one cutover from ${sides.options.dir} moved ${names.join(' and ')}.`);
  if ((move.isShared ?? false) !== sides.isShared)
    throw new UsageError(
      'This worker no longer keeps its topics where it did at the cutover, so that cannot be undone.',
    );
  if (move.toStart === 'old') return startOriginals(move, sides);
  const [here, there] = [await ours.list(), await old.list()];
  const sources = move.sources.map((name) => named(name, here, 'this worker'));
  const sinks = move.sinks.map((name) => named(name, here, 'this worker'));
  const originals = membersOf(move).map((name) => named(name, there, 'the old worker'));
  await check(move, [...sources, ...sinks], originals, sides);

  const states = {
    ...Object.fromEntries([...sources, ...sinks].map(({ name, state }) => [name, state])),
    ...sides.state.stopped,
  };
  sides.remember({ stopped: states, moves: sides.movesWith(move, { toStart: undefined }) });
  try {
    for (const { name } of sources) await ours.stop(name);
    // On one Kafka, the originals have the same topics and groups.
    const partitions = sides.isShared ? [] : await partitionsOf(move, sides);
    if (!sides.isShared) await sides.drain(ours, sinks, partitions);
    for (const { name } of sinks) await ours.stop(name);
    const marks = sides.isShared ? [] : await copyBack(move, partitions, sides);
    for (const sink of sinks) await placeSink(sink, partitions, marks, sides);
    for (const { name } of sources) await old.setOffsets(name, await ours.offsets(name));
    const returned = new Map([...(sides.state.returned ?? []), ...marks].map((each) => [slotId(each), each]));
    sides.remember({ moves: sides.movesWith(move, { toStart: 'old' }), returned: [...returned.values()] });
  } catch (cause) {
    throw new FatalError(
      `${messageOf(cause)}\nThe rollback is not finished, and its connectors may be stopped on both sides. Run it again.`,
      { cause },
    );
  }
  return startOriginals(move, sides);
}

function startOriginals(move: Move, sides: Sides): Promise<Move> {
  return sides.start(move, sides.old, {
    moves: sides.state.moves.filter((each) => each.sources !== move.sources),
  });
}

function named(name: string, listed: readonly Listed[], where: string): Listed {
  const found = listed.find((each) => each.name === name);
  if (found) return found;
  throw new UsageError(`${name} is no longer on ${where}, so it cannot be given back.`);
}

async function check(
  move: Move,
  twins: readonly Listed[],
  originals: readonly Listed[],
  sides: Sides,
): Promise<void> {
  const { force } = sides.options;
  const running = originals.find(({ state }) => state !== 'STOPPED');
  if (running)
    throw new UsageError(`${running.name} is ${running.state} on the old worker. Stop it there first.`);
  twins.forEach(insistOnKeptSlot);
  const partitions = await partitionsOf(move, sides);
  const hasWritten = partitions.some((each) => each.endOffset > markOf(move.marks, each).offset);
  const problems: string[] = [];
  for (const twin of twins) {
    const problem = twin.type !== 'sink' || hasWritten ? await handBackProblem(twin, sides) : undefined;
    if (problem) problems.push(`${twin.name}: ${problem}`);
  }
  const registry = sides.registryOf(originals);
  const ownSchemas = registry ? await versionsLacking(sides.ours.call, registry) : [];
  const unknown = ownSchemas.filter(({ subject }) =>
    partitions.some(({ topic }) => subject.startsWith(`${topic}-`)),
  );
  if (unknown.length > 0)
    problems.push(
      `The old registry lacks ${unknown.map(({ subject, id }) => `${subject} (id ${id})`).join(', ')}, so its readers could not decode the records that are copied back.`,
    );
  if (problems.length > 0 && !force)
    throw new FatalError(`${problems.join('\n')}\nNothing was changed. To go on all the same, pass --force.`);
  sides.notes.push(...problems);
}

async function handBackProblem({ name, config }: Listed, { ours }: Sides): Promise<string | undefined> {
  const { connector } = validateConnector(config, await loadPlugins(), {}, { elsewhere: true }).plugin ?? {};
  if (!connector?.handBackProblem) return undefined;
  const { settings } = parseConfig(connector.config, config);
  if (settings === undefined)
    return 'Its config cannot be read here, so whether the original could go on is not known.';
  return connector.handBackProblem(settings, await ours.offsets(name));
}

function markOf(marks: readonly Mark[], { topic, partition }: OutsidePartition): Mark {
  return (
    marks.find((mark) => mark.topic === topic && mark.partition === partition) ?? {
      topic,
      partition,
      offset: 0,
      oldEnd: 0,
    }
  );
}

/** Of the topics that moved, and of any that the sources have begun since. */
async function partitionsOf(move: Move, { ours }: Sides): Promise<OutsidePartition[]> {
  const names = new Set(move.marks.map(({ topic }) => topic));
  for (const source of move.sources) for (const topic of (await ours.topics(source)) ?? []) names.add(topic);
  return ours.partitions([...names]);
}

async function copyBack(move: Move, partitions: readonly OutsidePartition[], sides: Sides): Promise<Mark[]> {
  const { kafka } = sides;
  const marks = new Map(partitions.map((each) => [slotId(each), markOf(move.marks, each)]));
  const existing = await kafka.names();
  for (const topic of new Set(partitions.map((each) => each.topic)))
    if (!existing.includes(topic))
      await kafka.create(topic, partitions.filter((each) => each.topic === topic).length);
  let total = 0;
  for (const each of partitions) {
    let mark = markOf(move.marks, each);
    if (mark.offset < each.startOffset)
      sides.notes.push(
        `Offsets ${mark.offset} to ${each.startOffset - 1} of ${each.topic}-${each.partition} were removed here by retention, so the old topic lacks them.`,
      );
    await carryBack(
      kafka,
      sides.ours.call,
      each,
      Math.max(mark.offset, each.startOffset),
      each.endOffset,
      (offset, count) => {
        marks.set(slotId(each), (mark = { ...mark, offset, oldEnd: mark.oldEnd + count }));
        total += count;
        sides.remember({ moves: sides.movesWith(move, { marks: [...marks.values()] }) });
      },
    );
  }
  if (total > 0) sides.notes.push(`Copied ${plural(total, 'record')} back to the old topics.`);
  return [...marks.values()];
}

/** Where the two logs no longer agree offset for offset, a sink that had not drained keeps its old place, and repeats. */
async function placeSink(
  sink: Listed,
  partitions: readonly OutsidePartition[],
  marks: readonly Mark[],
  sides: Sides,
): Promise<void> {
  const offsets = [];
  for (const place of placesOf(sink, await sides.ours.sinkOffsets(sink.name), partitions)) {
    const { oldEnd } = markOf(marks, place);
    const isUntouched = (await sides.kafka.partitions(place.topic))[place.partition]?.endOffset === oldEnd;
    if (isUntouched && (oldEnd === place.endOffset || place.offset === place.endOffset))
      offsets.push({ ...place, offset: oldEnd - (place.endOffset - place.offset) });
    else
      sides.notes.push(
        `${sink.name} reads ${place.topic}-${place.partition} again from where it was before the cutover, since the two logs differ.`,
      );
  }
  await sides.old.setSinkOffsets(sink.name, offsets);
}
