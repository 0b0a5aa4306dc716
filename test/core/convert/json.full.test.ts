import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { Decimal, decimalSchema } from '../../../core/data/index.ts';
import { fromMaven, KAFKA_VERSION } from '../../servers/maven.ts';
import { typedValues } from './arbitraries.ts';
import { converter, struct } from './converters.ts';
import { throughJava } from './java.ts';

const classpath = fromMaven(
  `connect-json-${KAFKA_VERSION}`,
  ['connect-json', 'connect-api'].map((artifact) => `org.apache.kafka:${artifact}:${KAFKA_VERSION}`),
);

const withSchema = converter('JsonConverter');
const numeric = converter('JsonConverter', { 'decimal.format': 'NUMERIC' });
const bare = converter('JsonConverter', { 'schemas.enable': 'false', 'replace.null.with.default': 'true' });
const string = converter('StringConverter');

// Kafka reads NaN, the infinities and -0.0 as 0, and orders a map by hash; Java before 19 prints some large
// floats with a needless digit. So those are left out.
const moderate = fc.double({ min: 1e-12, max: 9e15, noNaN: true });
const cases = [
  ...fc.sample(
    typedValues({
      float32: fc.float({ min: 2 ** -20, max: 1.6e7, noNaN: true }),
      float64: moderate,
      mapSize: 1,
    }),
    { seed: 1, numRuns: 3000 },
  ),
  { schema: null, value: { a: [1, 2.5, null, '😀\x1f', 9007199254740993n] } },
  {
    schema: { type: 'array', items: { type: 'float64' } },
    value: [0, -1.5, 1e7, 1e300, 5e-324, Number.MAX_VALUE],
  },
  {
    schema: {
      ...struct(
        ['a', { type: 'string', optional: true, defaultValue: 'x' }],
        ['b', decimalSchema(2, 5, { optional: true, doc: 'd', defaultValue: new Decimal(150n, 2) })],
      ),
      name: 'row',
      version: 3,
      parameters: { z: '1', a: '2' },
    },
    value: { a: null, b: null },
  },
];

function throughKafka(writer) {
  const lines = cases.map(({ schema, value }) => writer.write(schema, value));
  return throughJava('Rewrite.java', [classpath], lines).map((line) =>
    line.split(' ').map((part) => (part === '-' ? null : String(Buffer.from(part.slice(1), 'base64')))),
  );
}

describe.skipIf(!classpath)('beside Kafka’s converters', () => {
  let kafka;
  beforeAll(() => {
    kafka = throughKafka(withSchema);
    expect(kafka).toHaveLength(cases.length);
  });

  it.each([
    ['with a schema', 0, withSchema],
    ['with numeric decimals', 1, numeric],
    ['with no schema', 2, bare],
    ['with defaults for nulls', 4, converter('JsonConverter', { 'replace.null.with.default': 'true' })],
    ['in a header', 5, converter('JsonConverter', {}, 'header')],
  ])('writes the same JSON %s', (_how, column, { write }) => {
    cases.forEach(({ schema, value }, index) =>
      expect(String(write(schema, value))).toBe(kafka[index][column]),
    );
  });

  it('reads what Kafka writes', () => {
    cases.forEach((typed, index) => {
      for (const column of [0, 1]) expect(withSchema.read(kafka[index][column])).toEqual(typed);
    });
  });

  it('writes numeric decimals that Kafka reads as the same', () => {
    expect(throughKafka(numeric).map(([bytes]) => bytes)).toEqual(kafka.map(([bytes]) => bytes));
  });

  it('prints the same headers, apart from dates, times and defaults for nulls', () => {
    const { write } = converter('SimpleHeaderConverter', {}, 'header');
    cases.forEach(({ schema, value }, index) => {
      const text = JSON.stringify(schema, (key, part) => (key === 'defaultValue' ? 'default' : part));
      if (/data\.(Date|Time)|"defaultValue"/.test(text)) return;
      expect(write(schema, value)?.toString() ?? null).toBe(kafka[index][6]);
    });
  });

  it('prints the same strings, apart from bytes, dates and times', () => {
    const departs = /"type":"bytes"(?!,"name")|data\.(Date|Time)/;
    cases.forEach(({ schema, value }, index) => {
      if (departs.test(JSON.stringify(schema, (key, part) => (key === 'defaultValue' ? null : part)))) return;
      expect(string.write(schema, value)?.toString() ?? null).toBe(kafka[index][3]);
    });
  });
});
