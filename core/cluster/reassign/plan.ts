import { RefusedError } from '../cluster.js';
import type { BrokerInfo, Placement } from '../replication.js';

type Target = Pick<BrokerInfo, 'id' | 'rack'>;

/** Counts per broker. */
class Tally {
  readonly #counts = new Map<number, number>();

  of(id: number): number {
    return this.#counts.get(id) ?? 0;
  }

  add(id: number, amount = 1): void {
    this.#counts.set(id, this.of(id) + amount);
  }

  /** Of equals, the first. */
  lightest(ids: readonly number[]): number | undefined {
    return ids.reduce<number | undefined>(
      (best, id) => (best === undefined || this.of(id) < this.of(best) ? id : best),
      undefined,
    );
  }
}

/**
 * Spreads partitions over these brokers. Each partition gets as many racks as it can, the brokers' loads come as close
 * as that allows, and a replica stays where it is unless one of those needs it to move.
 */
export function planReassignment(
  current: readonly Placement[],
  brokers: readonly Target[],
  replicationFactor?: number,
): Placement[] {
  const ids = brokers.map(({ id }) => id);
  const racks = new Map(brokers.map(({ id, rack }) => [id, rack ?? id]));
  const spreadOf = (replicas: readonly number[]): number => new Set(replicas.map((id) => racks.get(id))).size;
  const load = new Tally();

  const plans = current.map((placement) => {
    const wanted = replicationFactor ?? placement.replicas.length;
    if (wanted > ids.length)
      throw new RefusedError(
        'invalid',
        `Topic "${placement.topic}" cannot have ${wanted} replicas on ${ids.length} of the brokers. Name more brokers, or lower the replication factor.`,
      );
    const mayShareRacks = Math.max(0, wanted - spreadOf(ids));
    const fits = (replicas: readonly number[]): boolean =>
      replicas.length <= wanted && replicas.length - spreadOf(replicas) <= mayShareRacks;
    const replicas: number[] = [];
    for (const id of placement.replicas) if (racks.has(id) && fits([...replicas, id])) replicas.push(id);
    for (const id of replicas) load.add(id);
    const candidates = (others: readonly number[]): number[] =>
      ids.filter((id) => !replicas.includes(id) && fits([...others, id]));
    return { ...placement, replicas, candidates };
  });

  for (const { replicas, candidates } of plans) {
    for (let id; (id = load.lightest(candidates(replicas))) !== undefined; load.add(id)) replicas.push(id);
  }
  for (let moved = true; moved;) {
    moved = false;
    for (const { replicas, candidates } of plans) {
      for (const [at, from] of [...replicas.entries()].reverse()) {
        const to = load.lightest(candidates(replicas.toSpliced(at, 1)));
        if (to === undefined || load.of(to) >= load.of(from) - 1) continue;
        replicas[at] = to;
        load.add(from, -1);
        load.add(to);
        moved = true;
      }
    }
  }
  spreadLeaders(plans.map(({ replicas }) => replicas));
  return plans.map(({ topic, partition, replicas }) => ({ topic, partition, replicas }));
}

/** The first replica is the preferred leader. Changing the order copies nothing. */
function spreadLeaders(lists: readonly number[][]): void {
  const leads = new Tally();
  for (const [first] of lists) if (first !== undefined) leads.add(first);
  for (let moved = true; moved;) {
    moved = false;
    for (const replicas of lists) {
      const [from, to] = [replicas[0], leads.lightest(replicas)];
      if (from === undefined || to === undefined || leads.of(to) >= leads.of(from) - 1) continue;
      replicas.unshift(...replicas.splice(replicas.indexOf(to), 1));
      leads.add(from, -1);
      leads.add(to);
      moved = true;
    }
  }
}
