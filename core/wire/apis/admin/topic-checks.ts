import { BrokerError } from '../../../broker/errors.js';
import { topicConfigProblems } from '../../../broker/topic-config.js';
import { MAX_PARTITIONS } from '../../../broker/topic-rules.js';
import { describeProblem, type RawConfig } from '../../../sdk/index.js';
import { NODE_ID } from '../../context.js';

/** These run before anything changes, so that a request that only validates is refused just as a real one is. */

export function checkPartitionCount(name: string, count: number, least: number): void {
  if (count >= least && count <= MAX_PARTITIONS) return;
  const allowed = `${least} to ${MAX_PARTITIONS} partitions${least > 1 ? ` (it has ${least - 1}, and they only grow)` : ''}`;
  throw new BrokerError('INVALID_PARTITIONS', `Topic "${name}" can be given ${allowed}, not ${count}.`);
}

export function checkReplicas(assignments: readonly { readonly brokerIds: readonly number[] }[]): void {
  if (assignments.every(({ brokerIds }) => brokerIds.length === 1 && brokerIds[0] === NODE_ID)) return;
  const message = `Each partition has one replica, on broker ${NODE_ID}: the embedded broker is one node.`;
  throw new BrokerError('INVALID_REPLICA_ASSIGNMENT', message);
}

export function checkKeysDiffer(entries: readonly { readonly name: string }[]): void {
  if (new Set(entries.map(({ name }) => name)).size === entries.length) return;
  throw new BrokerError('INVALID_REQUEST', 'The request gives a setting more than once.');
}

export function checkedConfig(
  entries: readonly { readonly name: string; readonly value: string | null }[],
): RawConfig {
  const config = Object.fromEntries(
    entries.map(({ name, value }) => {
      // An empty value would be stored, and then read as if it were not there.
      if (!value?.trim()) throw new BrokerError('INVALID_CONFIG', `${name}: needs a value.`);
      return [name, value];
    }),
  );
  const problems = topicConfigProblems(config);
  if (problems.length > 0) throw new BrokerError('INVALID_CONFIG', problems.map(describeProblem).join('\n'));
  return config;
}
