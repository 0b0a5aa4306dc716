import fc from 'fast-check';
import protobuf from 'protobufjs';
import { describe, expect, it } from 'vitest';
import {
  DATE_SCHEMA,
  Decimal,
  decimalSchema,
  logicalType,
  TIME_SCHEMA,
  TIMESTAMP_SCHEMA,
} from '../../../core/data/index.ts';
import { identifiers, typedValues } from './arbitraries.ts';
import { struct } from './converters.ts';
import { framed, withRegistry } from './with-registry.ts';

const STRING = { type: 'string' };
const OPTIONAL_INT = { type: 'int32', optional: true };
const KNOWN = [
  'package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }',
  'package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }',
  'package google.type; message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }',
];

function typeIn(text, name) {
  const root = new protobuf.Root();
  for (const file of ['timestamp', 'wrappers'])
    root.addJSON(protobuf.common.get(`google/protobuf/${file}.proto`).nested);
  for (const source of [...KNOWN.map((known) => `syntax = "proto3"; ${known}`), text])
    protobuf.parse(source, root, { keepCase: true });
  return root.lookupType(name);
}

async function setUp(config = {}) {
  const registry = await withRegistry();
  const made = await registry.converter('ProtobufConverter', config);
  const registerProto = (subject, text, more = {}) =>
    registry.register(subject, text, { schemaType: 'PROTOBUF', ...more });
  const readAs = async (text, ...parts) => made.read(framed(await registerProto('t-value', text), ...parts));
  return {
    ...registry,
    ...made,
    registerProto,
    readAs,
    /** Reads what protobufjs writes for the message M. */
    readObject(text, object) {
      const type = typeIn(text, 'M');
      return readAs(text, [0], type.encode(type.fromObject(object)).finish());
    },
    async decodeTheirWay(bytes, name) {
      const type = typeIn(await registry.schemaText(bytes), name);
      return type.toObject(type.decode(bytes.subarray(6)), { longs: String });
    },
  };
}

/** Protobuf has no list of lists, no null in or for a list, and dates only from the year 1 to 9999. */
function isExpressible(schema, value) {
  if (schema.type === 'struct')
    return schema.fields.every((field) => isExpressible(field.schema, value?.[field.name]));
  if (schema.type === 'array')
    return (
      value !== null &&
      !/array|map/.test(schema.items.type) &&
      [undefined, ...(value ?? [])].every((item) => item !== null && isExpressible(schema.items, item))
    );
  if (schema.type === 'map')
    return (
      value !== null &&
      [undefined, ...(value?.values() ?? [])].every((item) => isExpressible(schema.values, item))
    );
  return logicalType(schema)?.kind !== 'date' || Math.abs(value ?? 0) < 700_000;
}

const proto3 = (body) => `syntax = "proto3"; ${body}`;

describe('ProtobufConverter', () => {
  it('refuses a list of entries that has a key twice, though in a map the last one counts', async () => {
    const { readAs } = await setUp();
    const twice = [0, 10, 4, 8, 1, 16, 2, 10, 4, 8, 1, 16, 3];
    const list =
      'message M { repeated LogEntry log = 1; } message LogEntry { int32 key = 1; int32 value = 2; }';
    await expect(readAs(`syntax = "proto3"; ${list}`, twice)).rejects.toThrow(/"log".*key twice/);
    const { value } = await readAs('syntax = "proto3"; message M { map<int32, int32> log = 1; }', twice);
    expect(value).toEqual({ log: new Map([[1, 3]]) });
  });

  it.each([{}, { 'wrapper.for.nullables': 'true' }])(
    'reads back any value that Protobuf can hold, with %j',
    async (config) => {
      const { write, read, warnings } = await setUp(config);
      const cases = typedValues({ names: identifiers }).filter(({ schema, value }) =>
        isExpressible(schema, value),
      );
      for (const { schema, value } of fc.sample(cases, { seed: 6, numRuns: 150 }))
        expect((await read(await write(struct(['it', schema]), { it: value }))).value).toEqual({ it: value });
      expect(warnings()).toEqual([]);
    },
  );

  it('writes what protobufjs reads as the same', async () => {
    const { write, decodeTheirWay, read } = await setUp();
    const line = { ...struct(['sku', STRING]), name: 'shop.Line' };
    const fields = {
      id: [{ type: 'int64' }, -(2n ** 63n), '-9223372036854775808'],
      small: [{ type: 'int8' }, -3, -3],
      zero: [OPTIONAL_INT, 0, 0],
      none: [OPTIONAL_INT, null, undefined],
      minus: [{ type: 'float64' }, -0, -0],
      price: [
        decimalSchema(2, 9),
        new Decimal(-150n, 2),
        { value: Buffer.of(0xff, 0x6a), precision: 3, scale: 2 },
      ],
      day: [DATE_SCHEMA, -1, { year: 1969, month: 12, day: 31 }],
      time: [TIME_SCHEMA, 3_723_004, { hours: 1, minutes: 2, seconds: 3, nanos: 4e6 }],
      at: [TIMESTAMP_SCHEMA, -1, { seconds: '-1', nanos: 999e6 }],
      counts: [{ type: 'array', items: { type: 'int32' } }, [1, 0, 300], [1, 0, 300]],
      lines: [{ type: 'array', items: line }, [{ sku: 'é'.repeat(9000) }], [{ sku: 'é'.repeat(9000) }]],
      tags: [
        { type: 'map', keys: STRING, values: STRING },
        new Map([['k', 'v']]),
        [{ key: 'k', value: 'v' }],
      ],
    };
    const column = (at) => Object.entries(fields).map(([name, row]) => [name, row[at]]);
    const bytes = await write({ ...struct(...column(0)), name: 'shop.Order' }, Object.fromEntries(column(1)));
    expect(bytes[5]).toBe(0);
    expect(await decodeTheirWay(bytes, 'shop.Order')).toEqual(Object.fromEntries(column(2)));
    const { schema } = await read(bytes);
    expect(schema.name).toBe('Order');
    expect(schema.fields[1].schema).toEqual({
      type: 'int8',
      optional: true,
      parameters: { 'io.confluent.connect.protobuf.Tag': '2' },
    });
    expect(schema.fields[5].schema).toMatchObject(decimalSchema(2, 9));
  });

  it('reads every scalar, enums, maps and oneofs, and writes them again as they were', async () => {
    const { readObject, write, decodeTheirWay } = await setUp();
    const scalars = {
      sint32: -5,
      sfixed32: -6,
      uint32: 2 ** 32 - 1,
      fixed32: 2 ** 32 - 2,
      sint64: -7,
      sfixed64: -8,
      uint64: 9,
      fixed64: 10,
      float: 1.5,
      bool: true,
    };
    const declared = Object.keys(scalars).map((type, at) => `${type} a_${type} = ${at + 11};`);
    const text = proto3(
      `message M { enum E { A = 0; B = 1; } E e = 1; map<string, int32> my_map = 2; oneof pick { string s = 3; int32 n = 4; } string unset = 5; ${declared.join(' ')} }`,
    );
    const numbers = Object.fromEntries(Object.entries(scalars).map(([type, value]) => [`a_${type}`, value]));
    const { schema, value } = await readObject(text, { e: 'B', my_map: { k: 1 }, n: 0, ...numbers });
    expect(value).toEqual({
      pick_0: { s: null, n: 0 },
      e: 'B',
      my_map: new Map([['k', 1]]),
      unset: '',
      ...numbers,
    });
    const bytes = await write(schema, value, 'u');
    const original = typeIn(text, 'M');
    expect(original.toObject(original.decode(bytes.subarray(6)), { longs: Number })).toMatchObject({
      e: 1,
      my_map: { k: 1 },
      n: 0,
      ...numbers,
    });
    expect(await decodeTheirWay(bytes, 'M')).toMatchObject({ e: 1, n: 0, a_sint32: -5 });
  });

  it('warns once, naming the setting, when a null would be read as zero', async () => {
    const { write, read, warnings, schemaText } = await setUp({ 'optional.for.nullables': 'false' });
    const schema = struct(['n', OPTIONAL_INT]);
    expect(await schemaText(await write(schema, { n: 1 }))).not.toMatch(/optional/);
    expect(warnings()).toEqual([]);
    expect((await read(await write(schema, { n: null }))).value).toEqual({ n: 0 });
    expect(warnings()).toEqual([
      expect.stringMatching(/"n" of the value is null.*value.converter.optional.for.nullables=true/),
    ]);
  });

  it('keeps a null struct in a map, though a map<> has none', async () => {
    const { write, read, readAs } = await setUp({ 'optional.for.nullables': 'false' });
    const schema = struct(['m', { type: 'map', keys: STRING, values: { ...struct(), optional: true } }]);
    const m = new Map([['k', null]]);
    expect((await read(await write(schema, { m }))).value).toEqual({ m });
    const text = proto3('message M { message V {} map<string, V> m = 1; }');
    expect((await readAs(text, [0], [10, 3, 10, 1, 107])).value).toEqual({ m: new Map([['k', {}]]) });
  });

  it('warns of a null list, and refuses a null in a list', async () => {
    const { write, warnings } = await setUp();
    const schema = struct(['list', { type: 'array', items: OPTIONAL_INT, optional: true }]);
    await write(schema, { list: null });
    expect(warnings()).toEqual([expect.stringMatching(/read as empty/)]);
    await expect(write(schema, { list: [null] })).rejects.toThrow(/"list\[\]" of the value is null/);
  });

  it('reads absent proto2 fields as null, or as their defaults if asked', async () => {
    const text =
      'syntax = "proto2"; message M { optional int32 n = 1 [default = 4]; required string s = 2; }';
    expect((await (await setUp()).readObject(text, { s: '' })).value).toEqual({ n: null, s: '' });
    const { readObject, readAs } = await setUp({ 'optional.for.proto2': 'false' });
    expect((await readObject(text, { s: '' })).value).toEqual({ n: 4, s: '' });
    await expect(readAs(text, [0])).rejects.toThrow(/lacks the required field "s"/);
  });

  it('writes a bare string as a wrapper, with its index', async () => {
    const { write, read } = await setUp();
    const bytes = await write(STRING, 'k');
    expect([...bytes.subarray(5)]).toEqual([2, 14, 10, 1, 107]);
    expect(await read(bytes)).toMatchObject({ schema: STRING, value: 'k' });
  });

  it('follows message indexes and references, and does without indexes', async () => {
    const { registerProto, read } = await setUp({ 'enhanced.protobuf.schema.support': 'true' });
    await registerProto('other', proto3('package p; message Other { int32 n = 1; }'));
    const text = proto3(
      'package p; import "other.proto"; message A { string s = 1; } message B { enum E { X = 0; } message C { Other o = 1; } }',
    );
    const id = await registerProto('t-value', text, {
      references: [{ name: 'other.proto', subject: 'other', version: 1 }],
    });
    expect(await read(framed(id, [4, 2, 0], [10, 2, 8, 5]))).toMatchObject({
      schema: { name: 'p.B.C', version: 1 },
      value: { o: { n: 5 } },
    });
    expect((await read(framed(id, [10, 1, 97]))).value).toEqual({ s: 'a' });
    await expect(read(framed(id, [2, 8]))).rejects.toThrow(/names the message at \[4\]/);
  });

  it('merges a message that comes in parts, and takes the last member of a oneof', async () => {
    const { readAs } = await setUp();
    const text = proto3(
      'message M { message P { int32 a = 1; repeated int32 b = 2; } P p = 1; oneof o { int32 x = 2; int32 y = 3; } }',
    );
    const { value } = await readAs(text, [0], [10, 4, 8, 1, 16, 2], [16, 1, 24, 2], [10, 3, 18, 1, 3]);
    expect(value).toEqual({ o_0: { x: null, y: 2 }, p: { a: 1, b: [2, 3] } });
  });

  it('warns when a timestamp loses digits', async () => {
    const { readObject, warnings } = await setUp();
    const text = proto3(
      'import "google/protobuf/timestamp.proto"; message M { google.protobuf.Timestamp at = 1; }',
    );
    expect((await readObject(text, { at: { seconds: 1, nanos: 2_000_500 } })).value).toEqual({ at: 1002 });
    expect(warnings()).toEqual([expect.stringMatching(/"at" of the value has digits below a millisecond/)]);
  });

  it('writes with the latest schema, by field name', async () => {
    const { registerProto, write, decodeTheirWay } = await setUp({
      'auto.register.schemas': 'false',
      'use.latest.version': 'true',
    });
    await registerProto('t-value', proto3('message M { sint64 n = 9; string s = 4; }'));
    expect(
      await decodeTheirWay(await write(struct(['n', OPTIONAL_INT], ['s', STRING]), { n: -2, s: 'a' }), 'M'),
    ).toEqual({ n: '-2', s: 'a' });
    await expect(write(struct(['s', OPTIONAL_INT]), { s: 1 })).rejects.toThrow(
      /is int32, but the registered schema has string/,
    );
  });

  it.each([
    [null, { a: 1 }, /has no schema/],
    [struct(['d', DATE_SCHEMA]), { d: 2 ** 31 - 1 }, /years 1 to 9999/],
    [struct(['s', STRING]), { s: '\udc00' }, /half of a UTF-16/],
    [struct(['__proto__', STRING]), {}, /scrub.invalid.names/],
    [struct(['a', { type: 'array', items: { type: 'array', items: STRING } }]), {}, /array of arrays/],
  ])('refuses what it cannot write (%#)', async (schema, value, message) => {
    await expect((await setUp()).write(schema, value)).rejects.toMatchObject({
      name: 'BadRecordError',
      message: expect.stringMatching(message),
    });
  });

  const nested = (depth) =>
    depth === 0
      ? Buffer.alloc(0)
      : protobuf.Writer.create()
          .uint32(10)
          .bytes(nested(depth - 1))
          .finish();

  it.each([
    ['string s = 1;', [10, 0xff, 0xff, 0xff, 0xff, 0x0f], /ends too early/],
    ['string s = 1;', [10, 1, 0xff], /not UTF-8/],
    ['string s = 1;', [8, 1], /another type in field 1/],
    ['string s = 1;', [16, 1], /field 2 that the schema lacks/],
    ['uint64 n = 1;', [8, ...Array(9).fill(0xff), 1], /too large for an int64/],
    ['M next = 1;', nested(1000), /nested more than 512/],
  ])('refuses hostile bytes (%#)', async (fields, body, message) => {
    await expect((await setUp()).readAs(proto3(`message M { ${fields} }`), [0], body)).rejects.toMatchObject({
      name: 'BadRecordError',
      message: expect.stringMatching(message),
    });
  });
});
