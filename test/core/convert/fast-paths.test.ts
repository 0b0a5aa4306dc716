import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decimalFromBase64, decimalToBase64, fromBase64 } from '../../../core/convert/json/base64.ts';
import { charset } from '../../../core/convert/charset.ts';
import { Place } from '../../../core/convert/place.ts';
import { JsonReader } from '../../../core/convert/json/reader.ts';
import { buildScanner } from '../../../core/convert/json/scanner.ts';
import { JsonWriter } from '../../../core/convert/json/writer.ts';
import { Slab } from '../../../core/convert/slab.ts';
import { BadRecordError, Decimal } from '../../../core/sdk/index.ts';
import { anyUnscaled, typedValues } from './arbitraries.ts';

const rules = { role: 'value', numericDecimals: false, replaceNull: false };
const runs = (numRuns) => ({ seed: 1, numRuns });

it('spells a small decimal as the general way does', () => {
  const edges = [7n, 15n, 23n, 31n, 39n, 47n].flatMap((bit) =>
    [-1n, 0n, 1n].flatMap((step) => [2n ** bit + step, step - 2n ** bit]),
  );
  for (const unscaled of [...edges, ...fc.sample(anyUnscaled, runs(3000))]) {
    const decimal = new Decimal(unscaled, 2);
    const text = decimal.toBytes().toString('base64');
    expect([decimalToBase64(decimal), decimalFromBase64(text, 2)]).toEqual([text, decimal]);
  }
});

it('takes for a small decimal only what the general way takes', () => {
  for (const text of fc.sample(
    fc.string({ unit: fc.constantFrom(...'AAQg/+==-é'), maxLength: 8 }),
    runs(5000),
  )) {
    const bytes = fromBase64(text);
    expect(decimalFromBase64(text, 0)).toEqual(bytes?.length ? Decimal.fromBytes(bytes, 0) : undefined);
  }
});

it('scans what the writer writes, without help from the decoder', () => {
  const writer = new JsonWriter(rules, false);
  fc.assert(
    fc.property(typedValues({ float64: fc.double({ min: 1e-90, max: 1e90 }) }), ({ schema, value }) => {
      fc.pre(!/"type":"map"|"fields":\[\]/.test(JSON.stringify(schema)));
      expect(buildScanner(schema, new Place(rules))(String(writer.write(schema, value)))).toEqual(value);
    }),
    runs(300),
  );
});

it('writes a struct that repeats parts of the last as a fresh writer would, across errors, new buffers and rewinds', () => {
  const field = (name, schema) => ({ name, schema: { optional: true, ...schema } });
  const inner = {
    type: 'struct',
    fields: [
      field('a', { type: 'string' }),
      field('b', { type: 'float64' }),
      field('c', { type: 'string' }),
      field('d', { type: 'bytes' }),
    ],
  };
  const schema = {
    type: 'struct',
    fields: [
      field('n', { type: 'int32' }),
      field('list', { type: 'array', items: inner }),
      field('s', { type: 'string' }),
    ],
  };
  const text = fc.constantFrom(null, 'x', 'x', 'é"', 'y'.repeat(30_000));
  const shared = Buffer.alloc(1);
  const item = fc.record({
    a: text,
    b: fc.constantFrom(0, -0, 1.5, NaN, 1.5, 1.5, 1.5, 1.5, 1.5, 'bad'),
    c: text,
    d: fc.constantFrom(null, shared),
  });
  const steps = fc.sample(
    fc.noBias(fc.record({ n: fc.constantFrom(1, 1, 2), list: fc.array(item, { maxLength: 3 }), s: text })),
    runs(1500),
  );
  const outcome = (writer, value) => {
    try {
      return String(writer.write(schema, value));
    } catch (error) {
      return error.message;
    }
  };
  const writer = new JsonWriter(rules, false);
  const differing = steps.filter((value, at) => {
    shared[0] = at;
    if (at % 200 === 199) writer.reuseMemory();
    const written = outcome(writer, value);
    // One item at a time, so that the other writer has nothing to copy.
    const items = value.list.map((each) =>
      outcome(new JsonWriter(rules, false), { n: null, list: [each], s: null }),
    );
    const failure = items.find((each) => !each.startsWith('{'));
    return (
      written !==
      (failure ??
        `{"n":${value.n},"list":[${items.map((each) => each.slice(18, -11))}],"s":${JSON.stringify(value.s)}}`)
    );
  });
  expect(differing.length).toBe(0);
});

it('encodes UTF-8 into reused memory as Buffer does, and refuses half a character', () => {
  const piece = fc.constantFrom('a', 'é', '€', '😀', '\ud83d', '\ude00', 'x'.repeat(70), 'y'.repeat(11_000));
  const text = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(''));
  const utf8 = charset('UTF-8');
  const batchAgrees = (texts) => {
    utf8.reuseMemory();
    const encoded = texts.map((each) => utf8.encode(each));
    expect(encoded.map((bytes) => bytes?.toString('hex'))).toEqual(
      texts.map((each) => (each.isWellFormed() ? Buffer.from(each).toString('hex') : undefined)),
    );
  };
  fc.assert(fc.property(fc.array(text, { maxLength: 20 }), batchAgrees), runs(200));
});

it('reads a payload alone as it reads the whole record, damaged or not', () => {
  const outcome = (read) => {
    try {
      return read();
    } catch (error) {
      expect(error).toBeInstanceOf(BadRecordError);
      return error.message;
    }
  };
  const junk = fc.constantFrom(
    '',
    ...' 01-.e,"\\}]n\x01\xff',
    'e400',
    '00000000000000001',
    '\\ud800',
    'null',
  );
  const damage = fc.array(fc.tuple(fc.nat(60), fc.nat(2), junk), { minLength: 12, maxLength: 12 });
  const reader = new JsonReader(rules, 'either');
  fc.assert(
    fc.property(typedValues(), fc.boolean(), damage, ({ schema, value }, numericDecimals, edits) => {
      const sound = new JsonWriter({ ...rules, numericDecimals }, true).write(schema, value);
      for (const [fromEnd, cut, put] of [[0, 0, ''], ...edits]) {
        const at = Math.max(0, sound.length - fromEnd);
        const bytes = Buffer.concat([
          sound.subarray(0, at),
          Buffer.from(put, 'latin1'),
          sound.subarray(at + cut),
        ]);
        expect(outcome(() => reader.read(bytes))).toEqual(outcome(() => reader.readWhole(bytes)));
      }
    }),
    runs(250),
  );
});

it('builds in a slab what joined strings give, and never writes over a finished record', () => {
  const slab = new Slab();
  const text = fc.oneof(
    fc.string({ maxLength: 70, size: 'max' }),
    fc
      .tuple(fc.string({ unit: 'binary', maxLength: 4 }), fc.nat(30_000))
      .map(([part, times]) => part.repeat(times)),
    fc.string({ unit: 'binary' }),
  );
  const nearRound = fc.tuple(fc.nat(9), fc.nat(15), fc.integer({ min: -1, max: 1 }));
  const integer = fc.oneof(
    fc.maxSafeInteger(),
    nearRound.map(([digit, power, step]) => digit * 10 ** power + step),
  );
  const samples = fc.sample(fc.tuple(text, integer), runs(600));
  const records = samples.map(([part, number]) => {
    slab.text('abandoned');
    slab.begin();
    slab.integer(number);
    slab.text(part);
    if (!slab.tryQuoted(part)) slab.bytes(Buffer.from(JSON.stringify(part)));
    return slab.finish();
  });
  const wrong = samples.filter(
    ([part, number], index) => String(records[index]) !== number + part + JSON.stringify(part),
  );
  expect(wrong).toEqual([]);
});
