import fc from 'fast-check';
import { expect, it } from 'vitest';
import { documentWriter } from '../../../connectors/elasticsearch-sink/document-writer.ts';
import { documentEncoder } from '../../../connectors/elasticsearch-sink/document.ts';
import { payloadOf, payloadText, upsertWriter } from '../../../connectors/elasticsearch-sink/operation.ts';
import { versioner, versionOf } from '../../../connectors/elasticsearch-sink/version.ts';
import {
  DATE_SCHEMA,
  Decimal,
  decimalSchema,
  MICRO_TIMESTAMP_SCHEMA,
  TIMESTAMP_SCHEMA,
} from '../../../core/sdk/index.ts';

const unit = fc.constantFrom('a', 'a', 'a', '"', '\\', '\n', '\x7f', 'é', '😀', '\ud800', '\u2028');
const text = fc.oneof(
  fc.string({ unit, maxLength: 80, size: 'max' }),
  fc.string({ maxLength: 80, size: 'max' }),
);
/** Numbers of every length, and those beside a round one. */
const whole = fc.oneof(
  fc.tuple(fc.maxSafeInteger(), fc.nat(15)).map(([number, cut]) => Math.trunc(number / 10 ** cut)),
  fc
    .tuple(fc.nat(50_000), fc.constantFrom(1e3, 1e10, 864e5, 864e8), fc.nat(1))
    .map(([n, step, less]) => n * step - less),
);
const long = fc.oneof(whole, whole, fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n));
const decimal = fc
  .tuple(long, fc.integer({ min: -2, max: 17 }))
  .map(([n, scale]) => new Decimal(BigInt(n), scale));

const LEAVES = [
  [{ type: 'string' }, text],
  [{ type: 'int64' }, fc.oneof(long, fc.constantFrom(-0, 1.5, NaN))],
  [{ type: 'boolean' }, fc.boolean()],
  [{ type: 'float64' }, fc.oneof(fc.double(), whole)],
  [{ type: 'bytes' }, fc.uint8Array()],
  [{ type: 'array', items: { type: 'float32' } }, fc.array(fc.integer())],
  [decimalSchema(2), decimal],
  [DATE_SCHEMA, fc.integer()],
  [TIMESTAMP_SCHEMA, long],
  [MICRO_TIMESTAMP_SCHEMA, long],
];
const name = fc.oneof(
  { weight: 20, arbitrary: text },
  fc.constantFrom('__proto__', 'valueOf', '`${x}`', '7'),
);
const mapping = fc.constantFrom(
  undefined,
  undefined,
  { type: 'long' },
  { type: 'date', format: 'epoch_millis' },
);

/** A schema, its mapping, and its values. */
function structOf(member) {
  const members = fc.uniqueArray(fc.tuple(name, member), { selector: ([name]) => name, maxLength: 5 });
  return members.map((all) => [
    { type: 'struct', fields: all.map(([name, [schema]]) => ({ name, schema })) },
    fc
      .tuple(
        ...all.map(([, [, values]]) =>
          fc.option(fc.option(values, { freq: 9 }), { nil: undefined, freq: 30 }),
        ),
      )
      .map((values) =>
        Object.fromEntries(
          all.map(([name], at) => [name, values[at]]).filter(([, value]) => value !== undefined),
        ),
      ),
    { properties: Object.fromEntries(all.map(([name, [, , mapped]]) => [name, mapped])) },
  ]);
}
const leaf = fc.tuple(fc.constantFrom(...LEAVES), mapping).map(([pair, mapped]) => [...pair, mapped]);

it('writes a document, and an upsert of it, as the plain encoder does', () => {
  const cases = structOf(fc.oneof(leaf, leaf, leaf, structOf(leaf))).chain(([schema, values, mapped]) =>
    fc.tuple(fc.constant(schema), fc.array(values, { minLength: 8 }), fc.constant(mapped)),
  );
  const property = fc.property(cases, fc.boolean(), ([schema, values, mapped], upserts) => {
    const style = { quoteLongDecimals: upserts };
    const [encode, plain] = [documentEncoder(schema, mapped, style), documentWriter(schema, mapped, style)];
    const write = upserts ? upsertWriter(plain) : plain;
    for (const value of values) {
      const expected = payloadOf(upserts ? 'update' : 'index', `${encode(value)}\n`);
      expect(payloadText({ payload: { value, write } })).toBe(expected);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it('makes the same version as a number as it does as a bigint', () => {
  const offset = fc.oneof(fc.integer(), fc.maxSafeNat(), fc.constantFrom(-1, 0, 2 ** 29 - 1, 2 ** 29));
  const property = fc.property(fc.bigInt(0n, 2n ** 24n - 1n), offset, (mark, at) => {
    expect(BigInt(versioner(mark)(at))).toBe(versionOf(mark, at));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
