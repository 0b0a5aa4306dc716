import { beforeAll, expect, it } from 'vitest';
import { DATE_SCHEMA, Decimal, decimalSchema, TIMESTAMP_SCHEMA } from '../../../core/sdk/index.ts';
import { freshName, sink, struct } from './databases.ts';

const named = (type, name, more = {}) => ({ type, name: `io.debezium.${name}`, ...more });
const MICROS = named('int64', 'time.MicroTimestamp');
const ZONED = named('string', 'time.ZonedTimestamp');
const UUID = '123e4567-e89b-12d3-a456-426614174000';
const LONG = '12345678901234567890.1234567891';
const POINT = Buffer.from('0101000000000000000000f03f0000000000000040', 'hex');

/** A schema, a value, and what a new column then shows: in all databases, or in those that are named. */
const CREATED = [
  [{ type: 'int64' }, -(2n ** 63n), '-9223372036854775808'],
  [{ type: 'float64' }, 0.1 + 0.2, '0.30000000000000004'],
  [{ type: 'boolean' }, true, '1', { postgres: 't' }],
  [{ type: 'bytes' }, Buffer.from([0, 92, 255]), '\\x005cff'],
  [{ type: 'string' }, '007', '007'],
  [{ type: 'string' }, 'x'.repeat(70_000), 'x'.repeat(70_000)],
  [decimalSchema(10), Decimal.parse(LONG), LONG],
  [decimalSchema(2, 10), Decimal.parse('-0.99'), '-0.99'],
  [DATE_SCHEMA, -1, '1969-12-31'],
  [TIMESTAMP_SCHEMA, -1, '1969-12-31 23:59:59.999'],
  [named('int32', 'time.Date'), 19_782, '2024-02-29'],
  [named('string', 'time.IsoDate'), '2024-02-29Z', '2024-02-29'],
  [named('int64', 'time.MicroTime'), 3_723_000_001, '01:02:03.000001'],
  [MICROS, 253_402_300_799_999_999n, '9999-12-31 23:59:59.999999'],
  [
    ZONED,
    '2024-01-01T01:00:00.000001+01:00',
    '2024-01-01 00:00:00.000001',
    { postgres: '2024-01-01 00:00:00.000001+00' },
  ],
  [
    named('string', 'time.ZonedTime'),
    '01:02:03.000004Z',
    '01:02:03.000004',
    { postgres: '01:02:03.000004+00', sqlite: '01:02:03.000004Z' },
  ],
  [named('int64', 'time.MicroDuration'), -90_000_000_001, '-90000000001', { postgres: '-25:00:00.000001' }],
  [
    named('string', 'time.Interval'),
    'P1Y2M3DT4H5M6.7S',
    'P1Y2M3DT4H5M6.7S',
    { postgres: '1 year 2 mons 3 days 04:05:06.7' },
  ],
  [named('int32', 'time.Year'), 2024, '2024'],
  [named('string', 'data.Uuid'), UUID, UUID],
  [named('string', 'data.Json'), '{"a": [1]}', '{"a": [1]}'],
  [
    named('bytes', 'data.Bits', { parameters: { length: '10' } }),
    Buffer.from([1, 1]),
    '\\x0101',
    { postgres: '0100000001' },
  ],
  [
    named('struct', 'data.VariableScaleDecimal', { fields: [] }),
    { scale: 3, value: Buffer.from([1, 0]) },
    '0.256',
    { mysql: '0.256'.padEnd(32, '0') },
  ],
  [{ type: 'array', items: { type: 'string' } }, ['a"\\'], '["a\\"\\\\"]', { postgres: '{"a\\"\\\\"}' }],
];

/** A column's type, a value and its schema, and what becomes of it. */
const EXISTING = {
  all: [
    ['bigint', 'seven', undefined, { bad: /not a number/ }],
    ['text', '\ud800', undefined, { bad: /surrogate/ }],
    ['text', Buffer.from([255]), undefined, { bad: /not UTF-8/ }],
    ['bigint', 1_000_001, MICROS, { is: '1000001' }],
    ['decimal(10,2)', Decimal.parse('1.2500'), undefined, { is: '1.25' }],
    ['double precision', 9007199254740993n, undefined, { warns: /rounds numbers/ }],
    ['date', 1000, TIMESTAMP_SCHEMA, { warns: /drops the time of day/ }],
  ],
  servers: [
    ['int', 1.5, undefined, { bad: /has a fraction/ }],
    ['smallint', 70_000, undefined, { bad: /out of range/i }],
    ['varchar(2)', 'abc', undefined, { bad: /too long/ }],
    ['varchar(2)', 'ab  ', undefined, { warns: /trailing spaces/ }],
    ['decimal(10,2)', Decimal.parse('1.255'), undefined, { warns: /column "v" .*rounds numbers/ }],
    ['time(0)', '01:02:03.4', undefined, { warns: /fractions of a second/ }],
    ['date', 20_240_131, undefined, { bad: /TimestampConverter/ }],
    ['date', '01/02/03', undefined, { bad: /ISO 8601/ }],
  ],
  postgres: [
    ['uuid', UUID, undefined, { is: UUID }],
    ['jsonb', '{"a":1}', undefined, { is: '{"a": 1}' }],
    ['mood', 'glad', undefined, { is: 'glad' }],
    ['mood', 'cross', undefined, { bad: /invalid input value for enum/ }],
    ['code', 'abc', undefined, { bad: /too long/ }],
    ['cents', 0.001, undefined, { warns: /rounds numbers/ }],
    ['char(3)', 'abc', undefined, { is: 'abc' }],
    ['text', 'a\0', undefined, { bad: /NUL/ }],
    ['real', 0.1, undefined, { is: '0.1' }],
    ['real', 0.123456789, undefined, { warns: /rounds numbers/ }],
    ['float8', NaN, undefined, { is: 'NaN' }],
    ['timestamp', '2024-01-01T01:00:00+0100', undefined, { is: '2024-01-01 00:00:00' }],
    ['timestamp', 9223372036825200000n, MICROS, { is: 'infinity' }],
    ['date', -719_163, DATE_SCHEMA, { is: '0001-12-31 BC' }],
    ['interval(1)', 'PT1.25S', undefined, { warns: /smaller units/ }],
    ['interval(1)', 'PT1.20S', undefined, { is: '00:00:01.2' }],
    ['int[]', [[1, null]], undefined, { is: '{{1,NULL}}' }],
    ['point', { x: 1, y: 2.5 }, undefined, { is: '(1,2.5)' }],
  ],
  mysql: [
    ["enum('glad','7')", '7', undefined, { is: '7' }],
    ["enum('glad','7')", 1, undefined, { bad: /no such label/ }],
    ["enum('glad','7')", 'cross', undefined, { bad: /truncated/ }],
    ['bigint unsigned', 2n ** 64n - 1n, undefined, { is: '18446744073709551615' }],
    ['int unsigned', -1, undefined, { bad: /Out of range/ }],
    ['year', 69, undefined, { bad: /century/ }],
    ['double', NaN, undefined, { bad: /no NaN/ }],
    ['text character set latin1', '😀', undefined, { bad: /Incorrect string value/ }],
    ['text', 'a\0', undefined, { is: 'a\0' }],
    ['longtext', 'x'.repeat(3 << 20), undefined, { bad: /max_allowed_packet/ }],
    ['datetime', 1500, TIMESTAMP_SCHEMA, { warns: /fractions of a second/ }],
    ['datetime', 9223372036825200000n, MICROS, { bad: /no infinity/ }],
    ['timestamp null', 1000, TIMESTAMP_SCHEMA, { is: '1970-01-01 05:00:01' }],
    ['time(6)', -579_601_000_001, named('int64', 'time.MicroTime'), { is: '-161:00:01.000001' }],
    ['geometry', { wkb: POINT, srid: null }, undefined, { is: 'POINT(1 2)', read: 'st_astext(v)' }],
  ],
  sqlite: [
    ['decimal(40,10)', Decimal.parse(LONG), undefined, { bad: /round the number to a float/ }],
    ['integer', 2n ** 63n + 1n, undefined, { bad: /round the number to a float/ }],
    ['uuid', '007', undefined, { bad: /turn the text into a number/ }],
    ['real', NaN, undefined, { bad: /no NaN/ }],
    ['text', 'a\0b', undefined, { is: '610062', read: 'hex(v)' }],
    ['numeric', 1500, TIMESTAMP_SCHEMA, { is: '1500' }],
    ['', 7, undefined, { is: 'integer', read: 'typeof(v)' }],
  ],
};

export function valueTests(name: string, database): void {
  const dialect = name === 'mariadb' ? 'mysql' : name;
  const modes = {
    insert: {},
    upsert: { 'insert.mode': 'upsert', 'pk.mode': 'record_value', 'pk.fields': 'id' },
  };

  beforeAll(async () => {
    if (dialect !== 'postgres') return;
    await database().sql(
      "create type mood as enum ('glad'); create domain code as varchar(2); create domain cents as numeric(9,2)",
    );
  });

  it.each(Object.keys(modes))(
    'stores each type natively and exactly in a table that an %s makes',
    async (mode) => {
      const table = freshName();
      const fields = (index) => Object.fromEntries(CREATED.map((each, at) => [`c${at}`, each[index]]));
      const { rows, warnings } = await sink(database(), table, { 'auto.create': 'true', ...modes[mode] });
      const nulls = Object.fromEntries(CREATED.map((_, at) => [`c${at}`, null]));
      await rows(
        [
          { id: 1, ...fields(1) },
          { id: 2, ...nulls },
        ],
        struct({ id: 'int32', ...fields(0) }),
      );
      expect(await database().sql(`select * from ${table} order by id`)).toEqual([
        ['1', ...CREATED.map(([, , shown, others]) => others?.[dialect] ?? shown)],
        ['2', ...Object.values(nulls)],
      ]);
      expect(warnings()).toEqual([]);
    },
  );

  it.each(Object.keys(modes))(
    'never changes a value in silence in an %s to a column of your own',
    async (mode) => {
      const cases = [
        ...EXISTING.all,
        ...(dialect === 'sqlite' ? [] : EXISTING.servers),
        ...EXISTING[dialect],
      ];
      if (name === 'mysql') cases.push(['json', `[${LONG}]`, undefined, { bad: /round a number/ }]);
      const table = freshName();
      await database().sql(
        `create table ${table} (id int primary key, ${cases.map(([type], at) => `v${at} ${type}`)})`,
      );
      const task = await sink(database(), table, modes[mode], { tolerate: true });
      await task.put(
        cases.map(([, value, schema], id) => ({
          value: { id, [`v${id}`]: value },
          valueSchema: schema ? struct({ id: 'int32', [`v${id}`]: schema }) : null,
        })),
      );
      for (const [id, [type, , , { bad, warns, is, read = 'v' }]] of cases.entries()) {
        const stored = await database().sql(
          `select ${read.replace(/\bv\b/, `v${id}`)} from ${table} where id = ${id}`,
        );
        const outcome = {
          stored,
          reason: new Map(task.rejected()).get(id),
          warning: task
            .warnings()
            .find((text) => text.includes(`"v${id}"`))
            ?.replace(`v${id}`, 'v'),
        };
        expect.soft(outcome, `${id}: ${type}`).toEqual({
          stored: bad ? [] : [[is ?? expect.any(String)]],
          reason: bad && expect.stringMatching(bad),
          warning: warns && expect.stringMatching(warns),
        });
      }
    },
  );

  it("writes an instant as db.timezone's clock shows it, and leaves dates and Debezium's clock readings alone", async () => {
    const table = freshName();
    const config = {
      'auto.create': 'true',
      'db.timezone': 'America/New_York',
      'timestamp.fields.list': 'listed',
    };
    const { rows } = await sink(database(), table, config);
    const schema = struct({ instant: TIMESTAMP_SCHEMA, day: DATE_SCHEMA, reading: MICROS, listed: 'int64' });
    await rows([{ instant: Date.UTC(2024, 6, 1, 0, 0, 0, 1), day: 0, reading: 1, listed: 1 }], schema);
    expect(await database().sql(`select * from ${table}`)).toEqual([
      ['2024-06-30 20:00:00.001', '1970-01-01', '1970-01-01 00:00:00.000001', '1969-12-31 19:00:00.000001'],
    ]);
  });
}
