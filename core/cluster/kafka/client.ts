import { Brokers } from './brokers.js';
import { Metadata } from './metadata.js';
import type { ConnectionSettings } from './settings.js';

/** One login's view of a cluster. It connects when it is first used. */
export interface Client {
  readonly brokers: Brokers;
  readonly metadata: Metadata;
}

export function newClient(settings: ConnectionSettings): Client {
  const brokers = new Brokers(settings);
  return { brokers, metadata: new Metadata(brokers) };
}

/** The shape of most requests: partitions under their topics, in the order given. */
export function byTopic<T extends { readonly topic: string }, P>(
  items: Iterable<T>,
  entryOf: (item: T) => P,
): { name: string; partitions: P[] }[] {
  return [...groupedBy(items, ({ topic }) => topic)].map(([name, own]) => ({
    name,
    partitions: own.map(entryOf),
  }));
}

export function groupedBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
