import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { BadRecordError, Decimal, decimalSchema, TIMESTAMP_SCHEMA } from '../../../core/sdk/index.ts';
import { problemsOf, step, struct } from './steps.ts';

const V2 = { 'field.syntax.version': 'V2' };
const valueAfter = (name, config, value, valueSchema = null) =>
  step(`${name}$Value`, config)({ value, valueSchema }).value;
const fieldNames = (schema) =>
  schema.fields.flatMap(({ name, schema }) =>
    schema.fields ? fieldNames(schema).map((inner) => `${name}/${inner}`) : name,
  );

describe('HoistField', () => {
  it('wraps under any name just as a computed key does', () => {
    const piece = fc.constantFrom(
      '__proto__',
      '"',
      "'",
      '\\',
      '${',
      '}',
      '\n',
      '\u2028',
      '*/',
      '.',
      '0',
      'é',
    );
    const name = fc.oneof(
      fc.constant('__proto__'),
      fc.string({ unit: piece }).map((text) => `a${text}z`),
    );
    const property = fc.property(name, fc.constantFrom(null, struct({ id: 'int32' })), (field, schema) => {
      const wrapped = valueAfter('HoistField', { field }, { id: 1 }, schema);
      expect(Object.entries(wrapped)).toEqual(Object.entries({ [field]: { id: 1 } }));
      expect(Object.getPrototypeOf(wrapped)).toBe(Object.prototype);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

describe('Cast', () => {
  it.each([
    ['int8', -127.9, -127],
    ['int32', new Decimal(-1299n, 2), -12],
    ['int64', '9007199254740993', 9007199254740993n],
    ['float32', '1.1', 1.1],
    ['boolean', 'TRUE', true],
    ['string', Buffer.from('ab'), 'YWI='],
  ])('makes %s of %s', (spec, value, result) => {
    expect(valueAfter('Cast', { spec }, value)).toBe(result);
  });

  it.each([
    ['int8', 128],
    ['int32', 2 ** 31],
    ['int64', 2n ** 63n],
    ['int64', NaN],
    ['float32', 1e39],
    ['boolean', 'yes'],
    ['int32', '1.5'],
  ])('does not alter to fit %s: %s', (type, a) => {
    expect(() => valueAfter('Cast', { spec: `a:${type}` }, { a })).toThrow(BadRecordError);
  });

  it('names the field and not its content', () => {
    expect(() => valueAfter('Cast', { spec: 'card:int32' }, { card: 'hunter2' })).toThrow(
      /^field "card": this text cannot be cast to int32.$/,
    );
  });

  it('keeps the date of a timestamp before 1970', () => {
    expect(valueAfter('Cast', { spec: 'string' }, -5, TIMESTAMP_SCHEMA)).toBe('1969-12-31T23:59:59.995Z');
  });
});

const EDITS = [
  ['Cast', { spec: 'a:string' }],
  ['Flatten', {}],
  ['HeaderFrom', { fields: 'a', headers: 'h', operation: 'move' }],
  ['InsertField', { 'topic.field': 't' }],
  ['MaskField', { fields: 'a' }],
  ['ReplaceField', { renames: 'a:c' }],
  ['SetSchemaMetadata', { 'schema.name': 'n' }],
  ['TimestampConverter', { field: 'a', 'target.type': 'Date' }],
];

describe.each(EDITS)('%s', (name, config) => {
  const valueSchema = struct({
    a: 'int64',
    b: { type: 'string', optional: true, defaultValue: 'd' },
    ['__proto__']: 'int8',
  });
  const value = { a: 1, b: null, ['__proto__']: 5 };

  it('replaces a null only when asked to', () => {
    expect(valueAfter(name, config, value, valueSchema).b).toBeNull();
    const asked = { ...config, 'replace.null.with.default': 'true' };
    expect(valueAfter(name, asked, value, valueSchema).b).toBe(name === 'Flatten' ? null : 'd');
  });

  it('keeps a field named __proto__', () => {
    for (const schema of name === 'SetSchemaMetadata' ? [valueSchema] : [valueSchema, null]) {
      expect(Object.entries(valueAfter(name, config, value, schema))).toContainEqual(['__proto__', 5]);
    }
  });

  it('gives records of one schema one schema, and leaves the other side alone', () => {
    const apply = step(`${name}$Key`, config);
    const [first, second] = [1, 2].map((a) =>
      apply({ key: { ...value, a }, keySchema: valueSchema, value: 'v' }),
    );
    expect(first.keySchema).toBe(second.keySchema);
    expect(first.value).toBe('v');
  });
});

describe('nested paths', () => {
  const schema = struct({ id: 'int32', 'u.v': struct({ pin: 'string', at: 'int64' }, { optional: true }) });
  const value = { id: 1, 'u.v': { pin: '12', at: 2000 } };

  it.each([
    ['Cast', { spec: '`u.v`.pin:int8,id:string' }, { id: '1', 'u.v': { pin: 12, at: 2000 } }],
    ['MaskField', { fields: '`u.v`.pin,`u.v`.at' }, { id: 1, 'u.v': { pin: '', at: 0 } }],
    [
      'TimestampConverter',
      { field: '`u.v`.at', 'target.type': 'string', format: 'ss' },
      { id: 1, 'u.v': { pin: '12', at: '02' } },
    ],
    ['ReplaceField', { exclude: '`u.v`.pin', renames: '`u.v`.at:when' }, { id: 1, 'u.v': { when: 2000 } }],
    ['ReplaceField', { include: '`u.v`.at' }, { 'u.v': { at: 2000 } }],
    [
      'InsertField',
      { 'topic.field': '`u.v`.t', 'static.field': 'm.s', 'static.value': 'x' },
      { id: 1, 'u.v': { ...value['u.v'], t: 't' }, m: { s: 'x' } },
    ],
    ['HeaderFrom', { fields: '`u.v`.pin', headers: 'h', operation: 'move' }, { id: 1, 'u.v': { at: 2000 } }],
    ['HoistField', { field: 'a.b' }, { a: { b: value } }],
  ])('%s follows %j', (name, config, expected) => {
    const apply = step(`${name}$Value`, { ...config, ...V2 });
    const typed = apply({ value, valueSchema: schema });
    const paths = (object) =>
      Object.entries(object).flatMap(([key, item]) =>
        typeof item === 'object' ? paths(item).map((inner) => `${key}/${inner}`) : key,
      );
    expect([typed.value, apply({ value }).value]).toEqual([expected, expected]);
    expect(fieldNames(typed.valueSchema)).toEqual(paths(expected));
    if (name === 'HoistField') return;
    for (const valueSchema of [schema, null]) {
      expect(apply({ value: { id: 1, 'u.v': null }, valueSchema }).value['u.v']).toBeNull();
    }
  });

  it('reads a key and a field from within, and null from within a null', () => {
    const toKey = step('ValueToKey', { fields: 'id,`u.v`.pin', ...V2 });
    expect(toKey({ value }).key).toEqual({ id: 1, pin: '12' });
    expect(toKey({ value: { id: 1, 'u.v': null }, valueSchema: schema })).toMatchObject({
      key: { id: 1, pin: null },
      keySchema: struct({ id: 'int32', pin: { type: 'string', optional: true } }),
    });
    expect(valueAfter('ExtractField', { field: '`u.v`.at', ...V2 }, value, schema)).toBe(2000);
  });

  it('takes a dot as part of the name without V2', () => {
    expect(valueAfter('ExtractField', { field: 'u.v' }, value)).toBe(value['u.v']);
  });
});

it('overwrites no field whose name clashes', () => {
  expect(() => valueAfter('Flatten', {}, { a: { b: 1 }, 'a.b': 2 })).toThrow(
    /two fields would be named "a.b"/,
  );
  expect(() => valueAfter('ReplaceField', { renames: 'a:b' }, { a: 1, b: 2 })).toThrow(/two fields/);
  expect(valueAfter('ReplaceField', { renames: 'a:b,b:a' }, { a: 1, b: 2 })).toEqual({ b: 1, a: 2 });
});

it("gives flattened fields their part of a parent's default", () => {
  const valueSchema = struct({ n: struct({ x: 'int32' }, { optional: true, defaultValue: { x: 9 } }) });
  expect(step('Flatten$Value')({ value: { n: null }, valueSchema })).toMatchObject({
    value: { 'n.x': null },
    valueSchema: struct({ 'n.x': { type: 'int32', optional: true, defaultValue: 9 } }),
  });
});

it("takes ReplaceField's older keys", () => {
  expect(valueAfter('ReplaceField', { whitelist: 'a,b', blacklist: 'b' }, { a: 1, b: 2, c: 3 })).toEqual({
    a: 1,
  });
});

it("masks a decimal at its schema's scale", () => {
  expect(
    valueAfter('MaskField', { fields: 'a' }, { a: new Decimal(5n, 2) }, struct({ a: decimalSchema(2) })),
  ).toEqual({ a: new Decimal(0n, 2) });
});

it('says how to let a tombstone by, and which field was meant', () => {
  expect(() => step('ValueToKey', { fields: 'id' })({})).toThrow(/RecordIsTombstone/);
  expect(() =>
    valueAfter('ExtractField', { field: 'naem' }, { name: '' }, struct({ name: 'string' })),
  ).toThrow(/Did you mean "name"/);
});

it('adds, finds and drops headers', () => {
  const { headers } = step('InsertHeader', { header: 'h', 'value.literal': '300' })({});
  expect(headers).toEqual([{ key: 'h', schema: { type: 'int16' }, value: 300 }]);
  expect([{ headers }, {}].map(step('HasHeaderKey', { name: 'h' }))).toEqual([true, false]);
  expect(step('DropHeaders', { headers: 'h' })({ headers }).headers).toEqual([]);
});

it.each([
  ['Cast$Value', { spec: 'a:int46' }, /^spec: .*Did you mean "int(16|64)"/],
  ['ExtractField$Key', { field: '`a', ...V2 }, /^field: .*never closed/],
  ['HeaderFrom$Key', { fields: 'a,b', headers: 'h', operation: 'copy' }, /^headers: needs 2/],
  ['InsertField$Key', { 'static.field': 's' }, /^static.value: is required/],
  ['ValueToKey', { fields: 'a.id,b.id', ...V2 }, /^fields: .*two fields of one name/],
  ['RegexRouter', { regex: '(.*)', replacement: '$2' }, /^replacement: .*no group 2/],
  ['TimestampRouter', { 'timestamp.format': 'yyyyTHH' }, /^timestamp.format: T in/],
  ['TimestampConverter$Key', { 'target.type': 'string' }, /^format: is required/],
])('finds fault with the config of %s', (name, config, message) => {
  expect(problemsOf(name, config)).toEqual([expect.stringMatching(message)]);
});
