import { describe, expect, it } from 'vitest';
import { Decimal } from '../../../core/sdk/index.ts';
import { noPostgres } from '../../servers/postgres.ts';
import { COLUMNS, createTable, insertRow, TYPES } from './every-type.ts';
import { database, usePostgres } from './harness.ts';

describe.skipIf(noPostgres)('Postgres types in change events', () => {
  const server = usePostgres([
    'timezone=Asia/Tokyo',
    'datestyle=German',
    'intervalstyle=sql_standard',
    'bytea_output=escape',
    'extra_float_digits=0',
  ]);

  /** The ordinary and the extreme row, which the snapshot and the stream must agree on. */
  async function capture(columns, config = {}) {
    const rows = (first) => insertRow('t', columns, first, 1) + insertRow('t', columns, first + 1, 2);
    const db = await database(server, TYPES + createTable('t', columns) + rows(1), config);
    const snapshot = await db.once();
    await db.sql(rows(3));
    const stream = await db.once();
    const values = (got) => got.rows().map((row) => ({ ...row, id: 0 }));
    expect(values(stream)).toEqual(values(snapshot));
    expect(stream.records.at(-1).valueSchema).toEqual(snapshot.records.at(-1).valueSchema);
    const [ordinary, extreme] = snapshot.rows();
    return {
      pairs: Object.fromEntries(Object.keys(ordinary).map((name) => [name, [ordinary[name], extreme[name]]])),
      stream,
      db,
    };
  }

  it("carries every type alike by snapshot and stream, whatever the server's display settings", async () => {
    const { pairs, stream } = await capture(COLUMNS);
    expect(pairs).toMatchObject({
      int8: [9007199254740993n, -(2n ** 63n)],
      float4: [Math.fround(1.1), NaN],
      float8: [1.0000000000000002, -Infinity],
      fixed: [Decimal.parse('12345678901234567890123.4500'), Decimal.parse('-0.0001')],
      unbounded: [
        { scale: 1, value: Buffer.from([0x2e, 0xe5]) },
        { scale: 0, value: Buffer.from([0x9c]) },
      ],
      money: [Decimal.parse('1234.56'), Decimal.parse('-92233720368547758.08')],
      text: COLUMNS.text.slice(1),
      bytea: [Buffer.from('00fffe3e', 'hex'), Buffer.alloc(0)],
      bits: [Buffer.from([3, 2]), Buffer.alloc(0)],
      date: [Date.UTC(2024, 1, 29) / 864e5, Date.UTC(-43, 2, 15) / 864e5],
      date_end: [-2147472692, -2147472691],
      time: [45_296_789_012, 86_400_000_000],
      timetz: ['10:34:56.78Z', '18:30:00Z'],
      timestamp: [Date.UTC(2024, 1, 29, 12, 34, 56, 789) * 1000 + 12, -1],
      timestamp_end: [9223372036825200000n, -9223372036832400000n],
      timestamptz: ['2024-02-29T10:34:56.780000Z', '1969-12-31T23:59:59.000000Z'],
      timestamptz0: ['2024-02-29T10:34:00Z', '-0043-03-15T12:00:00Z'],
      timestamptz_end: ['infinity', '-infinity'],
      interval: [37_091_106_780_000, -2_457_001_500_000],
      long_interval: [0, 31557600000000001n],
      hstore: [String.raw`{"a":"x \"y\" \\","b":null}`, '{}'],
      texts: [['a', 'b,c', 'NULL', null, '"\\', ''], []],
      int4s: [
        [1, 2],
        [3, 4],
      ],
      price: [Decimal.parse('12.50'), Decimal.parse('-0.01')],
      nan: [Decimal.parse('1.50'), null],
      grid: [[1], null],
    });
    const warnings = stream.warnings();
    expect(warnings).toMatch(/t.nan is NaN.*decimal.handling.mode/);
    expect(warnings).toMatch(/t.grid is an array of several dimensions.*column.as.text.list/);
    for (const name of Object.keys(COLUMNS).filter((each) => !(each in pairs)))
      expect(warnings).toMatch(new RegExp(`t.${name} is left out.*include.unknown.datatypes`));
  });

  it('leaves nothing out under the settings that the warnings name', async () => {
    const { pairs, stream } = await capture(COLUMNS, {
      'decimal.handling.mode': 'string',
      'time.precision.mode': 'isostring',
      'interval.handling.mode': 'string',
      'hstore.handling.mode': 'map',
      'include.unknown.datatypes': 'true',
      'column.as.text.list': 'public.t.grid',
    });
    expect([stream.warnings(), Object.keys(pairs)]).toEqual(['', ['id', ...Object.keys(COLUMNS)]]);
    expect(pairs).toMatchObject({
      nan: ['1.50', 'NAN'],
      unbounded_nan: ['0.000', 'POSITIVE_INFINITY'],
      grid: ['{1}', '{{1,2},{3,4}}'],
      far_date: ['1500-01-01Z', '+12345-06-07Z'],
      interval: ['P1Y2M3DT4H5M6.78S', 'P0Y-1M2DT0H0M-1.5S'],
      hstore: [
        new Map([
          ['a', 'x "y" \\'],
          ['b', null],
        ]),
        new Map(),
      ],
      pair: [Buffer.from('(1,"a b")'), Buffer.from('(,)')],
      boxes: [[Buffer.from('(1,1),(0,0)'), Buffer.from('(2,2),(1,1)')], []],
    });
  });

  it('names the setting when a mode drops digits', async () => {
    const { stream } = await capture(
      { fixed: COLUMNS.fixed, time: COLUMNS.time },
      { 'decimal.handling.mode': 'double', 'time.precision.mode': 'connect' },
    );
    expect(stream.warnings()).toMatch(
      /t.fixed .*decimal.handling.mode=precise.*\n.*t.time .*time.precision.mode/,
    );
  });

  it('makes a schema optional where a value needs that', async () => {
    const db = await database(
      server,
      `${TYPES} create table t (id int primary key, n numeric not null, moods mood[]); insert into t values (1, 1, '{ok}'), (2, 'NaN', '{NULL}')`,
    );
    const optional = ({ valueSchema }) =>
      valueSchema.fields[1].schema.fields
        .slice(1)
        .map(({ schema }) => (schema.items ?? schema).optional === true);
    expect((await db.once()).records.map(optional)).toEqual([
      [false, false],
      [true, true],
    ]);
  });

  it('takes a value that does not fit for a bad record under fail, and always in a key', async () => {
    const db = await database(
      server,
      "create table t (id numeric primary key, n numeric); insert into t values (1, 'NaN'), (2, 2), ('NaN', 3)",
    );
    expect((await db.failure()).message).toMatch(/public.t.id is NaN.*decimal.handling.mode/);
    db.positions = [];
    const got = await db.once({
      tolerate: true,
      config: { 'event.converting.failure.handling.mode': 'fail' },
    });
    expect([got.records.length, got.seen.rejected.length]).toEqual([1, 2]);
  });

  it('gives schemas the defaults that are constants, and no others', async () => {
    const defaults = [
      ["text default 'it''s'", "it's"],
      ["text default 'a' || 'b'", undefined],
      ['int default -7', -7],
      ['int default 1.5', undefined],
      ['serial', 0],
      ['numeric(5, 2) default 1.5', Decimal.parse('1.50')],
      ['numeric(5, 2) default 1.555', undefined],
      ["timestamp default '1970-01-01 00:00:01'", 1_000_000],
      ["timestamp default '2020-01-01'::date", undefined],
      ['timestamptz default now()', '1970-01-01T00:00:00.000000Z'],
      ['bool default true', true],
    ];
    const db = await database(
      server,
      `create table t (id int primary key, ${defaults.map(([sql], at) => `c${at} ${sql}`)}); insert into t values (1)`,
    );
    const [, ...fields] = (await db.once()).records[0].valueSchema.fields[1].schema.fields;
    expect(fields.map(({ schema }) => schema.defaultValue)).toEqual(defaults.map(([, value]) => value));
  });

  it('says that a generated column is missing from changes, on a server that does not send it', async () => {
    const db = await database(
      server,
      `create table t (id int primary key, twice int generated always as (id * 2) stored); insert into t values (1);
      create publication dbz_publication for table t`,
    );
    await db.once();
    await db.sql('insert into t values (2)');
    expect((await db.once()).warnings()).toMatch(/generated twice of public.t/);
    expect(db.records.map(({ value }) => value.after)).toEqual([{ id: 1, twice: 2 }, { id: 2 }]);
  });

  it('reads a database that is not in UTF-8, and a row of 5 MB', async () => {
    const db = await database(server, '');
    await server.query(`drop database ${db.name}`);
    await server.query(`create database ${db.name} encoding 'LATIN1' template template0`);
    await db.sql(
      `create table "größe" (id int primary key, "maß" text); insert into "größe" values (1, 'é')`,
    );
    await db.once();
    await db.sql(`insert into "größe" values (2, 'ü'), (3, repeat('ä', 2500000))`);
    await db.once();
    expect(db.records.map(({ value }) => value.after.maß.slice(0, 1) + value.after.maß.length)).toEqual([
      'é1',
      'ü1',
      'ä2500000',
    ]);
  });
});
