import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { DELAY_MS, offer, openGroups, pass, REBALANCE_MS, refusal, SESSION_MS } from './group-members.ts';

const NOTHING = new Map();

describe('a new group', () => {
  it('waits one more delay after each delay that brought a newcomer', async () => {
    const { join, state } = await openGroups();
    const first = join('a');
    await pass(DELAY_MS - 1);
    void join('b');
    await pass(DELAY_MS);
    expect(state()).toBe('PreparingRebalance');
    await pass(1);
    expect(state()).toBe('CompletingRebalance');
    expect((await first).members.map(({ metadata }) => String(metadata))).toEqual(['a', 'b']);
  });

  it('stops waiting at the rebalance time-out, though newcomers keep coming', async () => {
    const { join, state } = await openGroups();
    for (let second = 0; second < REBALANCE_MS / 1000; second++) {
      expect(state()).not.toBe('CompletingRebalance');
      void join(`c${second}`);
      await pass(1000);
    }
    expect(state()).toBe('CompletingRebalance');
  });

  it('takes the shared protocol with the most first votes, and shows the members to the leader alone', async () => {
    const { form } = await openGroups();
    const preferences = [
      ['own', 'x', 'y'],
      ['y', 'x'],
      ['y', 'x'],
    ];
    const members = await form(
      ...preferences.map((names) => ({ clientId: 'c', protocols: names.map((name) => offer(name)) })),
    );
    expect(members.map((each) => [each.protocol, each.members.length])).toEqual([
      ['y', 3],
      ['y', 0],
      ['y', 0],
    ]);
  });
});

describe('a join', () => {
  it.each([
    [{ sessionTimeoutMs: 5_999 }, 'INVALID_SESSION_TIMEOUT'],
    [{ sessionTimeoutMs: 1_800_001 }, 'INVALID_SESSION_TIMEOUT'],
    [{ protocols: [offer('sticky')] }, 'INCONSISTENT_GROUP_PROTOCOL'],
    [{ protocols: [] }, 'INCONSISTENT_GROUP_PROTOCOL'],
    [{ protocolType: 'connect' }, 'INCONSISTENT_GROUP_PROTOCOL'],
    [{ memberId: 'made-up' }, 'UNKNOWN_MEMBER_ID'],
  ])('with %j is refused, and disturbs nobody', async (rest, code) => {
    const { stable, join, heartbeat } = await openGroups();
    const [a] = await stable('a');
    expect(await refusal(() => join('b', rest))).toBe(code);
    expect(await heartbeat(a)).toBe('NONE');
  });

  it('by a follower that has not changed gets the generation that stands', async () => {
    const { stable, rejoin, group, heartbeat } = await openGroups();
    const [a, b] = await stable('a', 'b');
    const again = await rejoin(b);
    expect(again).toMatchObject({ generation: 1, leaderId: a.memberId, members: [] });
    expect(String(await group().sync(again, NOTHING))).toBe('for b');
    expect(await heartbeat(a)).toBe('NONE');
  });

  it.each([
    ['the leader', 0, {}],
    ['a follower that has changed', 1, { protocols: [offer('range', 'more topics')] }],
  ])('by %s starts a rebalance, which keeps the leader', async (_, at, rest) => {
    const { stable, rejoin, heartbeat } = await openGroups();
    const members = await stable('a', 'b');
    void rejoin(members[at], rest);
    expect(await heartbeat(members[1 - at])).toBe('REBALANCE_IN_PROGRESS');
    expect(await rejoin(members[1 - at])).toMatchObject({ generation: 2, leaderId: members[0].memberId });
  });

  it('whose answer was lost gets the same answer again', async () => {
    const { form, rejoin } = await openGroups();
    const [a] = await form('a', 'b');
    expect({ ...(await rejoin(a)), clientId: 'a' }).toEqual(a);
  });
});

describe('a member that has only been given its id', () => {
  it('starts no rebalance, and holds one up until it joins', async () => {
    const { stable, group, request, join, rejoin, state } = await openGroups();
    const [a] = await stable('a');
    const memberId = group().reserveId(request('b'));
    expect(state()).toBe('Stable');
    const rejoined = rejoin(a);
    expect(state()).toBe('PreparingRebalance');
    void join('b', { memberId });
    expect((await rejoined).members.map((each) => each.memberId)).toEqual([a.memberId, memberId]);
  });

  it('is forgotten after its session time-out, and the rebalance goes on', async () => {
    const { stable, group, request, join, rejoin, state } = await openGroups();
    const [a] = await stable('a');
    const memberId = group().reserveId(request('b', { sessionTimeoutMs: 6_000 }));
    void rejoin(a);
    await pass(6_000);
    expect(state()).toBe('CompletingRebalance');
    expect(await refusal(() => join('b', { memberId }))).toBe('UNKNOWN_MEMBER_ID');
  });
});

describe('a member is removed', () => {
  it('when its heartbeats stop', async () => {
    const { stable, heartbeat, clients } = await openGroups();
    const [a, b] = await stable('a', 'b');
    await pass(SESSION_MS - 1);
    expect(await heartbeat(b)).toBe('NONE');
    await pass(1);
    expect([await heartbeat(a), await heartbeat(b)]).toEqual(['UNKNOWN_MEMBER_ID', 'REBALANCE_IN_PROGRESS']);
    expect(clients()).toEqual(['b']);
  });

  it('when it does not rejoin in time, while one that waits outlives its session', async () => {
    const { stable, join, clients } = await openGroups();
    await stable('a');
    const joined = join('b', { sessionTimeoutMs: 6_000 });
    await pass(REBALANCE_MS);
    expect(await joined).toMatchObject({ generation: 2, leaderId: expect.stringMatching(/^b-/) });
    expect(clients()).toEqual(['b']);
  });

  it('when it leads and brings no assignment', async () => {
    const { form, group, clients } = await openGroups();
    const [, b] = await form('a', 'b');
    const synced = refusal(() => group().sync(b, NOTHING));
    await pass(REBALANCE_MS);
    expect([await synced, clients()]).toEqual(['REBALANCE_IN_PROGRESS', ['b']]);
  });

  it('when it never fetches its assignment', async () => {
    const { form, group, clients, heartbeat } = await openGroups();
    const [a, b] = await form('a', 'b');
    await group().sync(a, NOTHING);
    await pass(REBALANCE_MS - 1);
    expect(await heartbeat(b)).toBe('NONE');
    await pass(1);
    expect(clients()).toEqual(['a']);
  });
});

describe('a static member', () => {
  const [A, B] = ['a', 'b'].map((name) => ({ clientId: name, groupInstanceId: `host-${name}` }));

  it('restarts into its assignment with no rebalance, and fences its former self', async () => {
    const { stable, join, rejoin, group, heartbeat, commit } = await openGroups();
    const [a, old] = await stable(A, B);
    const fresh = await join('b', B);
    expect(fresh.generation).toBe(1);
    expect(String(await group().sync(fresh, NOTHING))).toBe('for b');
    expect(await heartbeat(a)).toBe('NONE');
    const calls = [
      () => rejoin(old),
      () => group().sync(old, NOTHING),
      () => group().leave(old.memberId, 'host-b'),
    ];
    const answers = [await heartbeat(old), await commit(old), ...(await Promise.all(calls.map(refusal)))];
    expect(answers).toEqual(Array(5).fill('FENCED_INSTANCE_ID'));
  });

  it('that leads is told to skip the assignment, or else is not told that it leads', async () => {
    const { stable, join } = await openGroups();
    await stable(A, B);
    const told = await join('a', { ...A, canSkipAssignment: true });
    expect(told).toMatchObject({ leaderId: told.memberId, skipAssignment: true, members: { length: 2 } });
    expect(await join('a', A)).toMatchObject({ leaderId: told.memberId, skipAssignment: false, members: [] });
  });

  it('starts a rebalance if it restarts before the assignment is in, and its waiting sync is fenced', async () => {
    const { form, join, group, state } = await openGroups();
    const [, b] = await form(A, B);
    const synced = refusal(() => group().sync(b, NOTHING));
    void join('b', B);
    expect([await synced, state()]).toEqual(['FENCED_INSTANCE_ID', 'PreparingRebalance']);
  });

  it('starts a rebalance if its restart changes the protocol', async () => {
    const { stable, join } = await openGroups();
    await stable(A);
    expect(await join('a', { ...A, protocols: [offer('sticky')] })).toMatchObject({
      generation: 2,
      protocol: 'sticky',
    });
  });

  it('keeps its place through a rebalance that it misses, until its session ends', async () => {
    const { stable, join, group, clients, heartbeat } = await openGroups();
    await stable(A);
    const joined = join('c');
    await pass(REBALANCE_MS);
    const c = await joined;
    expect(c.members.map(({ groupInstanceId }) => groupInstanceId)).toEqual(['host-a', undefined]);
    await group().sync(c, NOTHING);
    await pass(SESSION_MS - REBALANCE_MS - 1);
    expect(await heartbeat(c)).toBe('NONE');
    await pass(1);
    expect(clients()).toEqual(['c']);
  });

  it('can be removed by its instance id alone, and the one left may come late', async () => {
    const { stable, group, clients, rejoin } = await openGroups();
    const [a] = await stable(A, B);
    group().leave('', 'host-b');
    expect(await refusal(() => group().leave('', 'host-b'))).toBe('UNKNOWN_MEMBER_ID');
    await pass(2 * REBALANCE_MS);
    expect([(await rejoin(a)).generation, clients()]).toEqual([2, ['a']]);
  });
});

it('answers every request, and leaves no group or timer behind, whatever its members do', async () => {
  const { groups, group, request, join } = await openGroups();
  const step = fc.tuple(
    fc.constantFrom('reserve', 'restart', 'join', 'join', 'sync', 'sync', 'heartbeat', 'leave', 'wait'),
    fc.nat(3),
  );
  const settles = async (steps) => {
    const clients = [0, 1, 2, 3].map((at) => ({ groupInstanceId: at < 2 ? `i${at}` : undefined }));
    const leaders = new Map();
    const faults = [];
    let unanswered = 0;
    for (const [action, at] of steps) {
      const client = clients[at];
      const enter = async (memberId) => {
        const result = await join(`c${at}`, { memberId, groupInstanceId: client.groupInstanceId });
        Object.assign(client, result);
        if (result.members.length > 0) leaders.set(result.memberId, result.members);
      };
      const actions = {
        reserve: () => at >= 2 && (client.memberId = group().reserveId(request(`c${at}`))),
        restart: () => enter(undefined),
        join: () => enter(client.memberId),
        async sync() {
          const mine = `${client.generation} ${client.groupInstanceId ?? client.memberId}`;
          const assignments = (leaders.get(client.memberId) ?? []).map(({ memberId, groupInstanceId }) => [
            memberId,
            Buffer.from(`${client.generation} ${groupInstanceId ?? memberId}`),
          ]);
          const got = String(await group().sync({ ...client }, new Map(assignments)));
          if (got !== mine) throw new Error(`"${mine}" was assigned "${got}"`);
        },
        heartbeat: () => group().heartbeat(client),
        leave: () => group().leave(client.memberId ?? '', client.groupInstanceId),
        wait: () => {},
      };
      unanswered++;
      void refusal(actions[action]).then((answer) => {
        unanswered--;
        if (answer instanceof Error) faults.push(answer);
      });
      await pass(action === 'wait' ? [DELAY_MS, DELAY_MS, REBALANCE_MS, SESSION_MS][at] : 0);
    }
    await pass(4 * SESSION_MS);
    expect([faults, unanswered, groups.list(), vi.getTimerCount()]).toEqual([[], 0, [], 0]);
  };
  await fc.assert(fc.asyncProperty(fc.array(step, { maxLength: 60, size: 'max' }), settles), {
    seed: 3,
    numRuns: 400,
  });
});
