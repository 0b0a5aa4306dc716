import { createRequire } from 'node:module';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { assignPartitions, slotId } from '../../../core/cluster/assignment.ts';
import {
  decodeAssignment,
  decodeSubscription,
  encodeAssignment,
  encodeSubscription,
} from '../../../core/cluster/consumer-protocol.ts';
import { defaultPartitioner, murmur2 } from '../../../core/cluster/partitioner.ts';

const { Partitioners, AssignerProtocol } = createRequire(import.meta.url)('kafkajs');

it("hashes as Kafka's Java client does", () => {
  const keys = ['21', 'foobar', 'a-little-bit-long-string', 'abc'];
  expect(keys.map((key) => murmur2(Buffer.from(key)))).toEqual([
    -973932308, -790332482, -985981536, 479470107,
  ]);
});

it('puts a key where kafkajs puts it', () => {
  const theirs = Partitioners.DefaultPartitioner();
  const property = fc.property(
    fc.string({ unit: 'binary' }),
    fc.integer({ min: 1, max: 50 }),
    (key, count) => {
      const partitionMetadata = Array.from({ length: count }, (_, partitionId) => ({
        partitionId,
        leader: 0,
      }));
      expect(defaultPartitioner()({ key: Buffer.from(key) }, count)).toBe(
        theirs({ topic: 't', partitionMetadata, message: { key } }),
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it('sends records without a key to one partition at a time, and to each in turn', () => {
  const partitioner = defaultPartitioner();
  const chosen = Array.from({ length: 64 }, () => partitioner({ key: null, value: Buffer.alloc(1016) }, 4));
  const runs = [0, 16, 32, 48].map((start) => [...new Set(chosen.slice(start, start + 16))]);
  expect(runs.sort()).toEqual([[0], [1], [2], [3]]);
});

it('never gives a partition two owners, and is balanced after the second round', () => {
  const counts = fc.array(fc.integer({ min: 1, max: 7 }), { minLength: 1, maxLength: 4 });
  const history = fc.array(fc.uniqueArray(fc.nat(7), { minLength: 1 }), { minLength: 1, maxLength: 6 });
  const property = fc.property(counts, history, (partitionCounts, generations) => {
    const topics = partitionCounts.map((_, at) => `${at}`);
    let owned = new Map();
    for (const members of generations) {
      for (let round = 0; round < 2; round++) {
        const claims = members.map((id) => ({
          memberId: `m-${id}`,
          topics,
          owned: owned.get(`m-${id}`) ?? [],
        }));
        owned = assignPartitions(claims, (topic) => partitionCounts[topic]);
        for (const claim of claims) {
          const others = [...owned].flatMap(([id, slots]) =>
            id === claim.memberId ? [] : slots.map(slotId),
          );
          expect(claim.owned.map(slotId).filter((id) => others.includes(id))).toEqual([]);
        }
      }
      const sizes = [...owned.values()].map((slots) => slots.length);
      expect(new Set([...owned.values()].flat().map(slotId)).size).toBe(
        partitionCounts.reduce((a, b) => a + b),
      );
      expect(sizes.reduce((a, b) => a + b)).toBe(partitionCounts.reduce((a, b) => a + b));
      expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it("speaks Kafka's consumer protocol", () => {
  const slots = [
    { topic: 'a', partition: 0 },
    { topic: 'a', partition: 2 },
    { topic: 'b', partition: 1 },
  ];
  const assignment = { a: [0, 2], b: [1] };
  expect(AssignerProtocol.MemberAssignment.decode(encodeAssignment(slots)).assignment).toEqual(assignment);
  expect(decodeAssignment(AssignerProtocol.MemberAssignment.encode({ version: 0, assignment }))).toEqual(
    slots,
  );
  expect(decodeSubscription(AssignerProtocol.MemberMetadata.encode({ version: 0, topics: ['a'] }))).toEqual({
    topics: ['a'],
    owned: [],
  });
  expect(decodeSubscription(encodeSubscription(['a', 'b'], slots))).toEqual({
    topics: ['a', 'b'],
    owned: slots,
  });
});
