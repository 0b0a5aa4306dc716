import fc from 'fast-check';
import { expect, it } from 'vitest';
import { planReassignment } from '../../../core/cluster/reassign/plan.ts';

const placed = (lists) => lists.map((replicas, partition) => ({ topic: 't', partition, replicas }));
const unracked = (...ids) => ids.map((id) => ({ id, rack: null }));
const listsOf = (plan) => plan.map(({ replicas }) => replicas);

it('gives a new broker its share, and copies nothing else', () => {
  const current = [
    [1, 2],
    [2, 3],
    [3, 1],
    [1, 2],
    [2, 3],
    [3, 1],
  ];
  const plan = listsOf(planReassignment(placed(current), unracked(1, 2, 3, 4)));
  expect(plan.flatMap((replicas, at) => replicas.filter((id) => !current[at].includes(id)))).toEqual([
    4, 4, 4,
  ]);
});

it('refuses more replicas than brokers', () => {
  expect(() => planReassignment(placed([[1]]), unracked(1, 2), 3)).toThrow(/cannot have 3 replicas on 2/);
});

it('uses only the brokers named and as many racks as it can, evens out the load, and is then content', () => {
  const racks = fc.array(fc.constantFrom('a', 'b', 'c', null), { minLength: 3, maxLength: 6 });
  const lists = fc.array(fc.shuffledSubarray([0, 1, 2, 3, 4, 5, 6], { minLength: 1, maxLength: 3 }), {
    maxLength: 20,
  });
  const property = fc.property(racks, lists, fc.integer({ min: 1, max: 3 }), (rackOf, current, factor) => {
    const brokers = rackOf.map((rack, id) => ({ id, rack }));
    const spread = (ids) => new Set(ids.map((id) => rackOf[id] ?? id)).size;
    const plan = planReassignment(placed(current), brokers, factor);
    for (const { replicas } of plan) {
      expect(new Set(replicas.filter((id) => id < brokers.length)).size).toBe(factor);
      expect([replicas.length, spread(replicas)]).toEqual([
        factor,
        Math.min(factor, spread([...rackOf.keys()])),
      ]);
    }
    expect(planReassignment(plan, brokers)).toEqual(plan);
    const even = listsOf(planReassignment(placed(current), unracked(...rackOf.keys()), factor)).flat();
    const loads = brokers.map(({ id }) => even.filter((each) => each === id).length);
    expect(Math.max(...loads) - Math.min(...loads)).toBeLessThanOrEqual(1);
  });
  fc.assert(property, { seed: 8, numRuns: 200 });
});
