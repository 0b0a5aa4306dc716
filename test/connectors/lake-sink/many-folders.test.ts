import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { OffsetRuns, offsetsOf } from '../../../connectors/lake-sink/files/offset-runs.ts';
import { packRows, unpackRows } from '../../../connectors/lake-sink/files/packed-value.ts';
import { Decimal } from '../../../core/sdk/index.ts';
import { newLake, range, struct } from './lake.ts';
import { dealRows } from './many-folders.ts';

describe('more folders than encoders', () => {
  it('get one file each, though their rows outgrow the budget', async () => {
    await dealRows({ folders: 100, rounds: 60, text: 'ü'.repeat(5000) });
  });

  it('still have a bad record refused as it comes', async () => {
    const lake = newLake({ 'partitioner.class': 'FieldPartitioner', 'partition.field.name': 'shop' });
    const rows = [
      ...range(0, 70).map((id) => ({ id, shop: id })),
      { id: 300, shop: 69 },
      { id: 300, shop: 70 },
    ];
    const { rejected } = await lake.store(struct({ id: 'int8', shop: 'int32' }), rows, { tolerate: true });
    expect(rejected.map(({ record }) => record.stored.offset)).toEqual([70, 71]);
    expect(await lake.ids()).toEqual(range(0, 70));
    expect(lake.files()).toHaveLength(70);
  });

  it('have their values kept exactly while they wait', () => {
    const rows = [
      [
        null,
        true,
        -0,
        NaN,
        -Infinity,
        0.1,
        2n ** 70n,
        'a\n\ud800',
        Buffer.from([0, 255]),
        new Decimal(-1250n, 2),
      ],
      new Map<unknown, unknown>([
        [1, ['list', []]],
        [{ a: 1n }, null],
      ]),
      JSON.parse('{"__proto__": {"constructor": ["bigint", "1"]}}'),
    ];
    expect(packRows(rows)).not.toContain('\n');
    expect(unpackRows(packRows(rows))).toEqual(rows);
    expect(Object.keys(unpackRows(packRows(rows))[2])).toEqual(['__proto__']);
  });

  it("have each file's offsets listed exactly", () => {
    const step = fc.oneof(
      fc.constant(1),
      fc.integer({ min: 1, max: 300 }),
      fc.integer({ min: 1, max: 2 ** 40 }),
    );
    const property = fc.property(fc.array(step, { minLength: 1, maxLength: 300, size: 'max' }), (steps) => {
      const runs = new OffsetRuns();
      let offset = -1;
      const offsets = steps.map((each) => (runs.add((offset += each)), offset));
      expect([...offsetsOf({ firstOffset: runs.first, lastOffset: runs.last, gaps: runs.gaps })]).toEqual(
        offsets,
      );
    });
    fc.assert(property, { seed: 1 });
  });
});
