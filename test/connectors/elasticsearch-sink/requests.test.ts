import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Batch } from '../../../connectors/elasticsearch-sink/batch.ts';
import { jsonText } from '../../../connectors/elasticsearch-sink/json-text.ts';
import { nameFrom, parseNamePattern } from '../../../connectors/elasticsearch-sink/name-pattern.ts';
import { Nodes } from '../../../connectors/elasticsearch-sink/nodes.ts';
import { bulkBody } from '../../../connectors/elasticsearch-sink/operation.ts';
import { DATE_SCHEMA, Decimal, MICRO_TIMESTAMP_SCHEMA, stringifyJson } from '../../../core/sdk/index.ts';
import { sinkRecord } from '../../support/task-context.ts';

const origin = { topic: 't', topicId: 'a'.repeat(22), partition: 0 };
const anyText = fc.string({
  unit: fc.constantFrom('a', '"', '\\', '\n', '\x7f', 'é', '😀', '\ud800', ' ', ']', '#'),
});

it('writes JSON as the plain writer does', () => {
  const odd = fc.constantFrom(
    2n ** 70n,
    Decimal.parse('1.50'),
    Buffer.from('x'),
    new Map([[1, 2]]),
    null,
    true,
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      anyText,
      fc.double(),
      odd,
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom('a', '1', 'toJSON', '__proto__'), tie('value')),
    ),
  }));
  fc.assert(
    fc.property(value, (each) => jsonText(each) === stringifyJson(each)),
    { seed: 1, numRuns: 1000 },
  );
});

it('gives back from a batch the operations that went in, and the body that they make', () => {
  const bytes = fc.option(fc.uint8Array({ maxLength: 5 }).map((each) => Buffer.from(each)));
  const name = anyText.filter((text) => text !== '');
  const plain = { noNullPrototype: true };
  const operation = fc.record(
    {
      action: fc.constantFrom('index', 'update'),
      identity: fc.constant('key'),
      index: fc.constantFrom('a', 'b'),
      id: name,
      routing: fc.option(name, { nil: undefined }),
      version: fc.option(fc.oneof(fc.bigInt(0n, 2n ** 63n - 1n), fc.maxSafeNat()), { nil: undefined }),
      isOwnDocument: fc.boolean(),
      payload: anyText.map((text) => `${JSON.stringify({ text: text.repeat(20) })}\n`),
      origin: fc.constantFrom(origin, { ...origin, partition: 1 }),
      stored: fc.record({
        offset: fc.maxSafeNat(),
        timestamp: fc.integer(),
        key: bytes,
        value: bytes,
        headers: fc.array(fc.record({ key: name, value: bytes }), { maxLength: 1 }),
      }),
    },
    plain,
  );
  const batch = new Batch();
  fc.assert(
    fc.property(
      fc.array(operation, { minLength: 1, maxLength: 150, size: 'max' }),
      fc.nat(40_000),
      (operations, maxBytes) => {
        batch.clear();
        const taken = [];
        for (const { isOwnDocument, ...each } of operations) {
          const value = Buffer.from(each.payload.slice(0, -1));
          const stored = isOwnDocument ? { ...each.stored, value } : each.stored;
          if (!batch.add({ ...each, stored, payload: isOwnDocument ? value : each.payload }, maxBytes))
            continue;
          taken.push({
            ...each,
            stored,
            version: each.version === undefined ? undefined : BigInt(each.version),
          });
        }
        expect(batch.operations()).toEqual(taken);
        expect(batch.body.equals(bulkBody(taken, taken[0].index))).toBe(true);
        expect(taken.length === 1 || batch.body.length <= maxBytes).toBe(true);
      },
    ),
    { seed: 1, numRuns: 30 },
  );
});

it('reads a date in a name by its schema, and lets no field start a name with a dot', () => {
  const fields = [
    { name: 'day', schema: DATE_SCHEMA },
    { name: 'at', schema: MICRO_TIMESTAMP_SCHEMA },
  ];
  const record = sinkRecord(origin, 0, {
    key: '.security',
    value: { day: 59, at: -1 },
    valueSchema: { type: 'struct', fields },
  });
  const name = (pattern) => nameFrom(parseNamePattern(pattern), undefined, record);
  expect(name('{value.day:MMM.dd}-{value.at:yyyy}-{timestamp:yyyy.MM.dd}{key}')).toBe(
    'mar.01-1969-2023.11.14.security',
  );
  expect(() => name('{key}')).toThrow('dot');
});

it('rests a node that fails, for longer each time and after a hang, and takes it back', () => {
  let now = 0;
  const nodes = new Nodes(['a', 'b'], () => now);
  const picks = () => [nodes.pick(), nodes.pick()].sort().join('');
  for (const [wastedMs, restMs] of [
    [0, 1000],
    [0, 2000],
    [30_000, 600_000],
  ]) {
    nodes.failed('a', wastedMs);
    now += restMs - 1;
    expect(picks()).toBe('bb');
    now++;
    expect(picks()).toBe('ab');
  }
  nodes.failed('a', 0);
  nodes.failed('b', 0);
  expect([picks(), nodes.pick(new Set(['b']))]).toEqual(['bb', 'a']);
});
