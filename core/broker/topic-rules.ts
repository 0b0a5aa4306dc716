export const MAX_PARTITIONS = 10_000;

export const GROUP_OFFSETS_TOPIC = '__consumer_offsets';

/** Why a name cannot be a topic's, by Kafka's rules. They also keep a topic's folder inside the data directory. */
export function topicNameProblem(name: string): string | undefined {
  if (/^[\w.-]{1,249}$/.test(name) && name !== '.' && name !== '..') return undefined;
  const shown = JSON.stringify(name.slice(0, 300));
  return `${shown} is not a legal topic name: use 1 to 249 letters, digits, dots, underscores and hyphens, in ASCII.`;
}

/** The broker's and the worker's own topics: exempt from the disk budget, and closed to users' writes. */
export function isInternalTopic(name: string): boolean {
  return name === GROUP_OFFSETS_TOPIC || name === '__transaction_state' || name.startsWith('__connect_');
}
