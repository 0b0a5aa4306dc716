import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Renumbering } from '../../../core/cluster/shift/renumbering.ts';
import { toNew, toOld } from '../../../core/cluster/shift/shift.ts';

function copied(offsets, exactFrom, oldEnd, sought = []) {
  const renumbering = new Renumbering(exactFrom, sought);
  for (const offset of offsets) renumbering.add(offset);
  return { renumbering, shift: { runs: renumbering.runsTo(oldEnd) } };
}

it('gives each unread record its old offset, keeps all in order, and goes on from the old end', () => {
  const steps = fc.array(fc.integer({ min: 1, max: 3 }), { maxLength: 900, size: 'max' });
  const property = fc.property(steps, fc.nat(5000), fc.nat(3), fc.nat(), (gaps, start, trailing, pick) => {
    let last = start - 1;
    const offsets = gaps.map((gap) => (last += gap));
    const oldEnd = last + 1 + trailing;
    const committed = start + (pick % (oldEnd - start + 1));
    const { renumbering, shift } = copied(offsets, committed, oldEnd, [committed, start]);
    const read = offsets.filter((offset) => offset < committed).length;
    const seen = offsets.map((_, at) => toOld(shift, at));

    expect([renumbering.placeOf(start), renumbering.placeOf(committed)]).toEqual([0, read]);
    expect(Math.max(0, toNew(shift, committed))).toBe(read);
    expect(seen.slice(read)).toEqual(offsets.slice(read));
    expect(seen.every((offset, at) => offset > (seen[at - 1] ?? -1) && toNew(shift, offset) === at)).toBe(
      true,
    );
    expect([0, 7].map((more) => toOld(shift, offsets.length + more))).toEqual([oldEnd, oldEnd + 7]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

it('gives no record again to a sink whose own offset is before a trailing marker', () => {
  const { shift } = copied([100, 101, 102], 104, 104);
  expect([103, 104].map((offset) => toNew(shift, offset))).toEqual([3, 3]);
});

it('keeps few runs of a log with many gaps that its sinks have read', () => {
  const offsets = Array.from({ length: 50_000 }, (_, at) => 2 * at);
  expect(copied(offsets, 100_000, 100_000).shift.runs).toHaveLength(257);
});
