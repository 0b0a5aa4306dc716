import { type Slot, slotId } from '../../core/cluster/assignment.js';
import { RefusedError } from '../../core/cluster/cluster.js';
import {
  didYouMean,
  type PositionMap,
  type SourcePosition,
  stringifyJson,
  type TopicPartition,
} from '../../core/sdk/index.js';
import type { ConnectorRunner } from './connector-runner.js';
import type { Services } from './services.js';
import type { Setup } from './setup.js';
import { sinkPartitions } from './sink-offsets.js';
import { SourcePositions } from './source-positions.js';
import { listPositions } from './stores/positions.js';
import type { StorePositions } from './writers.js';

const GLANCE_MS = 2_000;

/** Connect's shape for a source's position and for a sink's offset alike. */
export type ConnectorOffset = SourcePosition;

/** The offsets are well formed, but the connector cannot go on from them. */
export class UnusableOffsetError extends Error {
  override readonly name = 'UnusableOffsetError';
}

interface Move extends Slot {
  readonly offset: number | null;
}

export async function readOffsets(
  services: Services,
  { setup, type, group }: ConnectorRunner,
  signal?: AbortSignal,
): Promise<ConnectorOffset[]> {
  if (type !== 'sink') return listPositions(await new SourcePositions(services, setup).read(signal));
  return (await services.sinkCluster.groupOffsets(group)).map(({ topic, partition, offset }) => ({
    partition: { kafka_partition: partition, kafka_topic: topic },
    offset: { kafka_offset: offset },
  }));
}

/** Only for a warning, so it does not wait long for an open transaction, and false where it cannot tell. */
export function hasOffsets(services: Services, runner: ConnectorRunner): Promise<boolean> {
  return readOffsets(services, runner, AbortSignal.timeout(GLANCE_MS)).then(
    ({ length }) => length > 0,
    () => false,
  );
}

/** The tasks must have stopped. Every offset is checked before any is stored. */
export async function alterOffsets(
  services: Services,
  runner: ConnectorRunner,
  offsets: readonly ConnectorOffset[],
  store: StorePositions,
): Promise<void> {
  const setup = refreshed(runner);
  if (runner.type === 'sink') return moveSink(services, runner, offsets.map(moveIn));
  for (const position of offsets) checkPosition(setup, position);
  await store(offsets);
}

/** The tasks must have stopped. */
export async function resetOffsets(
  services: Services,
  runner: ConnectorRunner,
  store: StorePositions,
): Promise<void> {
  refreshed(runner);
  const cleared = (await readOffsets(services, runner)).map(({ partition }) => ({ partition, offset: null }));
  if (runner.type !== 'sink') return store(cleared);
  // A sink that keeps its own offsets may have one where the group has none.
  const read = (await sinkPartitions(services.sinkCluster, runner)).map((each) => ({
    ...each,
    offset: null,
  }));
  await moveSink(services, runner, [...cleared.map(moveIn), ...read]);
}

/** Without its class, nothing tells whether it has a source's positions or a sink's offsets. */
function refreshed(runner: ConnectorRunner): Setup {
  const setup = runner.refresh();
  if (setup.connector) return setup;
  throw new RefusedError('invalid', setup.problem ?? `Connector ${runner.name} has no class.`);
}

function checkPosition({ connector, settings, problem, redact }: Setup, position: SourcePosition): void {
  if (connector?.type !== 'source' || !connector.positionProblem) return;
  const found = settings === undefined ? problem : connector.positionProblem(settings, position);
  if (found !== undefined) throw new UnusableOffsetError(redact(found));
}

/** As in Connect, a number may be written as a string. */
function numberIn(map: PositionMap, key: string): number {
  const value = map[key];
  if (value === undefined || !/^[+-]?\d+$/.test(String(value)))
    throw new RefusedError(
      'invalid',
      `A sink's offset needs a whole number as "${key}": ${stringifyJson(map)}`,
    );
  if (Number(value) < 0 || !Number.isSafeInteger(Number(value)))
    throw new UnusableOffsetError(`"${key}" must be from 0 to ${Number.MAX_SAFE_INTEGER}, not ${value}.`);
  return Number(value);
}

function moveIn({ partition, offset }: ConnectorOffset): Move {
  const topic = partition.kafka_topic ?? null;
  if (topic === null)
    throw new RefusedError('invalid', `A sink's offset needs a "kafka_topic": ${stringifyJson(partition)}`);
  return {
    topic: String(topic),
    partition: numberIn(partition, 'kafka_partition'),
    offset: offset && numberIn(offset, 'kafka_offset'),
  };
}

/** The destination first: its own offsets outrank the group's, so if it refuses, nothing has moved. */
async function moveSink(
  { sinkCluster: cluster }: Services,
  { setup, group }: ConnectorRunner,
  given: readonly Move[],
): Promise<void> {
  const topics = new Map((await cluster.listTopics()).map((topic) => [topic.name, topic]));
  const moves = [...new Map(given.map((move) => [slotId(move), move])).values()];
  const offsets = new Map<TopicPartition, number | null>();
  for (const { topic, partition, offset } of moves) {
    const info = topics.get(topic);
    if (!info)
      throw new UnusableOffsetError(`There is no topic "${topic}".${didYouMean(topic, topics.keys())}`);
    if (partition >= info.partitions.length)
      throw new UnusableOffsetError(`Topic "${topic}" has no partition ${partition}.`);
    offsets.set({ topic, topicId: info.id, partition }, offset);
  }
  if (setup.connector?.type === 'sink' && setup.connector.alterOffsets)
    await setup.call((subject) => ({ ...subject, kind: 'alter-offsets', offsets }));
  await cluster.setGroupOffsets(
    group,
    moves.flatMap(({ topic, partition, offset }) => (offset === null ? [] : { topic, partition, offset })),
  );
  await cluster.deleteGroupOffsets(
    group,
    moves.filter(({ offset }) => offset === null),
  );
}
