import avsc from 'avsc';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  DATE_SCHEMA,
  Decimal,
  decimalSchema,
  MICRO_TIMESTAMP_SCHEMA,
  TIMESTAMP_SCHEMA,
} from '../../../core/data/index.ts';
import { record } from '../../support/registry.ts';
import { identifiers, typedValues } from './arbitraries.ts';
import { struct } from './converters.ts';
import { framed, withRegistry } from './with-registry.ts';

const STRING = { type: 'string' };
const INT = { type: 'int32' };
const named = (name, ...fields) => ({ ...struct(...fields), name });

async function setUp(config = {}) {
  const registry = await withRegistry();
  const avro = await registry.converter('AvroConverter', config);
  return {
    ...registry,
    ...avro,
    translate: async (schema, value) =>
      JSON.parse(await registry.schemaText(await avro.write(schema, value))),
    /** Reads a body that has this Avro schema. */
    readAs: async (schema, body) =>
      avro.read(framed(await registry.register('t-value', JSON.stringify(schema)), body)),
  };
}

const exactLong = avsc.types.LongType.__with({
  fromBuffer: (bytes) => bytes.readBigInt64LE(),
  toBuffer: (long) => Buffer.from(BigInt64Array.of(long).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (long) => typeof long === 'bigint',
  compare: (a, b) => Number(a - b),
});
const typeHook = (schema) => ((schema.type ?? schema) === 'long' ? exactLong : undefined);

/** What avsc should make of a value. */
function asAvsc(schema, value) {
  if (value === null) return null;
  if (value instanceof Decimal) return value.toBytes();
  if (schema.type === 'int64') return BigInt(value);
  if (schema.type === 'array') return value.map((item) => asAvsc(schema.items, item));
  if (schema.type === 'struct')
    return Object.fromEntries(
      schema.fields.map((field) => [field.name, asAvsc(field.schema, value[field.name])]),
    );
  if (schema.type !== 'map') return value;
  const pairs = [...value].map(([key, item]) => [key, asAvsc(schema.values, item)]);
  return schema.keys.type === 'string'
    ? Object.fromEntries(pairs)
    : pairs.map(([key, value]) => ({ key, value }));
}

describe('AvroConverter', () => {
  it('reads back any value and schema, and avsc reads the same from its bytes', async () => {
    const { write, read, schemaText } = await setUp();
    for (const typed of fc.sample(typedValues({ names: identifiers }), { seed: 5, numRuns: 250 })) {
      const schema = { ...named('Row', ['it', typed.schema]), version: 7 };
      const bytes = await write(schema, { it: typed.value });
      expect(await read(bytes)).toEqual({ schema, value: { it: typed.value } });
      const text = await schemaText(bytes);
      // avsc's generated code trips over these names.
      if (/constructor|toString/.test(text) || bytes.includes('__proto__')) continue;
      const theirs = avsc.Type.forSchema(JSON.parse(text), { typeHook }).fromBuffer(bytes.subarray(5));
      expect(theirs.it).toEqual(asAvsc(typed.schema, typed.value));
    }
  });

  it('keeps every edge of the numbers', async () => {
    const { write, read } = await setUp();
    const longs = [31, 32, 52, 53, 62].flatMap((bits) =>
      [-2n, -1n, 0n, 1n].map((by) => 2n ** BigInt(bits) + by),
    );
    const all = [...longs, ...longs.map((long) => -long), 2n ** 63n - 1n, -(2n ** 63n)];
    const value = all.map((long) => (Number.isSafeInteger(Number(long)) ? Number(long) : long));
    const bytes = await write({ type: 'array', items: { type: 'int64' } }, value);
    expect(
      avsc.Type.forSchema({ type: 'array', items: 'long' }, { typeHook }).fromBuffer(bytes.subarray(5)),
    ).toEqual(all);
    expect((await read(bytes)).value).toEqual(value);
    const floats = [-0, NaN, -Infinity, 5e-324];
    expect((await read(await write({ type: 'array', items: { type: 'float64' } }, floats))).value).toEqual(
      floats,
    );
  });

  it('gives a change event the schema that Confluent gives it', async () => {
    const { translate } = await setUp();
    const row = {
      ...named(
        'shop.orders.Value',
        ['id', { type: 'int16', defaultValue: 0 }],
        ['note', { type: 'string', optional: true, defaultValue: 'none' }],
        ['price', decimalSchema(2, 10, { optional: true })],
        ['day', DATE_SCHEMA],
      ),
      optional: true,
    };
    const envelope = { ...named('shop.orders.Envelope', ['before', row], ['after', row]), version: 2 };
    const decimal = {
      type: 'bytes',
      scale: 2,
      precision: 10,
      'connect.version': 1,
      'connect.parameters': { scale: '2', 'connect.decimal.precision': '10' },
      'connect.name': 'org.apache.kafka.connect.data.Decimal',
      logicalType: 'decimal',
    };
    const date = { type: 'int', 'connect.version': 1, 'connect.name': DATE_SCHEMA.name, logicalType: 'date' };
    const fields = [
      { name: 'id', type: { type: 'int', 'connect.default': 0, 'connect.type': 'int16' }, default: 0 },
      { name: 'note', type: [{ type: 'string', 'connect.default': 'none' }, 'null'], default: 'none' },
      { name: 'price', type: ['null', decimal], default: null },
      { name: 'day', type: date },
    ];
    expect(await translate(envelope, { before: null, after: null })).toEqual({
      type: 'record',
      name: 'Envelope',
      namespace: 'shop.orders',
      fields: [
        {
          name: 'before',
          type: ['null', { type: 'record', name: 'Value', fields, 'connect.name': row.name }],
          default: null,
        },
        { name: 'after', type: ['null', 'Value'], default: null },
      ],
      'connect.version': 2,
      'connect.name': envelope.name,
    });
  });

  it('leaves out what only Connect knows under connect.meta.data=false', async () => {
    const { translate } = await setUp({ 'connect.meta.data': 'false' });
    expect(
      await translate(named('R', ['n', { type: 'int8', doc: 'd' }], ['at', TIMESTAMP_SCHEMA]), {
        n: 1,
        at: 2,
      }),
    ).toEqual(
      record(
        { name: 'n', type: 'int' },
        { name: 'at', type: { type: 'long', logicalType: 'timestamp-millis' } },
      ),
    );
  });

  it('keeps a null that has a default, unless asked to replace it', async () => {
    const schema = struct(['a', { type: 'string', optional: true, defaultValue: 'x' }]);
    for (const [config, a] of [
      [{}, null],
      [{ 'ignore.default.for.nullables': 'false' }, 'x'],
    ]) {
      const { write, read } = await setUp(config);
      expect((await read(await write(schema, { a: null }))).value).toEqual({ a });
    }
  });

  it('reads back defaults of every kind', async () => {
    const { write, read } = await setUp();
    const defaults = [
      decimalSchema(1, 30, { defaultValue: new Decimal(-255n, 1) }),
      { type: 'int64', defaultValue: 2n ** 60n + 1n },
      { type: 'bytes', defaultValue: Buffer.of(0, 255) },
      { type: 'float64', defaultValue: NaN },
      { type: 'array', items: { ...INT, optional: true }, defaultValue: [1, null] },
      { type: 'map', keys: INT, values: STRING, defaultValue: new Map([[1, 'a']]) },
      { ...named('P', ['x', INT]), optional: true, defaultValue: { x: 1 } },
    ];
    const schema = { ...struct(...defaults.map((part, at) => [`f${at}`, part])), version: 1 };
    const value = Object.fromEntries(defaults.map((part, at) => [`f${at}`, part.defaultValue]));
    expect(await read(await write(schema, value))).toEqual({ schema, value });
  });

  it('reads unions, enums and fixed, and writes them again as they were', async () => {
    const { readAs, write, schemaText } = await setUp({ 'enhanced.avro.schema.support': 'true' });
    const choices = [
      'null',
      'string',
      { type: 'enum', name: 'a.Suit', symbols: ['H', 'S'] },
      { type: 'record', name: 'b.P', fields: [] },
    ];
    const schema = record(
      { name: 'either', type: choices },
      { name: 'hash', type: { type: 'fixed', name: 'Hash', size: 2 } },
      {
        name: 'sum',
        type: { type: 'fixed', name: 'Sum', size: 3, logicalType: 'decimal', precision: 5, scale: 1 },
      },
    );
    const theirs = { either: { 'a.Suit': 'S' }, hash: Buffer.of(1, 2), sum: Buffer.of(255, 255, 241) };
    const body = avsc.Type.forSchema(schema, { wrapUnions: true }).toBuffer(theirs);
    const read = await readAs(schema, body);
    expect(read.value).toEqual({
      either: { string: null, 'a.Suit': 'S', 'b.P': null },
      hash: theirs.hash,
      sum: new Decimal(-15n, 1),
    });
    expect(read.schema.fields[0].schema).toMatchObject({
      name: 'io.confluent.connect.avro.Union',
      optional: true,
    });
    const again = await write(read.schema, read.value, 'u');
    expect(again.subarray(5)).toEqual(body);
    expect(
      avsc.Type.forSchema(JSON.parse(await schemaText(again)), { wrapUnions: true }).fromBuffer(body),
    ).toEqual(theirs);
  });

  it('gives a schema its version in the subject, and the same object each time', async () => {
    const { readAs, register } = await setUp();
    await register('t-value', record());
    const schema = record({ name: 'n', type: 'int', default: 4 });
    const [first, second] = [await readAs(schema, [2]), await readAs(schema, [4])];
    expect(first.schema).toMatchObject({ name: 'R', version: 2, fields: [{ schema: { defaultValue: 4 } }] });
    expect(second.schema).toBe(first.schema);
  });

  it('follows references', async () => {
    const { register, read } = await setUp();
    await register('money', { type: 'record', name: 'x.Money', fields: [{ name: 'cents', type: 'long' }] });
    const references = [{ name: 'x.Money', subject: 'money', version: 1 }];
    const id = await register('t-value', record({ name: 'total', type: 'x.Money' }), { references });
    expect((await read(framed(id, [6]))).value).toEqual({ total: { cents: 3 } });
  });

  it('writes top-level bytes bare, and a null as a tombstone', async () => {
    const { write, read } = await setUp();
    const bytes = await write({ type: 'bytes' }, Buffer.from('abc'));
    expect(String(bytes.subarray(5))).toBe('abc');
    expect((await read(bytes)).value).toEqual(Buffer.from('abc'));
    expect(await write(null, null)).toBeNull();
    expect(await write({ ...STRING, optional: true }, null)).toBeNull();
    expect(await read(null)).toEqual({ schema: null, value: null });
    await expect(write({ type: 'bytes' }, null)).rejects.toThrow(/is null/);
    await expect(write(STRING, null)).rejects.toThrow(/requires it/);
  });

  it('carries values that have no schema', async () => {
    const { write, read, schemaText, warnings } = await setUp();
    const value = { ['__proto__']: [1, 2.5, -0, null, true, 'é', 2n ** 60n + 1n], m: new Map([[1, {}]]) };
    const bytes = await write(null, value);
    expect(await read(bytes)).toEqual({ schema: null, value });
    const type = avsc.Type.forSchema(JSON.parse(await schemaText(bytes)));
    expect(type.fromBuffer((await write(null, 'hi')).subarray(5))).toMatchObject({
      string: 'hi',
      long: null,
    });
    const deep = JSON.parse(`${'{"a":'.repeat(500)}1${'}'.repeat(500)}`);
    expect((await read(await write(null, deep))).value).toEqual(deep);
    await expect(write(null, Decimal.parse('0.12345678901234567890123'))).rejects.toThrow(
      /no long or double/,
    );
    expect(warnings()).toEqual([]);
  });

  it('treats __proto__ as any other field', async () => {
    const { write, read } = await setUp();
    const { value } = await read(await write(struct(['__proto__', INT]), { ['__proto__']: 5 }));
    expect(Object.entries(value)).toEqual([['__proto__', 5]]);
  });

  it('refuses a name that Avro does not allow, or scrubs it', async () => {
    const [schema, value] = [named('my-db.Row', ['1st größe', INT]), { '1st größe': 1 }];
    await expect((await setUp()).write(schema, value)).rejects.toThrow(
      /value.converter.scrub.invalid.names=true/,
    );
    const { translate, write } = await setUp({ 'scrub.invalid.names': 'true' });
    expect(await translate(schema, value)).toMatchObject({
      namespace: 'my_db',
      fields: [{ name: 'x1st_gr_C3_B6_C3_9Fe' }],
    });
    await expect(write(struct(['a b', INT], ['a-b', INT]), {})).rejects.toThrow(/both be named "a_b"/);
  });

  it.each([
    [struct(['s', STRING]), { s: 'a\ud800' }, /"s" of the value holds half/],
    [struct(['s', STRING]), { s: 'a', more: 1 }, /"more" of the value is not in the schema/],
    [struct(['s', STRING]), { other: 'a' }, /"s" of the value is null or missing/],
    [struct(['n', { type: 'int8' }]), { n: 128 }, /outside the range of int8/],
    [struct(['d', decimalSchema(1)]), { d: Decimal.parse('1.25') }, /more decimal places/],
    [struct(['a', named('P', ['x', INT])], ['b', named('P', ['y', INT])]), {}, /another part uses/],
  ])('refuses a value that does not fit (%#)', async (schema, value, message) => {
    const { write, read } = await setUp();
    await expect(write(schema, value)).rejects.toMatchObject({
      name: 'BadRecordError',
      message: expect.stringMatching(message),
    });
    expect((await read(await write(STRING, 'next'))).value).toBe('next');
  });

  const LIST = record({ name: 'next', type: ['null', 'R'] });
  const HUGE = [0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01];

  it('passes a recursive value on with no schema', async () => {
    const { readAs, warnings } = await setUp();
    expect(await readAs(LIST, [2, 0])).toEqual({ schema: null, value: { next: { next: null } } });
    expect(warnings()).toEqual([expect.stringMatching(/contains itself/)]);
  });

  it('reads blocks that give their size', async () => {
    const { readAs } = await setUp();
    expect((await readAs({ type: 'array', items: 'int' }, [3, 4, 2, 4, 2, 6, 0])).value).toEqual([1, 2, 3]);
  });

  it.each([
    ['string', HUGE, /ends too early/],
    ['string', [1], /negative length/],
    ['string', [2, 0xff], /not UTF-8/],
    ['int', [2, 0], /1 bytes after its end/],
    ['int', HUGE, /too large for an int32/],
    ['long', Array(11).fill(0xff), /more than 64 bits/],
    ['boolean', [2], /neither 0 nor 1/],
    [['null', 'int'], [4], /branch that its union lacks/],
    [{ type: 'array', items: 'null' }, HUGE, /more items than/],
    [{ type: 'map', values: 'int' }, [4, 0, 2, 0, 4, 0], /key twice/],
    [LIST, Array(100_000).fill(2), /nested more than 512/],
  ])('refuses hostile bytes (%#)', async (schema, body, message) => {
    await expect((await setUp()).readAs(schema, body)).rejects.toMatchObject({
      name: 'BadRecordError',
      message: expect.stringMatching(message),
    });
  });

  describe('with a schema that the config chooses', () => {
    const LATEST = { 'auto.register.schemas': 'false', 'use.latest.version': 'true' };
    const target = record(
      { name: 'added', type: 'string', default: 'x' },
      { name: 'name', type: ['null', 'string'], aliases: ['label'] },
      { name: 'id', type: 'long' },
      { name: 'at', type: { type: 'long', logicalType: 'timestamp-millis' }, default: 0 },
    );
    const own = struct(['id', INT], ['label', STRING], ['extra', { ...INT, optional: true }]);

    it.each([LATEST, { 'auto.register.schemas': 'false', 'use.schema.id': '1' }])(
      'matches fields by name',
      async (config) => {
        const { register, write } = await setUp(config);
        await register('t-value', target);
        const bytes = await write(own, { id: 7, label: 'a', extra: null });
        expect(avsc.Type.forSchema(target).fromBuffer(bytes.subarray(5))).toEqual({
          added: 'x',
          name: 'a',
          id: 7,
          at: 0,
        });
        await expect(write(own, { id: 7, label: 'a', extra: 1 })).rejects.toThrow(
          /"extra".*would be lost.*chosen by value.converter.use/,
        );
        const micros = struct(['id', INT], ['name', STRING], ['at', MICRO_TIMESTAMP_SCHEMA]);
        await expect(write(micros, {})).rejects.toThrow(
          /MicroTimestamp, but the registered schema has timestamp-millis/,
        );
      },
    );

    it('refuses only the values that do not fit, unless strict', async () => {
      const loose = struct(['id', { ...INT, optional: true }], ['name', STRING]);
      const { register, write, converter } = await setUp(LATEST);
      await register('t-value', target);
      await expect(write(loose, { id: 1, name: 'a' })).rejects.toThrow(/"id" of the value may be null/);
      const lenient = await converter('AvroConverter', { ...LATEST, 'latest.compatibility.strict': 'false' });
      expect((await lenient.read(await lenient.write(loose, { id: 1, name: 'a' }))).value.id).toBe(1);
      await expect(lenient.write(loose, { id: null, name: 'a' })).rejects.toThrow(/may be null/);
    });
  });
});

it('refuses a few bytes that stand for millions of fields', async () => {
  const registry = await withRegistry();
  const fields = Array.from({ length: 100 }, (_, at) => ({ name: `f${at}`, type: 'null' }));
  const id = await registry.register('t-value', {
    type: 'array',
    items: { type: 'record', name: 'R', fields },
  });
  const { read } = await registry.converter('AvroConverter');
  expect((await read(framed(id, [0xd0, 0x0f, 0]))).value).toHaveLength(1000);
  await expect(read(framed(id, [0xfe, 0xff, 0x07, 0])).then(() => 'read')).rejects.toThrow(
    /more fields than/,
  );
});
