import { type Slot, slotId } from '../assignment.js';
import { RefusedError } from '../cluster.js';
import type { Move, Placement, Replication } from '../replication.js';
import { planReassignment } from './plan.js';
import { clearThrottle, setThrottle } from './throttle.js';

export interface Wish {
  readonly topics: readonly string[];
  /** Left out, all that are running. */
  readonly brokers?: readonly number[];
  /** Left out, each partition keeps its own. */
  readonly replicationFactor?: number;
}

export interface Progress extends Placement {
  /** differs: nothing is under way, and the partition is not where the plan has it. */
  readonly state: 'done' | 'moving' | 'differs';
}

export interface Verdict {
  readonly partitions: readonly Progress[];
  readonly throttleRemoved: boolean;
}

function nameOf({ topic, partition }: Slot): string {
  return `${topic}-${partition}`;
}

function notRunning(id: number, running: readonly { id: number }[]): RefusedError {
  return new RefusedError(
    'invalid',
    `Broker ${id} is not running. These are: ${running.map((each) => each.id).join(', ')}.`,
  );
}

/** Where these partitions are, leaving out the replicas that a move is still adding. */
async function settled(
  replication: Replication,
  topics: readonly string[],
  moves: readonly Move[],
): Promise<Placement[]> {
  const adding = new Map(moves.map((move) => [slotId(move), move.adding]));
  return (await replication.placements(topics)).map((each) => ({
    ...each,
    replicas: each.replicas.filter((id) => !adding.get(slotId(each))?.includes(id)),
  }));
}

/** The placement of each partition of the plan, in its order. Refuses a plan that could not be carried out. */
async function before(
  replication: Replication,
  plan: readonly Placement[],
  moves: readonly Move[],
): Promise<Placement[]> {
  if (plan.length === 0) throw new RefusedError('invalid', 'The plan has no partitions.');
  const all = await settled(
    replication,
    plan.map(({ topic }) => topic),
    moves,
  );
  const unclaimed = new Map(all.map((each) => [slotId(each), each]));
  return plan.map((target) => {
    const { replicas } = target;
    const now = unclaimed.get(slotId(target));
    if (!now)
      throw new RefusedError(
        'invalid',
        `The plan names ${nameOf(target)} twice, or there is no such partition.`,
      );
    if (replicas.length === 0 || new Set(replicas).size < replicas.length)
      throw new RefusedError(
        'invalid',
        `The replicas of ${nameOf(target)} must be one or more different brokers.`,
      );
    unclaimed.delete(slotId(target));
    return now;
  });
}

/** Changes nothing. */
export async function generate(
  replication: Replication,
  wish: Wish,
): Promise<{ current: Placement[]; proposed: Placement[] }> {
  const running = await replication.brokers();
  const brokers = [...new Set(wish.brokers ?? running.map(({ id }) => id))].map((wanted) => {
    const broker = running.find(({ id }) => id === wanted);
    if (!broker) throw notRunning(wanted, running);
    return broker;
  });
  const current = await settled(replication, wish.topics, await replication.moves());
  return { current, proposed: planReassignment(current, brokers, wish.replicationFactor) };
}

/** Returns the plan that would undo it. The same plan may be given again, to change its throttle. */
export async function execute(
  replication: Replication,
  plan: readonly Placement[],
  { throttle, additional }: { readonly throttle?: number; readonly additional?: boolean },
): Promise<Placement[]> {
  const [moves, running] = [await replication.moves(), await replication.brokers()];
  const current = await before(replication, plan, moves);
  const planned = new Set(plan.map(slotId));
  const others = moves.filter((move) => !planned.has(slotId(move)));
  if (others[0] && !additional)
    throw new RefusedError(
      'conflict',
      `Another reassignment is under way, of ${nameOf(others[0])}. Wait for it, or add --additional.`,
    );
  const copies = plan.map(({ topic, partition, replicas }, at) => {
    const sources = current[at]?.replicas ?? [];
    return { topic, partition, sources, destinations: replicas.filter((id) => !sources.includes(id)) };
  });
  const absent = copies
    .flatMap(({ destinations }) => destinations)
    .find((id) => !running.some((each) => each.id === id));
  if (absent !== undefined) throw notRunning(absent, running);
  if (throttle !== undefined) {
    const ongoing = others.map(({ topic, partition, replicas, adding }) => ({
      topic,
      partition,
      sources: replicas.filter((id) => !adding.includes(id)),
      destinations: adding,
    }));
    await setThrottle(replication, [...ongoing, ...copies], throttle);
  }
  await replication.reassign(plan);
  return current;
}

/** A throttle left in place would slow every replica that falls behind, so it goes once nothing at all is moving. */
export async function verify(
  replication: Replication,
  plan: readonly Placement[],
  keepsThrottle: boolean,
): Promise<Verdict> {
  const moves = await replication.moves();
  const moving = new Set(moves.map(slotId));
  const partitions = (await before(replication, plan, [])).map((now, at): Progress => {
    const isThere = now.replicas.join() === plan[at]?.replicas.join();
    return { ...now, state: moving.has(slotId(now)) ? 'moving' : isThere ? 'done' : 'differs' };
  });
  const throttleRemoved = moves.length === 0 && !keepsThrottle;
  if (throttleRemoved)
    await clearThrottle(
      replication,
      plan.map(({ topic }) => topic),
    );
  return { partitions, throttleRemoved };
}
