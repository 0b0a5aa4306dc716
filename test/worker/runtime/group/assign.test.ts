import fc from 'fast-check';
import { expect, it } from 'vitest';
import { assign } from '../../../../worker/runtime/group/assign.ts';
import { isTask, unitOf } from '../../../../worker/runtime/group/layout.ts';
import { concealed, revealed } from '../../../../worker/runtime/shares.ts';

const unitsOf = (tasks: Record<string, number>) =>
  Object.entries(tasks).flatMap(([name, count]) =>
    [undefined, ...Array(count).keys()].map((task) => unitOf(name, task)),
  );

/** Workers that do as they are told. A name is `id` or `id/instance`, and ends in `!` for a run with --once. */
function group(delayMs = 0) {
  let last;
  let generation = 0;
  const seatOf = (name) => last?.seats.find(({ instance }) => instance === name);
  const round = (names, units, now = 0, running = {}) => {
    const applications = names.map((instance) => ({
      ...{ instance, id: instance.split('/')[0], once: instance.endsWith('!') },
      running: running[instance] ?? seatOf(instance)?.units ?? [],
      last: seatOf(instance) && last,
    }));
    return (last = assign({ generation: ++generation, sequence: 0, applications, units, now, delayMs }));
  };
  const owners = () =>
    new Map(last.seats.flatMap(({ instance, units }) => units.map((unit) => [unit, instance])));
  return {
    round,
    owners,
    held: (name) => seatOf(name).units,
    settle(names, units, now = 0) {
      if (round(names, units, now).seats.some(({ leaving }) => leaving.length > 0)) round(names, units, now);
      expect(last.seats.flatMap(({ leaving }) => leaving)).toEqual([]);
      return owners();
    },
  };
}

const moved = (before, after) => [...before.keys()].filter((unit) => before.get(unit) !== after.get(unit));

it("spreads each connector's tasks, and moves only what a newcomer must get or a leaver had", () => {
  const [g, units] = [group(), unitsOf({ a: 6, b: 3 })];
  const two = g.settle(['x', 'y'], units);
  const three = g.settle(['x', 'y', 'z'], units);
  expect(moved(two, three).map((unit) => three.get(unit))).toEqual(['z', 'z', 'z']);
  for (const name of ['x', 'y', 'z'])
    expect(
      g
        .held(name)
        .filter(isTask)
        .map((unit) => unit.at(-1))
        .sort(),
    ).toEqual(['a', 'a', 'b']);
  const had = g.held('x');
  expect(moved(three, g.settle(['y', 'z'], units)).sort()).toEqual(had.toSorted());
});

it('grants a moving task only once its worker has stopped it', () => {
  const [g, units] = [group(), unitsOf({ a: 2 })];
  g.settle(['x'], units);
  const [{ leaving }] = g.round(['x', 'y'], units).seats;
  expect([leaving.length, g.held('y')]).toEqual([1, []]);
  g.round(['x', 'y'], units, 0, { x: units });
  expect(g.held('y')).toEqual([]);
  g.round(['x', 'y'], units);
  expect(g.held('y')).toEqual(leaving);
});

it('leaves a task with its new worker when the old one wakes and says that it runs it', () => {
  const [g, units] = [group(), unitsOf({ a: 1 })];
  g.settle(['x'], units);
  g.settle(['x', 'y'], units);
  g.settle(['y'], units);
  g.round(['x', 'y'], units, 0, { x: units });
  expect([g.held('x'), g.held('y').length]).toEqual([[], 2]);
});

it("keeps a worker's tasks for it through the delay, and each of two gets its own back", () => {
  const [g, units] = [group(100), unitsOf({ a: 6 })];
  g.settle(['x', 'y', 'z'], units);
  const before = ['x', 'y', 'z'].map(g.held);
  expect(g.settle(['x'], units, 1000).size).toBe(before[0].length);
  g.settle(['x', 'z/2'], units, 1050);
  g.settle(['x', 'z/2', 'y/2'], units, 1099);
  expect(['x', 'y/2', 'z/2'].map(g.held)).toEqual(before);
});

it('gives them to the others when the delay ends, however many rebalances came between', () => {
  const [g, units] = [group(100), unitsOf({ a: 4 })];
  g.settle(['x', 'y'], units);
  for (const now of [1000, 1060, 1099]) expect(g.settle(['x'], units, now).size).toBe(3);
  expect(g.settle(['x'], units, 1100).size).toBe(5);
});

it('gives a --once run everything or nothing', () => {
  const [first, second, units] = [group(100), group(100), unitsOf({ a: 4 })];
  first.settle(['o!'], units);
  expect(new Set(first.settle(['o!', 'x'], units).values())).toEqual(new Set(['o!']));
  expect(first.settle(['x'], units).size).toBe(5);
  expect(new Set(second.settle(['a!', 'x'], units).values())).toEqual(new Set(['x']));
});

it('ends even, with one owner for each unit and none taken from a worker that runs it, whatever happens', () => {
  const step = fc.record({
    names: fc.subarray(['v', 'w', 'x', 'y', 'z'], { minLength: 1 }),
    tasks: fc.dictionary(fc.constantFrom('a', 'b', 'c 1', '-'), fc.nat(7)),
  });
  const property = fc.property(fc.array(step, { maxLength: 8 }), (steps) => {
    const g = group();
    let before = new Map();
    for (const { names, tasks } of steps) {
      const units = unitsOf(tasks);
      g.round(names, units);
      for (const [unit, owner] of g.owners())
        if (names.includes(before.get(unit))) expect(owner).toBe(before.get(unit));
      before = g.settle(names, units);
      expect(names.flatMap(g.held).sort()).toEqual(units.toSorted());
      for (const ofTasks of [true, false]) {
        const loads = names.map((name) => g.held(name).filter((unit) => isTask(unit) === ofTasks).length);
        expect(Math.max(...loads) - Math.min(...loads)).toBeLessThanOrEqual(1);
      }
      expect(moved(before, g.settle(names, units))).toEqual([]);
    }
  });
  fc.assert(property, { seed: 8, numRuns: 100 });
});

it("stores a share without a provider's values, and reads it back as it was", () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'b', '.', '$', '\uE000'), maxLength: 8 });
  const property = fc.property(text, text, (secret, rest) => {
    const resolved = { password: `s${secret}`, url: 'plain' };
    const share = { login: `${rest}${resolved.password}${rest}`, url: 'plain' };
    const stored = concealed(share, { password: '${env:P}', url: 'plain' }, resolved);
    expect(stored.login.replaceAll('password', '')).not.toContain('s');
    expect([stored.url, revealed(stored, resolved)]).toEqual(['plain', share]);
  });
  fc.assert(property, { seed: 8 });
});
