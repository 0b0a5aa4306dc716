import { onTestFinished, vi } from 'vitest';
import { openBroker } from '../../support/broker.ts';

export const [DELAY_MS, SESSION_MS, REBALANCE_MS] = [3_000, 45_000, 10_000];

export const pass = (ms) => vi.advanceTimersByTimeAsync(ms);

export const offer = (name, text = '') => ({ name, metadata: Buffer.from(text) });

/** Kafka's name for how a call was refused, or 'NONE'. */
export async function refusal(call) {
  try {
    await call();
    return 'NONE';
  } catch (error) {
    return error.code ?? error;
  }
}

/** A coordinator whose timers run only through `pass`, and members of its group `g`. */
export async function openGroups(limits = {}) {
  const { broker } = await openBroker({ 'group.initial.rebalance.delay.ms': String(DELAY_MS), ...limits });
  const topic = await broker.createTopic('t', { partitions: 2 });
  const { groups } = broker;
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => {
    groups.close();
    vi.useRealTimers();
  });

  const group = () => groups.group('g');
  const request = (clientId, rest = {}) => ({
    memberId: undefined,
    clientId,
    clientHost: '/127.0.0.1',
    protocolType: 'consumer',
    protocols: [offer('range', clientId)],
    sessionTimeoutMs: SESSION_MS,
    rebalanceTimeoutMs: REBALANCE_MS,
    ...rest,
  });
  const join = (clientId, rest = {}, id = 'g') => {
    const { joined } = groups.group(id).join(request(clientId, rest));
    // A join that is still waiting when the test ends is refused then.
    joined.catch(() => {});
    return joined;
  };
  const rejoin = ({ clientId, memberId, groupInstanceId }, rest = {}) =>
    join(clientId, { memberId, groupInstanceId, ...rest });

  /** A generation that has formed and not yet synced. The first member leads. */
  const form = async (...members) => {
    const specs = members.map((each) => (typeof each === 'string' ? { clientId: each } : each));
    const joins = specs.map((spec) => join(spec.clientId, { expectedMembers: specs.length, ...spec }));
    return (await Promise.all(joins)).map((result, at) => ({ ...result, clientId: specs[at].clientId }));
  };
  const stable = async (...specs) => {
    const members = await form(...specs);
    const assignments = new Map(members.map((each) => [each.memberId, Buffer.from(`for ${each.clientId}`)]));
    await Promise.all(members.map((member) => group().sync(member, assignments)));
    return members;
  };
  return {
    broker,
    topic,
    groups,
    group,
    request,
    join,
    rejoin,
    form,
    stable,
    state: () => groups.describe('g')?.state,
    clients: () => groups.describe('g')?.members.map(({ clientId }) => clientId),
    heartbeat: (member) => refusal(() => group().heartbeat(member)),
    commit: (member, id = 'g') =>
      refusal(() => groups.commit(id, member, [{ topic, partition: 0, offset: 1 }])),
  };
}
