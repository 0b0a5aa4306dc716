import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import connector from '../../../connectors/iceberg-sink/index.ts';
import { scalarFit } from '../../../connectors/iceberg-sink/schema/scalars.ts';
import { transformOf } from '../../../connectors/iceberg-sink/table/transforms.ts';
import {
  DATE_SCHEMA,
  Decimal,
  decimalSchema,
  MICRO_TIMESTAMP_SCHEMA,
  parseJson,
  settingsFrom,
  TIME_SCHEMA,
  TIMESTAMP_SCHEMA,
} from '../../../core/sdk/index.ts';
import { noPython } from '../../servers/python.ts';
import { sinkRecord } from '../../support/task-context.ts';
import { origin, pyiceberg, range, sinkOn, warehouse, withIds } from './iceberg.ts';

const struct = (fields) => ({
  type: 'struct',
  fields: Object.entries(fields).map(([name, schema]) => ({ name, schema })),
});
const FIXED = { 'iceberg.tables.evolve-schema-enabled': 'false' };

describe.skipIf(noPython)('pyiceberg', () => {
  it('reads every type, a column that was added, and merged manifests, and prunes by partition and bounds', async () => {
    const plain = warehouse({
      'iceberg.tables.default-partition-by': 'the shop, day(at), bucket(id, 1)',
      'iceberg.tables.auto-create-props.commit.manifest.min-count-to-merge': '3',
    });
    const sink = await sinkOn(plain.config);
    await sink.commit([
      { id: 1, 'the shop': '../größe', at: '1969-12-31T23:59:59.999999Z' },
      { id: 2, 'the shop': null, at: '2024-03-01 00:30:00+0100' },
    ]);
    await sink.commit([{ id: 3, 'the shop': 'b', at: 1_709_251_200_000 }]);
    await sink.commit([
      parseJson('{"id":4,"the shop":"b","at":"2024-03-01","big":9007199254740993,"o":{"tags":["x"]}}'),
    ]);
    await sink.commit([{ id: 5, 'the shop': 'b', o: { more: 1.5 } }]);

    const typed = warehouse({
      'iceberg.tables.default-partition-by':
        'truncate(price, 100), flag, month(day), hour(at), bucket(text, 8)',
    });
    const schema = {
      id: { type: 'int32' },
      flag: { type: 'boolean' },
      ratio: { type: 'float32' },
      text: { type: 'string' },
      raw: { type: 'bytes' },
      price: decimalSchema(2),
      day: DATE_SCHEMA,
      time: TIME_SCHEMA,
      at: TIMESTAMP_SCHEMA,
      counts: { type: 'map', keys: { type: 'string' }, values: { type: 'int64', optional: true } },
    };
    const value = {
      id: 1,
      flag: true,
      ratio: 0.5,
      text: '😀',
      raw: Buffer.of(0, 255),
      price: Decimal.parse('-1234567890123456789.25'),
      day: -1,
      time: 1,
      at: 1,
      counts: new Map([['a', null]]),
    };
    const other = await sinkOn(typed.config);
    await other.commit([value], { valueSchema: struct(schema) });
    const wider = {
      ...schema,
      id: { type: 'int64' },
      ratio: { type: 'float64', optional: true },
      note: { type: 'string' },
    };
    await other.commit(
      [{ ...value, id: 2 ** 40, ratio: null, text: 'b', price: Decimal.parse('1.00'), note: 'new' }],
      { valueSchema: struct(wider) },
    );

    const read = await pyiceberg(
      `
from pyiceberg.expressions import EqualTo
plain, typed = [StaticTable.from_metadata(file) for file in sys.argv[1:]]
show({
  'plain': [{**row, 'big': row['big'] and str(row['big'])} for row in rows(plain)],
  'typed': rows(typed),
  'manifests': len(plain.current_snapshot().manifests(plain.io)),
  'files': [files(plain, f) for f in [EqualTo('the shop', 'b'), "at < '1970-01-01T00:00:00+00:00'", "at >= '2024-03-01T00:00:00+00:00'", 'id = 3', 'id > 5']],
  'found': [len(rows(typed, f)) for f in ["text = '😀'", "text = 'b'", 'price < -1.00', "day = '1969-12-31'", 'id = 1']],
})`,
      plain.file(),
      typed.file(),
    );
    const absent = { big: null, o: null };
    expect(read.plain).toEqual([
      { id: 1, 'the shop': '../größe', at: '1969-12-31 23:59:59.999999+00:00', ...absent },
      { id: 2, 'the shop': null, at: '2024-02-29 23:30:00+00:00', ...absent },
      { id: 3, 'the shop': 'b', at: '2024-03-01 00:00:00+00:00', ...absent },
      {
        id: 4,
        'the shop': 'b',
        at: '2024-03-01 00:00:00+00:00',
        big: '9007199254740993',
        o: { tags: ['x'], more: null },
      },
      { id: 5, 'the shop': 'b', at: null, big: null, o: { tags: null, more: 1.5 } },
    ]);
    const same = {
      flag: true,
      raw: '00ff',
      day: '1969-12-31',
      time: '00:00:00.001000',
      at: '1970-01-01 00:00:00.001000+00:00',
      counts: [['a', null]],
    };
    expect(read.typed).toEqual([
      { ...same, id: 1, ratio: 0.5, text: '😀', price: '-1234567890123456789.25', note: null },
      { ...same, id: 2 ** 40, ratio: null, text: 'b', price: '1.00', note: 'new' },
    ]);
    expect(read).toMatchObject({ manifests: 2, files: [3, 1, 2, 1, 0], found: [1, 1, 1, 2, 1] });
    expect(fs.readdirSync(`${plain.dir}/shop/orders/data`)).toContain('the+shop=..%2Fgr%C3%B6%C3%9Fe');
  }, 120_000);
});

describe('plain JSON', () => {
  it('keeps a value whose type has changed in a column beside the first, and says so', async () => {
    const lake = warehouse();
    const sink = await sinkOn(lake.config);
    await sink.write([{ id: 0, v: 10, later: null, tags: [] }]);
    await sink.commit([
      { id: 1, v: 10.5 },
      { id: 2, v: { a: 'x' } },
      { id: 3, later: true },
      { id: 4, v: 'ten' },
    ]);
    expect(lake.columns()).toEqual([
      'id long',
      'v long',
      'v_double double',
      'v_json string',
      'later boolean',
    ]);
    const rows = await lake.rows('coalesce(v::text, v_double::text, v_json, later::text) as v');
    expect(rows.map(({ v }) => v)).toEqual(['10', '10.5', '{"a":"x"}', 'true', '"ten"']);
    const warnings = sink.seen.logs.filter(({ level }) => level === 'warn').map(({ message }) => message);
    expect(warnings).toEqual([expect.stringContaining('"tags"'), expect.stringContaining('"v_double"')]);
  });

  it('is refused, not cut down, where the table may not change; and a column that someone adds is noticed', async () => {
    const lake = warehouse(FIXED);
    const sink = await sinkOn(lake.config, { tolerate: true });
    await sink.write(withIds(0, 1));
    await sink.write([{ id: 1, extra: 'x' }, { id: 2.5 }, { id: 3, extra: null }]);
    expect(sink.reasons()).toEqual([
      expect.stringMatching(/field "extra" has no column.*evolve-schema-enabled/),
      expect.stringMatching(/field "id" does not fit its long column/),
    ]);
    lake.alter((metadata) => {
      const fields = [
        ...metadata.schemas[0].fields,
        { id: 2, name: 'extra', required: false, type: 'string' },
      ];
      metadata.schemas.push({ type: 'struct', 'schema-id': 1, fields });
      Object.assign(metadata, { 'current-schema-id': 1, 'last-column-id': 2 });
    });
    await sink.commit([{ id: 4, extra: 'y' }]);
    expect((await lake.rows()).map(({ id, extra }) => `${id} ${extra}`)).toEqual(['0 null', '3 null', '4 y']);
  });

  it('may have fields of any name, but not two for one column', async () => {
    const lake = warehouse({ 'iceberg.tables.schema-case-insensitive': 'true' });
    const sink = await sinkOn(lake.config, { tolerate: true });
    const odd = parseJson('{"id":0,"__proto__":"p","constructor":"c","1st":"f","a":{"b":1}}');
    await sink.write([odd]);
    await sink.commit([{ ID: 1 }, { id: 2, Id: 3 }, { id: 4, 'a.b': 1 }]);
    const rows = await lake.rows('concat(id, "__proto__", "constructor", "1st") as text');
    expect(rows.map(({ text }) => text)).toEqual(['0pcf', '1']);
    expect(sink.reasons()).toEqual([
      expect.stringContaining('two of its fields'),
      expect.stringContaining('"a.b" has no column'),
    ]);
  });

  it('stops making columns of an object whose keys are data, or that is very deep', async () => {
    const lake = warehouse();
    const sink = await sinkOn(lake.config);
    const deep = range(0, 70).reduce((inner) => ({ d: inner }), 1);
    await sink.write([{ id: 0, by: { k0: 0 }, deep }]);
    await sink.commit(range(1, 250).map((id) => ({ id, by: { [`k${id}`]: id } })));
    expect(lake.metadata().schemas.at(-1).fields[1].type.fields).toHaveLength(200);
    expect((await lake.rows('by_json')).at(-1)).toEqual({ by_json: '{"k249":249}' });
    expect(await lake.ids()).toEqual(range(0, 250));
  });
});

it.each([
  ['int', 2 ** 31, undefined],
  ['long', '9007199254740993', 9007199254740993n],
  ['long', 1.5, undefined],
  ['double', 9007199254740993n, undefined],
  ['float', 0.1, Math.fround(0.1)],
  ['float', 0.123456789012, undefined],
  ['decimal(5, 2)', 1.5, new Decimal(150n, 2)],
  ['decimal(5, 2)', 1.555, undefined],
  ['decimal(5, 2)', 1000, undefined],
  ['boolean', 'yes', undefined],
  ['string', { a: [1] }, '{"a":[1]}'],
  ['string', '\ud800', undefined],
  ['binary', 'AP8=', Buffer.of(0, 255)],
  ['binary', 'not base64!', undefined],
  ['date', '1970-01-02', 1],
  ['date', '1970-01-02T01:00:00Z', undefined],
  ['time', '00:00:01.5', 1_500_000],
  ['timestamptz', '1970-01-01T00:00:00.0000001Z', undefined],
  ['timestamptz', '9999-12-31T23:59:59.999999Z', 253402300799999999n],
])('a %s column takes %s as %s', (type, value, stored) => {
  expect(scalarFit(type, undefined)(value)).toEqual(stored);
});

it("takes a timestamp's unit from its schema", () => {
  expect(scalarFit('timestamp', MICRO_TIMESTAMP_SCHEMA)(1500)).toBe(1500);
  expect(scalarFit('timestamp', undefined)(1500)).toBe(1_500_000);
});

// The hashes are those of the specification's appendix B.
it.each([
  ['int', 34, 2017239379],
  ['decimal(9, 2)', Decimal.parse('14.20'), -500754589],
  ['date', 17486, -653330422],
  ['timestamp', 1510871468000000, -2047944441],
  ['string', 'iceberg', 1210000089],
  ['uuid', 'f79c3e09-677c-4bbd-a479-3f349cb785e7', 1488055340],
  ['binary', Buffer.of(0, 1, 2, 3), -188683207],
])("puts a %s in Iceberg's bucket", (type, value, hash) => {
  expect(transformOf('bucket[1000003]', type).apply(value)).toBe((hash & 0x7fffffff) % 1000003);
});

it('fails, and does not make an unpartitioned table, where partition-by names no field', async () => {
  const lake = warehouse({ 'iceberg.tables.default-partition-by': 'day(when)' });
  await expect((await sinkOn(lake.config)).write(withIds(0, 1))).rejects.toThrow(
    /partitioned by day of "when"/,
  );
  expect(lake.version()).toBe(0);
});

it('previews the table, the file and each outcome, and changes nothing', async () => {
  const lake = warehouse({ 'iceberg.tables.default-partition-by': 'day(at)' });
  const preview = (...values) =>
    connector.preview(
      settingsFrom(connector.config, lake.config),
      values.map((value, at) => sinkRecord(origin(), at, { value })),
    );
  expect(await preview({ id: 1, at: 0 }, null, 'text')).toEqual({
    targets: [
      {
        kind: 'table',
        name: 'shop.orders',
        exists: false,
        definition: 'id: long\nat: timestamptz\npartitioned by day(at)',
      },
      { kind: 'file', name: `file://${lake.dir}/shop/orders/data/at_day=1970-01-01/<unique>.parquet` },
    ],
    outcomes: [
      { action: 'append', target: 'shop.orders', content: '{"id":1,"at":0}' },
      { skipped: 'It is a tombstone.' },
      { refused: expect.stringContaining('HoistField') },
    ],
  });
  expect(fs.readdirSync(lake.dir)).toEqual([]);

  await (await sinkOn(lake.config)).commit([{ id: 1, at: 0 }]);
  const version = lake.version();
  expect((await preview({ note: 'x' })).targets[0]).toMatchObject({
    exists: true,
    definition: expect.stringContaining('note: string'),
  });
  expect(lake.version()).toBe(version);
});
