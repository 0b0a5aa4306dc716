import { Ajv } from 'ajv';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { examine } from '../../../../worker/runtime/registry/formats/examine.ts';
import { record } from '../../../support/registry.ts';

const sourceOf = (type, schema, references = {}) => ({
  type,
  text: typeof schema === 'string' ? schema : JSON.stringify(schema),
  references: Object.entries(references).map(([name, each]) => ({ name, source: sourceOf(type, each) })),
});
const read = (type, schema, references?, normalize = false) =>
  examine({ source: sourceOf(type, schema, references), normalize });
const digest = async (type, schema, normalize = false) =>
  (await read(type, schema, {}, normalize)).digests.exact;

async function reasons(type, writer, reader, writerRefs?, readerRefs?) {
  const versions = [{ version: 1, source: sourceOf(type, writer, writerRefs) }];
  const source = sourceOf(type, reader, readerRefs);
  const outcome = await examine({ source, normalize: false, against: { level: 'BACKWARD', versions } });
  expect(outcome.invalid).toBeUndefined();
  return outcome.incompatibilities.map((each) => each.split(':')[0]).join('; ');
}

describe('Avro', () => {
  const field = (type, more = {}) => record({ name: 'f', type, ...more });

  it('is the same schema however it is spaced and spelt', async () => {
    const plain = '{"type":"record","name":"R","namespace":"n","fields":[{"name":"f","type":"int"}]}';
    const other =
      '{ "fields": [ {"type": {"type": "int"}, "name": "f"} ],\r\n "name": "n.R", "type": "record" }';
    expect((await read('AVRO', other)).text).toBe(plain);
  });

  it('differs by a default, a doc or a property, down to the last digit of a long', async () => {
    const long = (digits) => JSON.stringify(field('long', { default: 0 })).replace(':0', `:${digits}`);
    const schemas = [
      field('long'),
      field('long', { doc: 'a b' }),
      field('long', { doc: 'a  b' }),
      field({ type: 'long', 'connect.name': 'x' }),
      long('9007199254740992'),
      long('9007199254740993'),
    ];
    expect(new Set(await Promise.all(schemas.map((each) => digest('AVRO', each)))).size).toBe(schemas.length);
    expect((await read('AVRO', long('-9223372036854775807'), {}, true)).text).toBe(
      long('-9223372036854775807'),
    );
  });

  it('keeps a property or default of any name', async () => {
    const text = '{"type":"int","__proto__":{"constructor":9007199254740993}}';
    expect((await read('AVRO', text)).text).toBe(text);
  });

  it.each([
    [field('Nope'), 'field "f" of R has the type "Nope"'],
    [field(['int', 'int']), '"int" twice'],
    [field([['int']]), 'union within a union'],
    [field(record()), 'R is defined twice'],
    [record({ name: '1st', type: 'int' }), '"1st"'],
    [{ type: 'enum', name: 'E', symbols: ['A'], default: 'B' }, 'not one of its symbols'],
    [{ type: 'fixed', name: 'F' }, 'needs a size'],
    ['['.repeat(100_000), 'nested more than'],
  ])('refuses invalid schema %#', async (schema, message) => {
    expect((await read('AVRO', schema)).invalid).toContain(message);
  });

  const symbols = (list, fallback?) => field({ type: 'enum', name: 'E', symbols: list, default: fallback });
  it.each([
    [field('int'), field(['null', 'double']), ''],
    [field('int'), record({ name: 'g', type: 'int', aliases: ['f'] }), ''],
    [symbols(['A', 'B']), symbols(['A'], 'A'), ''],
    [field(['null', 'R']), field(['null', 'R', 'int']), ''],
    [symbols(['A', 'B']), symbols(['A']), 'MISSING_ENUM_SYMBOLS at R.f'],
    [field(['null', 'int']), field('int'), 'TYPE_MISMATCH at R.f'],
    [
      field({ type: 'array', items: 'long' }),
      field({ type: 'array', items: 'int' }),
      'TYPE_MISMATCH at R.f[]',
    ],
    [field('string'), field(['null', 'int']), 'MISSING_UNION_BRANCH at R.f'],
    [
      record({ name: 'f', type: 'int' }, { name: 'g', type: 'int' }),
      field('int', { aliases: ['g'] }),
      'AMBIGUOUS_FIELD_ALIAS at R.f',
    ],
    [record(), { ...record(), name: 'S' }, 'NAME_MISMATCH at S'],
  ])('judges change %#', async (writer, reader, expected) => {
    expect(await reasons('AVRO', writer, reader)).toBe(expected);
  });

  it('compares a type that is reached by 2^60 paths', async () => {
    const diamond = (leaf, depth = 60) =>
      depth === 0
        ? { ...field(leaf), name: 'T0' }
        : {
            ...record({ name: 'l', type: diamond(leaf, depth - 1) }, { name: 'r', type: `T${depth - 1}` }),
            name: `T${depth}`,
          };
    expect(await reasons('AVRO', diamond('int'), diamond('long'))).toBe('');
    expect(await reasons('AVRO', diamond('long'), diamond('int'))).toContain('TYPE_MISMATCH at T60.l.l');
  });
});

describe('Protobuf', () => {
  const proto = (body, before = '') => `syntax = "proto3"; ${before} message M { ${body} }`;
  const proto2 = (body) => `syntax = "proto2"; message M { ${body} }`;

  it('ignores spacing and comments, but not options, defaults or, unless normalized, order', async () => {
    const base = await digest('PROTOBUF', proto('int32 a = 1; string b = 2;'));
    expect(await digest('PROTOBUF', proto('// one\n int32  a=1;/* two */\r\nstring b=2;'))).toBe(base);
    const swapped = proto('string b = 2; int32 a = 1;');
    expect(await digest('PROTOBUF', swapped)).not.toBe(base);
    expect(await digest('PROTOBUF', swapped, true)).toBe(
      await digest('PROTOBUF', proto('int32 a = 1; string b = 2;'), true),
    );
    const schemas = [
      ...['9007199254740992', '9007199254740993'].map((n) =>
        proto2(`optional int64 a = 1 [default = ${n}];`),
      ),
      ...['a b', 'a  b', 'a//b', 'a//c'].map((doc) =>
        proto(`int32 a = 1 [(confluent.field_meta) = { doc: "${doc}" }];`),
      ),
      proto('message A {} message B {}'),
      proto('message B {} message A {}'),
    ];
    expect(new Set(await Promise.all(schemas.map((each) => digest('PROTOBUF', each, true)))).size).toBe(
      schemas.length,
    );
  });

  it('knows the built-in files, and opens no other', async () => {
    const files = ['timestamp', 'wrappers', 'descriptor', 'api', 'type', 'struct'].map(
      (each) => `google/protobuf/${each}`,
    );
    const imports = [...files, 'google/type/date', 'confluent/meta', 'confluent/type/decimal'].map(
      (each) => `import "${each}.proto";`,
    );
    const body =
      'google.protobuf.Timestamp a = 1; google.type.Date b = 2; confluent.type.Decimal c = 3; google.protobuf.Api d = 4;';
    const schema = proto(body, imports.join(' '));
    expect(await reasons('PROTOBUF', schema, schema)).toBe('');
    expect((await read('PROTOBUF', proto('', 'import "package.json";'))).invalid).toContain('no reference');
  });

  it.each([
    [proto('Nope a = 1;'), 'Nope'],
    [proto('int32 a = 1; int32 b = 1;'), 'duplicate id'],
    [proto('int32 a = 0;'), 'M.a'],
    [proto('\nint32 a;'), 'line 2'],
    ['CgdkZWZhdWx0IgMKAU0=', 'base64'],
    [proto('message N { '.repeat(5_000)), 'depth'],
  ])('refuses invalid schema %#', async (schema, message) => {
    expect((await read('PROTOBUF', schema)).invalid).toContain(message);
  });

  it.each([
    [proto('int32 a = 1; bool gone = 2;'), proto('uint64 renamed = 1; string c = 3;'), ''],
    [proto('int32 a = 1;'), proto('enum E { Z = 0; } E a = 1;'), ''],
    [proto('string a = 1;'), proto('repeated bytes a = 1;'), ''],
    [proto('int32 a = 1;'), proto('oneof o { int32 a = 1; int32 b = 2; }'), ''],
    [proto('optional int32 a = 1;'), proto('int32 a = 1;'), ''],
    [proto('int32 a = 1;'), proto('sint32 a = 1;'), 'FIELD_SCALAR_KIND_CHANGED at M.a'],
    [proto('map<int32, M> a = 1;'), proto('map<string, M> a = 1;'), 'FIELD_SCALAR_KIND_CHANGED at M.a'],
    [proto('repeated int32 a = 1;'), proto('int32 a = 1;'), 'FIELD_NUMERIC_LABEL_CHANGED at M.a'],
    [proto('bytes a = 1;'), proto('M a = 1;'), 'FIELD_KIND_CHANGED at M.a'],
    [proto('M a = 1;'), proto('message N {} N a = 1;'), 'FIELD_NAMED_TYPE_CHANGED at M.a'],
    [proto('message N {}'), proto(''), 'MESSAGE_REMOVED at M.N'],
    [proto('M a = 1;', 'package p;'), proto('M a = 1;', 'package q;'), 'PACKAGE_CHANGED at package'],
    [proto2(''), proto2('required int32 a = 1;'), 'REQUIRED_FIELD_ADDED at M.a'],
    [proto2('required int32 a = 1;'), proto2(''), 'REQUIRED_FIELD_REMOVED at M.a'],
    [
      proto('oneof o { bool a = 1; bool b = 2; }'),
      proto('oneof o { bool a = 1; }'),
      'ONEOF_FIELD_REMOVED at M.b',
    ],
    [
      proto('bool a = 1; bool b = 2;'),
      proto('oneof o { bool a = 1; bool b = 2; }'),
      'MULTIPLE_FIELDS_MOVED_TO_ONEOF at M.o',
    ],
    [
      proto('bool a = 1; oneof o { bool b = 2; }'),
      proto('oneof o { bool a = 1; bool b = 2; }'),
      'FIELD_MOVED_TO_EXISTING_ONEOF at M.o',
    ],
  ])('judges change %#', async (writer, reader, expected) => {
    expect(await reasons('PROTOBUF', writer, reader)).toBe(expected);
  });

  it('sees a change in an imported message', async () => {
    const schema = proto('N n = 1;', 'import "n.proto";');
    const imported = (type) => ({ 'n.proto': `syntax = "proto3"; message N { ${type} x = 1; }` });
    expect(await reasons('PROTOBUF', schema, schema, imported('int32'), imported('string'))).toBe(
      'FIELD_SCALAR_KIND_CHANGED at N.x',
    );
  });
});

describe('JSON Schema', () => {
  const [string, integer] = [{ type: 'string' }, { type: 'integer' }];
  const open = (properties, more = {}) => ({ type: 'object', properties, ...more });
  const closed = (properties, more = {}) => open(properties, { additionalProperties: false, ...more });

  it('drops spacing, and keeps digits and the order of properties', async () => {
    const text =
      '{"title":"a \\" b","properties":{"b":{"default":9007199254740993},"2020":{"minimum":1.50}}}';
    expect((await read('JSON', text.replaceAll(':', ' :\n '))).text).toBe(text);
    expect((await read('JSON', { type: 'null', title: 't' }, {}, true)).text).toBe(
      '{"title":"t","type":"null"}',
    );
  });

  it.each([
    [{ properties: { a: { type: 'text' } } }, '#/properties/a/type'],
    [{ $schema: 'https://json-schema.org/draft/2020-12/schema', items: [string] }, '#/items'],
    [{ $ref: 'https://schemas.invalid/a.json' }, 'fetches nothing'],
    [{ $ref: '#/definitions/constructor', definitions: {} }, 'leads to no schema'],
    [{ $ref: '#' }, 'back to itself'],
    ['[]', 'is an object'],
  ])('refuses invalid schema %#', async (schema, message) => {
    expect((await read('JSON', schema)).invalid).toContain(message);
  });

  const draft4 = (more) => ({
    $schema: 'http://json-schema.org/draft-04/schema#',
    type: 'number',
    maximum: 5,
    ...more,
  });
  const conditional = (then) => ({ type: 'string', if: { minLength: 2 }, then });
  const patterned = (pattern, properties = {}) =>
    closed(properties, { patternProperties: { [pattern]: string } });
  it.each([
    [closed({}), closed({ a: string }), ''],
    [open({ a: string }), open({}), ''],
    [closed({}), closed({ a: { ...string, default: '' } }, { required: ['a'] }), ''],
    [integer, { oneOf: [{ type: 'null' }, { type: 'number' }] }, ''],
    [{ ...string, enum: ['a'] }, { ...string, enum: ['a', 'b'] }, ''],
    [{ multipleOf: 0.3 }, { multipleOf: 0.1 }, ''],
    [open({ next: { $ref: '#' } }), open({ next: { $ref: '#' } }, { title: 'list' }), ''],
    [conditional({ maxLength: 3 }), conditional({ maxLength: 3 }), ''],
    [patterned('^(a+)+$'), patterned('^(a+)+$', { [`${'a'.repeat(60)}!`]: integer }), ''],
    [open({}), open({ a: string }), 'PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL at #/properties/a'],
    [closed({ a: string }), closed({}), 'PROPERTY_REMOVED_FROM_CLOSED_CONTENT_MODEL at #/properties/a'],
    [open({}), closed({}), 'ADDITIONAL_PROPERTIES_REMOVED at #/additionalProperties'],
    [
      open({ a: string }),
      open({ a: string }, { required: ['a'] }),
      'REQUIRED_ATTRIBUTE_ADDED at #/required/a',
    ],
    [{ type: 'number' }, integer, 'TYPE_NARROWED at #'],
    [{ type: ['null', 'string'] }, string, 'TYPE_CHANGED at #'],
    [{ ...string, enum: ['a', 'b'] }, { ...string, enum: ['a'] }, 'ENUM_ARRAY_NARROWED at #/enum'],
    ['{"maximum":9007199254740993}', '{"maximum":9007199254740992}', 'MAXIMUM_DECREASED at #/maximum'],
    [draft4({}), draft4({ exclusiveMaximum: true }), 'EXCLUSIVE_MAXIMUM_ADDED at #/exclusiveMaximum'],
    [closed({ a: integer }), patterned('^a', { a: integer }), 'CANNOT_BE_JUDGED at #/patternProperties/^a'],
    [string, { ...string, pattern: 'a' }, 'PATTERN_ADDED at #/pattern'],
    [conditional({ maxLength: 3 }), conditional({ maxLength: 2 }), 'CANNOT_BE_JUDGED at #'],
    [patterned('(?=a)'), patterned('(?=a)', { a: integer }), 'CANNOT_BE_JUDGED at #/properties/a'],
  ])('judges change %#', async (writer, reader, expected) => {
    expect(await reasons('JSON', writer, reader)).toBe(expected);
  });

  it('sees a change behind a reference', async () => {
    const schema = open({ a: { $ref: 'a.json#/definitions/x' } });
    const referenced = (x) => ({ 'a.json': { definitions: { x: { $ref: '#/definitions/y' }, y: x } } });
    expect(await reasons('JSON', schema, schema, referenced(string), referenced(integer))).toBe(
      'TYPE_CHANGED at #/properties/a',
    );
  });

  it('lets a schema follow itself, and passes no reader that ajv finds to refuse a value of the writer', async () => {
    const small = fc.nat(2);
    const some = (type, keywords) =>
      fc.record({ type: fc.constant(type), ...keywords }, { requiredKeys: ['type'] });
    const { schema } = fc.letrec((tie) => {
      const inner = tie('schema');
      const parts = fc.array(inner, { minLength: 1, maxLength: 2 });
      return {
        schema: fc.oneof(
          { maxDepth: 2 },
          fc.constantFrom(
            true,
            false,
            { type: 'null' },
            { type: ['string', 'integer'] },
            { enum: [1, 'a'] },
            { const: 1 },
          ),
          some('string', { minLength: small, maxLength: small }),
          some('integer', { minimum: small, multipleOf: fc.constantFrom(1, 2) }),
          some('number', { maximum: small, exclusiveMinimum: small }),
          some('array', {
            items: fc.oneof(inner, parts),
            additionalItems: inner,
            minItems: small,
            uniqueItems: fc.boolean(),
          }),
          some('object', {
            properties: fc.dictionary(fc.constantFrom('a', 'b'), inner),
            patternProperties: fc.dictionary(fc.constantFrom('^a', 'a|b'), inner),
            additionalProperties: inner,
            required: fc.subarray(['a', 'b']),
          }),
          ...['anyOf', 'allOf'].map((keyword) => fc.record({ [keyword]: parts })),
          fc.record({ not: inner }),
        ),
      };
    });
    const scalars = [null, true, -1, 0, 1, 1.5, 2, 3, '', 'a', 'abc'];
    const values = [
      ...scalars,
      [],
      {},
      ...scalars.flatMap((v) => [[v], [v, v], [1, v], { a: v }, { b: v }, { c: v }, { a: 1, b: v }]),
    ];
    const ajv = new Ajv({ strict: false });
    const schemas = fc.sample(schema, { seed: 5, numRuns: 110 }).map((each) => {
      const validate = ajv.compile(each);
      return { text: JSON.stringify(each), allowed: values.map((value) => validate(value)) };
    });
    let passed = 0;
    for (const writer of schemas) {
      expect(await reasons('JSON', writer.text, writer.text), writer.text).toBe('');
      for (const reader of schemas) {
        if ((await reasons('JSON', writer.text, reader.text)) !== '') continue;
        passed++;
        const refused = values.filter((_, at) => writer.allowed[at] && !reader.allowed[at]);
        expect(refused, `${reader.text} reading ${writer.text}`).toEqual([]);
      }
    }
    expect(passed).toBeGreaterThan(1_000);
  });
});
