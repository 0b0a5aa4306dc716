import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { MAX_CACHED_SCHEMAS } from '../../../core/convert/json/schema-cache.ts';
import { BadRecordError, Decimal, decimalSchema, parseConfig } from '../../../core/sdk/index.ts';
import { typedValues } from './arbitraries.ts';
import { converter, definitionOf, struct } from './converters.ts';

const json = (config?, role?) => converter('JsonConverter', config, role);
const plain = (config?) => json({ 'schemas.enable': 'false', ...config });
const envelope = (schema, payload) => `{"schema":${JSON.stringify(schema)},"payload":${payload}}`;
const row = (field) => ({ type: 'struct', fields: [{ ...field, field: 'n' }] });
const MONEY = { type: 'bytes', name: 'org.apache.kafka.connect.data.Decimal', parameters: { scale: '2' } };

function refusal(attempt) {
  expect(attempt).toThrow(BadRecordError);
  try {
    attempt();
  } catch (error) {
    return error.message;
  }
}

describe('writing', () => {
  it('lays out an envelope as Kafka does', () => {
    const schema = {
      ...struct(
        ['id', { type: 'int64' }],
        ['total', decimalSchema(2)],
        ['rate', { type: 'float32', optional: true, defaultValue: 1 }],
      ),
      name: 'order',
    };
    const value = { rate: null, total: Decimal.parse('12.5'), id: 9007199254740993n };
    expect(String(json().write(schema, value))).toBe(
      '{"schema":{"type":"struct","fields":[{"type":"int64","optional":false,"field":"id"},' +
        '{"type":"bytes","optional":false,"name":"org.apache.kafka.connect.data.Decimal","version":1,' +
        '"parameters":{"scale":"2"},"field":"total"},{"type":"float","optional":true,"default":1.0,"field":"rate"}],' +
        '"optional":false,"name":"order"},"payload":{"id":9007199254740993,"total":"BOI=","rate":null}}',
    );
  });

  it('makes a tombstone only of a null with no schema', () => {
    expect(json().write(null, null)).toBeNull();
    expect(String(json().write({ type: 'string', optional: true }, null))).toBe(
      '{"schema":{"type":"string","optional":true},"payload":null}',
    );
    expect(String(json().write(null, { a: '😀' }))).toBe('{"schema":null,"payload":{"a":"\\uD83D\\uDE00"}}');
    expect(json().read(null)).toEqual({ schema: null, value: null });
  });

  it.each([
    [
      'float64',
      [1, 1e7, 0.0001, -0, NaN, -Infinity, 5e-324],
      '[1.0,1.0E7,1.0E-4,-0.0,"NaN","-Infinity",4.9E-324]',
    ],
    [
      'float32',
      [Math.fround(1.1), 1.1, 465682.625, Math.fround(3.4028235e38)],
      '[1.1,1.1,465682.62,3.4028235E38]',
    ],
    ['string', ['\x1f\n"\\u00ff'], '["\\u001F\\n\\"\\\\u00ff"]'],
  ])('spells %s as Java does', (type, value, expected) => {
    expect(String(plain().write({ type: 'array', items: { type } }, value))).toBe(expected);
  });

  it.each([
    [{ type: 'int8' }, { n: 128 }, 'Field "n" of the value is outside the range of int8'],
    [{ type: 'int64' }, { n: '1' }, 'is a string, but its schema calls for int64'],
    [{ type: 'float32' }, { n: 1e39 }, 'outside the range of float32'],
    [{ type: 'float64' }, { n: 9007199254740993n }, 'would round'],
    [{ type: 'string' }, {}, 'null or missing'],
    [{ type: 'string' }, { n: 'a\ud800' }, 'surrogate'],
    [{ type: 'string' }, { n: '', more: 1 }, 'Field "more" of the value is not in the schema'],
    [decimalSchema(1), { n: Decimal.parse('1.25') }, 'more decimal places'],
  ])('refuses what does not fit %j', (schema, value, message) => {
    expect(refusal(() => json().write(struct(['n', schema]), value))).toContain(message);
  });
});

describe('reading', () => {
  it.each(['BASE64', 'NUMERIC'])('gives back every schema and value, with %s decimals', (format) => {
    const { write, read } = json({ 'decimal.format': format });
    fc.assert(
      fc.property(typedValues(), (typed) => {
        expect(read(write(typed.schema, typed.value))).toEqual(typed);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it('keeps fields named like the members of every object', () => {
    const text = { type: 'string', optional: true };
    const schema = struct(['b', text], ['__proto__', text], ['constructor', text], ['2020', text]);
    const bytes = json().write(schema, JSON.parse('{"b":"x","__proto__":"y","2020":"z"}'));
    expect(String(bytes)).toContain('"payload":{"b":"x","__proto__":"y","constructor":null,"2020":"z"}');
    for (const layout of [bytes, ` ${bytes}`]) {
      expect(JSON.stringify(json().read(layout).value)).toBe(
        '{"2020":"z","b":"x","__proto__":"y","constructor":null}',
      );
    }
  });

  it('takes any layout, and gives one Schema object for one schema', () => {
    const { read } = json();
    const schema = row({ type: 'int32' });
    const first = read(envelope(schema, '{"n":1}'));
    read(envelope({ type: 'string' }, '"other"'));
    const pretty = `\uFEFF${JSON.stringify({ payload: { n: 1 }, schema }, null, 2)}\r\n`;
    for (const again of [envelope(schema, '{"n":1}'), envelope(schema, '{ "n": 1.0 }'), pretty]) {
      expect(read(again).value).toEqual({ n: 1 });
      expect(read(again).schema).toBe(first.schema);
    }
  });

  it('forgets the schema that was used longest ago', () => {
    const { read } = json();
    const schemaOf = (version) => read(envelope({ type: 'int8', version }, '1')).schema;
    const [oldest, kept] = [schemaOf(-1), schemaOf(-2)];
    for (let version = 1; version < MAX_CACHED_SCHEMAS; version++) schemaOf(version);
    expect(schemaOf(-2)).toBe(kept);
    expect(schemaOf(-1)).not.toBe(oldest);
  });

  it('replaces a null with its default only when asked', () => {
    const bytes = envelope(row({ type: 'int32', optional: true, default: 7 }), '{"n":null}');
    const { schema, value } = json().read(bytes);
    const replacing = { 'replace.null.with.default': 'true' };
    expect([value, json(replacing).read(bytes).value]).toEqual([{ n: null }, { n: 7 }]);
    expect([plain(), plain(replacing)].map(({ write }) => String(write(schema, value)))).toEqual([
      '{"n":null}',
      '{"n":7}',
    ]);
    expect(json().read(envelope(row({ type: 'int32', default: 7 }), '{}')).value).toEqual({ n: 7 });
  });

  it('keeps every digit of plain JSON', () => {
    const text = '{"id":9007199254740993,"amount":0.12345678901234567890123}';
    expect(String(plain().write(null, plain().read(text).value))).toBe(text);
  });

  it('reads plain JSON by schema.content', () => {
    const { read } = json({ 'schema.content': JSON.stringify(row(MONEY)) });
    expect(read('{"n":1.5}').value).toEqual({ n: new Decimal(150n, 2) });
    expect(parseConfig(definitionOf('JsonConverter').config, { 'schema.content': '{}' }).errors).toEqual([
      { key: 'schema.content', message: expect.stringContaining('needs a "type"') },
    ]);
  });

  it.each([
    [row({ type: 'int16' }), '{"n":32768}', 'Field "n" of the key is outside the range of int16'],
    [row({ type: 'int64' }), '{"n":9223372036854775808}', 'outside the range of int64'],
    [row({ type: 'int32' }), '{"n":1.0000000000000000001}', 'has a fraction'],
    [row({ type: 'double' }), '{"n":1e999}', 'outside the range of float64'],
    [row({ type: 'float' }), '{"n":1e-60}', 'outside the range of float32'],
    [row({ type: 'string' }), '{"n":5}', 'is a number, but its schema calls for a string'],
    [row({ type: 'string' }), '{}', 'null or missing'],
    [row({ type: 'string', default: '' }), '{"n":null}', 'key.converter.replace.null.with.default=true'],
    [row({ type: 'string' }), '{"n":"","extra":1}', 'Field "extra" of the key is not in the schema'],
    [row({ type: 'string' }), '{"n":"\\ud83d"}', 'surrogate'],
    [row({ type: 'bytes' }), '{"n":"not base64!"}', 'not base64'],
    [row(MONEY), '{"n":1.005}', 'more decimal places'],
    [row(MONEY), '{"n":"1.50"}', 'base64 or a bare number'],
    [row({ type: 'array', items: row({ type: 'boolean' }) }), '{"n":[{"n":0}]}', 'Field "n[].n"'],
    [{ type: 'map', keys: { type: 'int8' }, values: { type: 'int8' } }, '[[1,1],[1,2]]', 'a key twice'],
    [row({ type: 'strng' }), '{}', 'Did you mean "string"?'],
    [row({ ...MONEY, parameters: {} }), '{}', '"scale"'],
    [row({ type: 'int8', optional: 'true' }), '{}', '"optional" must be true or false'],
    [row({ type: 'int8', default: 'x' }), '{}', '"default" does not fit'],
    [{ type: 'struct' }, '{}', 'array of "fields"'],
    [{ type: 'string' }, '"a","more":1', 'just "schema" and "payload"'],
  ])('refuses %j with %s', (schema, payload, message) => {
    expect(refusal(() => json({}, 'key').read(envelope(schema, payload)))).toContain(message);
  });

  it.each([
    ['plain JSON', '{"id":1}', 'set value.converter.schemas.enable=false'],
    ['text', 'hello', /plain text.*value\.converter=.*StringConverter/],
    ['nothing', '', 'is empty'],
    ['half a document', '{"id":', 'cut short'],
    ['Avro', Buffer.of(0, 0, 0, 0, 7, 2), /Confluent's framing \(schema id 7\)/],
    ['Latin-1', Buffer.from(envelope({ type: 'string' }, '"caf\xe9"'), 'latin1'), 'not JSON in UTF-8'],
    ['deep nesting', '['.repeat(5000), 'nested more than'],
  ])('says when the bytes are %s', (_what, bytes, message) => {
    expect(refusal(() => json().read(bytes))).toMatch(message);
  });
});

describe('the default converter', () => {
  it('writes a schema, and reads with or without one', () => {
    const { read, write } = converter('default');
    expect(read(write({ type: 'int8' }, 1))).toEqual({ schema: { type: 'int8' }, value: 1 });
    expect(read(write(null, [1]))).toEqual({ schema: null, value: [1] });
    for (const text of [
      '{"id":1}',
      '"a"',
      '{"schema":"public","payload":1}',
      '{"schema":null,"payload":1,"a":2}',
    ]) {
      expect(read(text)).toEqual({ schema: null, value: JSON.parse(text) });
    }
  });

  it('is JsonConverter once schemas.enable is given', () => {
    expect(() => converter('default', { 'schemas.enable': 'true' }).read('{"id":1}')).toThrow(/plain JSON/);
    const { read, write } = converter('default', { 'schemas.enable': 'false' });
    expect(String(write({ type: 'int8' }, 1))).toBe('1');
    expect(read('{"schema":null,"payload":1}').value).toEqual({ schema: null, payload: 1 });
  });
});
