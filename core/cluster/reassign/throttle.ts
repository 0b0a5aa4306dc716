import type { Slot } from '../assignment.js';
import type { Replication } from '../replication.js';

/** The settings that Kafka's own tool uses, so that either tool can remove the other's throttle. */
const [LEADER_RATE, FOLLOWER_RATE] = [
  'leader.replication.throttled.rate',
  'follower.replication.throttled.rate',
];
const [LEADERS, FOLLOWERS] = [
  'leader.replication.throttled.replicas',
  'follower.replication.throttled.replicas',
];

/** A partition's data on its way from the brokers that have it to those that are to. */
export interface Copy extends Slot {
  readonly sources: readonly number[];
  readonly destinations: readonly number[];
}

/** Limits these copies to so many bytes a second at each broker. Replicas that are in sync are not slowed. */
export async function setThrottle(
  replication: Replication,
  all: readonly Copy[],
  rate: number,
): Promise<void> {
  const copies = all.filter(({ destinations }) => destinations.length > 0);
  for (const name of new Set(copies.map(({ topic }) => topic))) {
    const listed = (side: 'sources' | 'destinations'): string =>
      copies
        .flatMap((copy) => (copy.topic === name ? copy[side].map((id) => `${copy.partition}:${id}`) : []))
        .join();
    await replication.configure('topic', name, {
      [LEADERS]: listed('sources'),
      [FOLLOWERS]: listed('destinations'),
    });
  }
  const involved = new Set(copies.flatMap(({ sources, destinations }) => [...sources, ...destinations]));
  for (const { id } of await replication.brokers()) {
    if (involved.has(id))
      await replication.configure('broker', String(id), {
        [LEADER_RATE]: String(rate),
        [FOLLOWER_RATE]: String(rate),
      });
  }
}

export async function clearThrottle(replication: Replication, topics: readonly string[]): Promise<void> {
  for (const { id } of await replication.brokers())
    await replication.configure('broker', String(id), { [LEADER_RATE]: null, [FOLLOWER_RATE]: null });
  for (const name of new Set(topics))
    await replication.configure('topic', name, { [LEADERS]: null, [FOLLOWERS]: null });
}
