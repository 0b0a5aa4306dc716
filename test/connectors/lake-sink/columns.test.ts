import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  DATE_SCHEMA,
  Decimal,
  decimalSchema,
  MICRO_TIME_SCHEMA,
  MICRO_TIMESTAMP_SCHEMA,
  TIME_SCHEMA,
  TIMESTAMP_SCHEMA,
} from '../../../core/sdk/index.ts';
import { duck } from '../../support/duckdb.ts';
import { newLake, optional, range, struct } from './lake.ts';

const d = Decimal.parse;
const NINES = '9'.repeat(28) + '.' + '9'.repeat(10);

describe('columns from a schema', () => {
  it('stores every primitive and logical type exactly', async () => {
    const cases = [
      ['int8', -128, 'TINYINT', '-128'],
      ['int16', 32767, 'SMALLINT', '32767'],
      ['int32', -(2 ** 31), 'INTEGER', '-2147483648'],
      ['int64', -(2n ** 63n), 'BIGINT', '-9223372036854775808'],
      ['int64', 9007199254740993n, 'BIGINT', '9007199254740993'],
      ['int64', -4294967297, 'BIGINT', '-4294967297'],
      ['float32', 0.1, 'FLOAT', '0.1'],
      ['float64', NaN, 'DOUBLE', 'nan'],
      ['float64', -0, 'DOUBLE', '-0.0'],
      ['boolean', true, 'BOOLEAN', 'true'],
      ['string', 'größe 😀\0', 'VARCHAR', 'größe 😀\0'],
      ['string', 'é'.repeat(5000), 'VARCHAR', 'é'.repeat(5000)],
      ['bytes', Buffer.from([0, 255]), 'BLOB', '\\x00\\xFF'],
      [decimalSchema(2, 10), d('-99999999.99'), 'DECIMAL(10,2)', '-99999999.99'],
      [decimalSchema(10, 38), d(`-${NINES}`), 'DECIMAL(38,10)', `-${NINES}`],
      [decimalSchema(2), d('1.5'), 'DECIMAL(38,2)', '1.50'],
      [decimalSchema(-2, 3), new Decimal(999n, -2), 'DECIMAL(5,0)', '99900'],
      [decimalSchema(10, 50), d(`1${NINES}`), 'VARCHAR', `1${NINES}`],
      [DATE_SCHEMA, -1, 'DATE', '1969-12-31'],
      [TIME_SCHEMA, 86_399_999, 'TIME', '23:59:59.999'],
      [MICRO_TIME_SCHEMA, 1, 'TIME', '00:00:00.000001'],
      [{ type: 'int64', name: 'io.debezium.time.NanoTime' }, 1, 'TIME_NS', '00:00:00.000000001'],
      [TIMESTAMP_SCHEMA, -1, 'TIMESTAMP WITH TIME ZONE', '1969-12-31 23:59:59.999+00'],
      [MICRO_TIMESTAMP_SCHEMA, 1700000000000001, 'TIMESTAMP', '2023-11-14 22:13:20.000001'],
      [
        { type: 'int64', name: 'io.debezium.time.NanoTimestamp' },
        1700000000000000001n,
        'TIMESTAMP_NS',
        '2023-11-14 22:13:20.000000001',
      ],
    ];
    const byColumn = (pick) => Object.fromEntries(cases.map((each, i) => [`c${i}`, pick(each)]));
    const lake = newLake();
    await lake.store(struct(byColumn(([schema]) => optional(schema))), [
      byColumn((each) => each[1]),
      byColumn(() => null),
    ]);
    expect(await lake.types()).toEqual(byColumn((each) => each[2]));
    expect(await lake.select('columns(*)::varchar')).toEqual([
      byColumn((each) => each[3]),
      byColumn(() => null),
    ]);
  });

  it('round-trips nested structs, lists and maps, with bad records between them', async () => {
    const item = struct({ n: optional('int32'), tags: { type: 'array', items: optional('string') } });
    const schema = struct({
      grid: optional({ type: 'array', items: optional({ type: 'array', items: optional(item) }) }),
      flags: { type: 'map', keys: { type: 'string' }, values: optional('boolean') },
      inner: optional(struct({ item: optional(item) })),
      last: 'int8',
    });
    const list = (of) => fc.array(of, { maxLength: 3 });
    const maybe = (of) => fc.option(of, { freq: 4 });
    const anItem = fc.record({ n: maybe(fc.integer()), tags: list(maybe(fc.string({ unit: 'grapheme' }))) });
    const row = fc.record({
      grid: maybe(list(maybe(list(maybe(anItem))))),
      flags: fc.dictionary(fc.stringMatching(/^k[a-z]?$/), maybe(fc.boolean())),
      inner: maybe(fc.record({ item: maybe(anItem) })),
      last: fc.integer({ min: 0, max: 150 }),
    });
    const rows = fc.sample(row, { seed: 7, numRuns: 1000 });
    const lake = newLake();
    const values = rows.map((each) => ({ ...each, flags: new Map(Object.entries(each.flags)) }));
    const { rejected } = await lake.store(schema, values, { tolerate: true });

    const good = rows.filter(({ last }) => last < 128);
    expect(rejected).toHaveLength(rows.length - good.length);
    expect(rejected.length).toBeGreaterThan(0);
    const read = await lake.select('to_json(t)::varchar as json', 't');
    expect(read.map(({ json }) => JSON.parse(json))).toEqual(good);
  });

  it.each(['snappy', 'gzip', 'none'])('writes many pages with true statistics under %s', async (codec) => {
    const lake = newLake({ 'parquet.codec': codec });
    const rows = range(0, 70_000).map((i) => ({ n: (i - 300) * 2 ** 20, s: i % 7 ? `row ${i}` : null }));
    await lake.store(struct({ n: 'int64', s: optional('string') }), rows);
    const matching = `count(*) filter (s = 'row ' || (n // 1048576 + 300))::int as matching, count(*)::int as n`;
    expect(await lake.select(matching)).toEqual([{ matching: 60_000, n: 70_000 }]);
    const compression = codec === 'none' ? 'UNCOMPRESSED' : codec.toUpperCase();
    expect(await duck(`select * from parquet_metadata('${lake.dir}/**/*.parquet')`)).toMatchObject([
      { compression, stats_min_value: String(rows[0].n), stats_max_value: String(rows.at(-1).n) },
      { compression, stats_null_count: '10000' },
    ]);
  });

  it.each([
    [decimalSchema(2, 4), d('100.00'), /fits DECIMAL\(4, 2\)/],
    [decimalSchema(2, 4), d('1.001'), /fits DECIMAL\(4, 2\)/],
    [decimalSchema(0), d('1'.repeat(39)), /fits DECIMAL\(38, 0\)/],
    ['int32', 2 ** 31, /not an int32/],
    ['int64', 2n ** 63n, /not an int64/],
    ['int64', 1.5, /not an int64/],
    ['float32', 1e39, /not a float32/],
    ['string', 'half \ud83d', /not well-formed Unicode/],
    ['string', null, /is null, but is required/],
    [TIME_SCHEMA, -1, /not a time of day/],
    [{ type: 'map', keys: optional('string'), values: optional('int8') }, new Map([[null, 1]]), /is null/],
  ])('rejects what %j cannot hold, naming the field', async (schema, value, message) => {
    const lake = newLake();
    const { rejected } = await lake.store(struct({ amount: schema }), [{ amount: value }], {
      tolerate: true,
    });
    expect(rejected[0].error.message).toMatch(message);
    expect(rejected[0].error.message).toContain('field "amount');
    expect(lake.files()).toEqual([]);
  });

  it('keeps NULL in a field that has a default', async () => {
    const lake = newLake();
    await lake.store(struct({ n: { type: 'int32', defaultValue: 5 } }), [{ n: null }]);
    expect(await lake.select()).toEqual([{ n: null }]);
  });

  it.each(['with', 'without'])('keeps odd column names as they are, %s a schema', async (mode) => {
    const names = ['order id', 'größe', '1st', '__proto__', 'constructor', 'a.b', 'id', 'ID', 'a"b'];
    const schema = { type: 'struct', fields: names.map((name) => ({ name, schema: optional('int64') })) };
    const lake = newLake();
    await lake.store(mode === 'with' ? schema : null, [
      Object.fromEntries(names.map((name, i) => [name, i])),
      {},
    ]);
    const stored = await duck(`select name from parquet_schema('${lake.dir}/**/*.parquet') offset 1`);
    expect(stored.map(({ name }) => name)).toEqual(names);
    expect(await lake.select(`[${names.map((_, i) => `#${i + 1}::int`)}] as row`)).toEqual([
      { row: range(0, names.length) },
      { row: names.map(() => null) },
    ]);
  });

  it.each([
    [{ type: 'string' }, 'a line', 'a line'],
    [null, 'a line', 'a line'],
    [{ type: 'array', items: { type: 'int32' } }, [1, 2], '[1, 2]'],
  ])('puts a value of %j in one column named value', async (schema, value, text) => {
    const lake = newLake();
    await lake.store(schema, [value]);
    expect(await lake.select('columns(*)::varchar')).toEqual([{ value: text }]);
  });
});
