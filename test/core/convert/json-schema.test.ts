import { Ajv } from 'ajv';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Decimal, decimalSchema } from '../../../core/data/index.ts';
import { typedValues } from './arbitraries.ts';
import { struct } from './converters.ts';
import { framed, withRegistry } from './with-registry.ts';

const ONE_OF = 'io.confluent.connect.json.OneOf';
const object = (properties, more = {}) => ({ type: 'object', properties, ...more });

async function setUp(config = {}) {
  const registry = await withRegistry();
  const made = await registry.converter('JsonSchemaConverter', config);
  const registerJson = (subject, schema, more = {}) =>
    registry.register(subject, schema, { schemaType: 'JSON', ...more });
  const readAs = async (schema, json, more?) =>
    made.read(framed(await registerJson('t-value', schema, more), json));
  return { ...registry, ...made, registerJson, readAs };
}

describe('JsonSchemaConverter', () => {
  it('gives a long integer to the choice that does not round it', async () => {
    const { readAs } = await setUp();
    const { value } = await readAs({ anyOf: [{ type: 'number' }, { type: 'integer' }] }, '9007199254740993');
    expect(Object.values(value)).toEqual([null, 9007199254740993n]);
  });

  it('reads back any value and schema, and ajv finds that the one fits the other', async () => {
    const { write, read, schemaText } = await setUp({
      'decimal.format': 'NUMERIC',
      'object.additional.properties': 'false',
    });
    const finite = { noNaN: true, noDefaultInfinity: true };
    const cases = typedValues({ float32: fc.float(finite), float64: fc.double(finite) });
    const ajv = new Ajv({ strict: false });
    for (const typed of fc.sample(cases, { seed: 7, numRuns: 150 })) {
      const schema = { ...struct(['it', typed.schema]), version: 3 };
      const bytes = await write(schema, { it: typed.value });
      expect(await read(bytes)).toEqual({ schema, value: { it: typed.value } });
      const text = await schemaText(bytes);
      if (!text.includes('__proto__'))
        expect(ajv.validate(JSON.parse(text), JSON.parse(bytes.subarray(5))), text).toBe(true);
    }
  });

  it('registers the schema that Confluent does', async () => {
    const { write, schemaText } = await setUp();
    const schema = struct(
      ['price', decimalSchema(2)],
      ['note', { type: 'string', optional: true, defaultValue: 'x' }],
      ['by', { type: 'map', keys: { type: 'int8' }, values: { type: 'boolean' } }],
    );
    const bytes = await write(
      { ...schema, name: 'Row' },
      { price: new Decimal(150n, 2), note: null, by: new Map([[1, true]]) },
    );
    expect(String(bytes.subarray(5))).toBe('{"price":"AJY=","note":null,"by":[{"key":1,"value":true}]}');
    const price = {
      type: 'number',
      title: 'org.apache.kafka.connect.data.Decimal',
      'connect.index': 0,
      'connect.type': 'bytes',
      'connect.version': 1,
      'connect.parameters': { scale: '2' },
    };
    const pair = object({
      key: { type: 'integer', 'connect.index': 0, 'connect.type': 'int8' },
      value: { type: 'boolean', 'connect.index': 1 },
    });
    const note = { 'connect.index': 1, oneOf: [{ type: 'null' }, { type: 'string', default: 'x' }] };
    const by = { type: 'array', 'connect.index': 2, 'connect.type': 'map', items: pair };
    expect(JSON.parse(await schemaText(bytes))).toEqual(object({ price, note, by }, { title: 'Row' }));
  });

  it('reads type lists, choices, enums, allOf and references, and writes them again', async () => {
    const { readAs, registerJson, write } = await setUp();
    await registerJson('place', {
      definitions: { city: { type: 'string' } },
      ...object({ city: { $ref: '#/definitions/city' } }),
    });
    const schema = object({
      id: { type: ['integer', 'null'] },
      either: { oneOf: [{ type: 'number' }, { type: 'string' }] },
      suit: { type: 'string', enum: ['H', 'S'] },
      home: { allOf: [{ $ref: 'place.json' }, object({ zip: { type: 'integer' } })] },
      counts: { type: 'object', additionalProperties: { type: 'integer' } },
    });
    const json =
      '{"id":9007199254740993,"either":"NaN","suit":"S","home":{"city":"Bonn","zip":1},"counts":{"a":1}}';
    const read = await readAs(schema, json, {
      references: [{ name: 'place.json', subject: 'place', version: 1 }],
    });
    expect(read.value).toEqual({
      id: 9007199254740993n,
      either: { [`${ONE_OF}.field.0`]: null, [`${ONE_OF}.field.1`]: 'NaN' },
      suit: 'S',
      home: { city: 'Bonn', zip: 1 },
      counts: new Map([['a', 1]]),
    });
    expect(read.schema.fields[0].schema).toEqual({ type: 'int64', optional: true });
    expect(String((await write(read.schema, read.value, 'u')).subarray(5))).toBe(json);
  });

  it('names the setting that lets a property be absent, and never drops one', async () => {
    const schema = object({ a: { type: 'string' } });
    await expect((await setUp()).readAs(schema, '{}')).rejects.toThrow(
      /value.converter.use.optional.for.nonrequired=true/,
    );
    const { readAs } = await setUp({ 'use.optional.for.nonrequired': 'true' });
    expect((await readAs(schema, '{}')).value).toEqual({ a: null });
    await expect(readAs(schema, '{"b":1}')).rejects.toThrow(/"b" of the value is not in the schema/);
  });

  it.each([
    [object({ next: { $ref: '#' } }), /contains itself/],
    [object({ next: { type: 'object' } }), /no properties/],
    [object({ next: {} }), /no type/],
  ])('passes on with no schema what Connect cannot describe (%#)', async (schema, message) => {
    const { readAs, warnings } = await setUp();
    expect(await readAs(schema, '{"next":{"x":1}}')).toEqual({ schema: null, value: { next: { x: 1 } } });
    expect(warnings()).toEqual([expect.stringMatching(message)]);
  });

  it('carries values that have no schema', async () => {
    const { write, read, warnings } = await setUp();
    expect(await read(await write(null, { a: [2n ** 70n] }))).toEqual({
      schema: null,
      value: { a: [2n ** 70n] },
    });
    expect(await write(null, null)).toBeNull();
    expect(warnings()).toEqual([]);
  });

  it('validates when asked, with patterns that cannot hang', async () => {
    const { readAs } = await setUp({ 'json.fail.invalid.schema': 'true' });
    const schema = object({ s: { type: 'string', pattern: '^(a+)+$' }, t: { type: 'string', pattern: 'b' } });
    expect((await readAs(schema, '{"s":"aa","t":"abc"}')).value).toEqual({ s: 'aa', t: 'abc' });
    await expect(readAs(schema, `{"s":"${'a'.repeat(100)}!"}`)).rejects.toThrow(
      /at #\/properties\/s\/pattern/,
    );
  });

  it('validates against the latest schema when it writes with that', async () => {
    const { registerJson, write } = await setUp({
      'auto.register.schemas': 'false',
      'use.latest.version': 'true',
    });
    const id = await registerJson('t-value', object({ n: { type: 'integer', minimum: 0 } }));
    expect(await write(null, { n: 1 })).toEqual(framed(id, '{"n":1}'));
    await expect(write(null, { n: -1 })).rejects.toThrow(/must be >= 0.*use.latest.version/);
  });
});
