import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { packCells } from '../../../../worker/runtime/verify/facts.ts';
import { KeyHistory } from '../../../../worker/runtime/verify/key-history.ts';
import { OffsetSet } from '../../../../worker/runtime/verify/offset-set.ts';
import { Spill } from '../../../../worker/runtime/verify/spill.ts';

describe('the spill', () => {
  it('hands back each id in one small group, in order, however little it may hold', async () => {
    const spill = new Spill({ held: 20_000, group: 2500 });
    const expected = new Map();
    for (let turn = 0; turn < 30_000; turn++) {
      const id = `é${turn % 7001}`;
      spill.add(id, `${turn}\t\u2028 some text`);
      expected.set(id, [...(expected.get(id) ?? []), turn]);
      if (turn % 100 === 0) await spill.relieve();
    }
    const [seen, sizes] = [new Map(), []];
    for await (const group of spill.groups()) {
      const own = new Map();
      sizes.push(0);
      for await (const lines of group) {
        for (const [id, turn] of lines.map((line) => line.split('\t')))
          own.set(id, [...(own.get(id) ?? []), Number(turn)]);
        sizes[sizes.length - 1] += lines.length;
      }
      for (const [id, turns] of own) seen.set(id, turns);
    }
    await spill.close();
    expect(Object.fromEntries(seen)).toEqual(Object.fromEntries(expected));
    expect(Math.max(...sizes)).toBeLessThan(125);
  });
});

it('keeps offsets beyond 2^32 in a set whose ranges hold them all', () => {
  const [set, offsets] = [new OffsetSet(), [2 ** 40 + 9, 0, 32_767, 32_768]];
  for (const offset of offsets) set.add(offset);
  const found = [...set.ranges()].flatMap(({ from, to }) =>
    Array.from({ length: to - from }, (_, at) => from + at),
  );
  expect(found.filter((offset) => set.has(offset))).toEqual(offsets.sort((a, b) => a - b));
});

describe("a key's verdict", () => {
  const pack = (row) => row && packCells(new Map(Object.entries(row).map(([name, n]) => [name, String(n)])));
  const step = fc.constantFrom('replace', 'merge', 'delete', 'truncate');

  it('is sound exactly when the entry is what the key held at or after the commit', () => {
    const property = fc.property(
      fc.array(step, { maxLength: 7 }),
      fc.nat(),
      fc.nat(),
      (steps, some, other) => {
        const [committed, readAt] = [some % (steps.length + 1), other % (steps.length + 1)];
        const states = [undefined];
        const [records, truncations] = [[], []];
        steps.forEach((kind, offset) => {
          const given = { n: offset, [`f${offset % 2}`]: offset };
          const row = { replace: given, merge: { ...states.at(-1), ...given } }[kind];
          const place = { lane: 0, offset, timestamp: offset };
          const write = {
            ...place,
            cells: row && pack(given),
            keeps: kind === 'merge' ? 'rest' : undefined,
            isDead: false,
          };
          if (kind === 'truncate') truncations.push(place);
          else records.push({ kind: 'record', write });
          states.push(row);
        });
        const grounds = {
          committed: [committed],
          sent: [],
          isWhole: true,
          compacts: false,
          hasEntries: true,
          rows: 'none',
          truncations,
        };
        const history = new KeyHistory(grounds);
        const entry = pack(states[readAt]);
        for (const fact of records.filter(({ write }) => write.offset < committed)) history.learn(fact);
        if (entry) history.learn({ kind: 'entry', cells: entry });
        for (const fact of records.filter(({ write }) => write.offset >= committed)) history.learn(fact);
        expect(history.verdict() === 'sound').toBe(states.slice(committed).map(pack).includes(entry));
      },
    );
    fc.assert(property, { seed: 1, numRuns: 3000 });
  });
});
