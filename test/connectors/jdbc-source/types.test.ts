import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Decimal, decimalSchema, int64, TIMESTAMP_SCHEMA } from '../../../core/sdk/index.ts';
import { noPostgres } from '../../servers/postgres.ts';
import { readOnce, usePostgres } from './harness.ts';

describe.skipIf(noPostgres)('JDBC source: values', () => {
  const server = usePostgres(['datestyle=German', 'timezone=America/Denver', 'bytea_output=escape']);
  const bulk = (config, options) =>
    readOnce({ 'connection.url': server.url(), mode: 'bulk', ...config }, options);
  const select = (query, config, options) => bulk({ query, 'topic.prefix': 'q', ...config }, options);
  const schemasOf = ({ records }) =>
    Object.fromEntries(records[0].valueSchema.fields.map(({ name, schema }) => [name, schema]));

  it('carries a column of every type, and NULL in each', async () => {
    const cases = [
      ['smallint', '-32768', -32768],
      ['bigint', '9007199254740993', 9007199254740993n],
      ['real', '0.1', Math.fround(0.1)],
      ['float8', '-Infinity', -Infinity],
      ['float8', '0.30000000000000004', 0.1 + 0.2],
      ['boolean', 'false', false],
      ['bit(1)', '1', true],
      ['varbit', '0101', '0101'],
      ['text', '\\N', '\\N'],
      ['char(3)', 'a', 'a  '],
      ['bytea', '\\x005cff', Buffer.from([0, 0x5c, 0xff])],
      ['uuid', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'],
      ['jsonb', '{"n": 9007199254740993}', '{"n": 9007199254740993}'],
      ['mood', 'calm', 'calm'],
      ['mood[]', '{calm}', ['calm']],
      ['int[]', '{1,NULL,3}', [1, null, 3]],
      ['int[][]', '{{1},{2}}', '{{1},{2}}'],
      ['text[]', '{}', []],
      ['interval', '1 month 2 days 0.000001 seconds', 'P1M2DT0.000001S'],
      ['inet', '192.0.2.1/24', '192.0.2.1/24'],
      ['price', '1.5', new Decimal(150n, 2)],
      ['price[]', '{1.5}', [new Decimal(150n, 2)]],
      ['numeric(3,-2)', '12345', new Decimal(12300n, 0)],
      ['money', '1234.5', '1234.50'],
      ['date', '1969-12-31', -1],
      ['date', 'infinity', 2 ** 31 - 1],
      ['time', '24:00:00', 86_400_000],
      ['timetz', '10:00:00+02', '10:00:00+02'],
      ['timestamp', '1969-12-31 23:59:59.5', -500],
      ['timestamp', '-infinity', -9223372036832400000n],
      ['timestamptz[]', '{"2024-01-01 09:00+09"}', [Date.UTC(2024, 0, 1)]],
      ['int4range', '[1,5)', '[1,5)'],
      ['box[]', '{(1,1),(0,0)}', '{(1,1),(0,0)}'],
    ];
    await server.query(`create type mood as enum ('calm'); create domain price as numeric(10,2);
      create table every (${cases.map(([type], at) => `c${at} ${type}`)})`);
    await server.query(
      `insert into every values (${cases.map((_, at) => `$${at + 1}`)}), (${cases.map(() => 'null')})`,
      cases.map(([, text]) => text),
    );
    const got = await bulk({ 'table.whitelist': 'every' });
    expect(Object.values(got.values[0])).toEqual(cases.map(([, , value]) => value));
    expect(Object.values(got.values[1])).toEqual(cases.map(() => null));
    expect(got.warnings()).toEqual([]);
  });

  it('keeps NUMERIC and DECIMAL exact under each mapping', async () => {
    await server.query(`create table sums (n numeric(10,2) not null, d decimal(10,2), wide numeric(18,2),
        whole numeric(5), bare numeric);
      insert into sums values (1.5, 1.5, 1234567890123456.78, 7, 1.5), (0, 0, 0, 0, 123456789012345678901.25)`);
    const plain = await bulk({ 'table.whitelist': 'sums' });
    expect(schemasOf(plain).n).toEqual(decimalSchema(2, 10));
    expect(Object.values(plain.values[0]).join(' ')).toBe('1.50 1.50 1234567890123456.78 7 1.5');
    expect(plain.values[1].bare).toBe('123456789012345678901.25');

    const fit = await bulk({ 'table.whitelist': 'sums', 'numeric.mapping': 'best_fit' });
    expect(Object.values(schemasOf(fit)).map(({ type }) => type)).toEqual([
      'float64',
      'float64',
      'bytes',
      'int32',
      'string',
    ]);
    expect(Object.values(fit.values[0]).join(' ')).toBe('1.5 1.5 1234567890123456.78 7 1.5');

    const eager = await bulk({ 'table.whitelist': 'sums', 'numeric.mapping': 'best_fit_eager_double' });
    expect(eager.warnings()).toEqual([expect.stringMatching(/"wide".*numeric.mapping=best_fit /)]);
  });

  it('agrees with the server on random text, arrays, decimals and times', async () => {
    const text = fc.oneof(
      fc.string({ unit: fc.constantFrom(...'\\"\t\n\r\b,{} N\u2028é😀') }),
      fc.constant('NULL'),
    );
    const row = fc.tuple(
      text,
      fc.array(fc.option(text)),
      fc.oneof(...[13n, 25n].map((digits) => fc.bigInt({ min: -(10n ** digits), max: 10n ** digits }))),
      fc.integer({ min: -2_400_000, max: 9_000_000 }),
      fc.integer({ min: 0, max: 86_399_999 }),
    );
    const rows = fc.sample(row, { seed: 7, numRuns: 500 });
    await server.query('create table random (t text, a text[], n numeric(30,4), d date, ts timestamptz)');
    await server.query(
      `insert into random select t, a, n * 0.0001, date '1970-01-01' + d,
         (date '1970-01-01' + d + ms * interval '1 ms' + interval '1 microsecond') at time zone 'UTC'
       from json_to_recordset($1) r (t text, a text[], n numeric, d int, ms int)`,
      [JSON.stringify(rows.map(([t, a, n, d, ms]) => ({ t, a, n: String(n), d, ms })))],
    );
    const got = await bulk({
      'table.whitelist': 'random',
      'db.timezone': 'Europe/Amsterdam',
      'timestamp.granularity': 'micros_long',
    });
    expect(got.values).toEqual(
      rows.map(([t, a, n, d, ms]) => {
        const ts = int64((BigInt(d) * 86_400_000n + BigInt(ms)) * 1000n + 1n);
        return { t, a, n: new Decimal(n, 4), d, ts };
      }),
    );
  });

  it('warns once when milliseconds drop digits, naming the setting that keeps them', async () => {
    const query = `select timestamp '2024-01-01 00:00:00.123456' ts, time '00:00:01.000002' t from generate_series(1, 3)`;
    const lossy = await select(query);
    expect(schemasOf(lossy).ts).toEqual({ ...TIMESTAMP_SCHEMA, optional: true });
    expect(lossy.values[0]).toEqual({ ts: 1704067200123, t: 1000 });
    expect(lossy.warnings()).toEqual([
      expect.stringContaining('timestamp.granularity=micros_long'),
      expect.stringContaining('time.granularity=micros_long'),
    ]);
    for (const [granularity, ts] of Object.entries({
      micros_long: 1704067200123456,
      micros_string: '1704067200123456',
      micros_iso_datetime_string: '2024-01-01T00:00:00.123456',
      nanos_long: 1704067200123456000n,
      nanos_string: '1704067200123456000',
      nanos_iso_datetime_string: '2024-01-01T00:00:00.123456000',
    })) {
      const exact = await select(query, {
        'timestamp.granularity': granularity,
        'time.granularity': 'micros_long',
      });
      expect([exact.values[0], exact.warnings()]).toEqual([{ ts, t: 1_000_002 }, []]);
    }
  });

  it.each([
    ['Asia/Tokyo', '2024-07-01T03:00Z'],
    ['UTC+5:30', '2024-07-01T06:30Z'],
    ['CET', '2024-07-01T10:00Z'],
  ])('reads a timestamp with no zone in db.timezone=%s', async (zone, instant) => {
    const got = await select(`select timestamp '2024-07-01 12:00' ts`, { 'db.timezone': zone });
    expect(got.values).toEqual([{ ts: Date.parse(instant) }]);
  });

  it('rejects a value that its schema cannot hold, naming the row', async () => {
    await server.query(`create table odd (id int primary key, n numeric(5,2), a int[]);
      insert into odd values (1, 'NaN', null), (2, 1, '{{1},{2}}'), (3, 1, '{1}')`);
    await expect(bulk({ 'table.whitelist': 'odd' })).rejects.toThrow(
      /"public.odd", the row with id=1, column "n"/,
    );
    const got = await bulk({ 'table.whitelist': 'odd' }, { tolerate: true });
    expect([got.ids(), got.seen.rejected.length]).toEqual([[3], 2]);
    expect(JSON.parse(got.seen.inputs[0])).toEqual({ id: '1', n: 'NaN', a: null });
  });

  it('treats any table or column name as a name', async () => {
    await server.query(`create table "Order ""x""; --" ("select" serial primary key, "__proto__" text, "2020" int);
      insert into "Order ""x""; --" values (1, 'p', 5)`);
    const { records } = await bulk({ mode: 'incrementing', 'table.whitelist': 'Order "x"; --' });
    expect(records[0].topic).toBe('Order__x___--');
    expect(records[0].valueSchema.fields.map(({ name }) => name)).toEqual(['select', '__proto__', '2020']);
    expect(JSON.stringify(records[0].value)).toBe('{"2020":5,"select":1,"__proto__":"p"}');
  });
});
