import { describe, expect, it } from 'vitest';
import { createTable, DEFAULTS, insertRows, SHARED_TYPES } from './every-type.ts';
import { capture, chance } from './harness.ts';

const MODES = [
  {},
  {
    'decimal.handling.mode': 'string',
    'binary.handling.mode': 'hex',
    'time.precision.mode': 'isostring',
    'bigint.unsigned.handling.mode': 'precise',
  },
  { 'decimal.handling.mode': 'double', 'binary.handling.mode': 'base64', 'time.precision.mode': 'connect' },
  { 'binary.handling.mode': 'base64-url-safe', 'time.precision.mode': 'nanoseconds' },
  { 'time.precision.mode': 'microseconds' },
];

export function typesSuite(server, isMariadb: boolean) {
  /** The values of a column, checked to be the same by snapshot and by binlog. The second table is made while streaming. */
  async function carried(definition: string, values: string[], settings = {}) {
    const fill = (table) =>
      `set sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+05:30'; create table ${table} (id int primary key, v ${definition});
       insert into ${table} values ${values.map((value, id) => `(${id}, ${value})`).join()}`;
    const c = await capture(server(), fill('a'), settings);
    const read = await c.run();
    await c.sql(fill('b'));
    const logged = await c.run();
    expect(logged.map(({ after }) => after)).toEqual(read.map(({ after }) => after));
    expect(logged[0].schema.fields).toEqual(read[0].schema.fields);
    return Object.assign(
      read.map(({ after }) => after.v),
      { capture: c },
    );
  }
  const valuesOf = async (...args: Parameters<typeof carried>) => [...(await carried(...args))];

  describe('types', () => {
    it.each(MODES)(
      'gives every type the same values and schemas by snapshot and by binlog, under %j',
      async (mode) => {
        const fill = (table) => `${createTable(table, SHARED_TYPES)}; ${insertRows(table, SHARED_TYPES, 1)}`;
        const c = await capture(server(), fill('a'), mode);
        const read = await c.run();
        await c.sql(`delete from a; ${fill('b')}`);
        const logged = await c.run();
        expect(read).toHaveLength(4);
        expect(logged.map(({ before, after }) => before ?? after)).toEqual(
          [...read, ...read].map(({ after }) => after),
        );
        expect(logged[7].schema.fields).toEqual(read[0].schema.fields);
      },
    );

    it('carries the edges of each type exactly', async () => {
      const c = await capture(
        server(),
        `set time_zone = '-08:00'; ${createTable('a', SHARED_TYPES)}; ${insertRows('a', SHARED_TYPES, 1)}`,
      );
      const [plain, low, high] = (await c.run()).map(({ after }) => after);
      expect(plain).toMatchObject({
        big: 9007199254740993n,
        ts: '2024-02-29T20:34:56Z',
        ts_4: '2024-02-29T20:34:56.7890Z',
        dtm_6: 1709210096789012,
        bit_10: Buffer.of(1, 2),
        st: 'a,c',
        vc_sjis: '日本語',
      });
      expect(low).toMatchObject({
        big: -(2n ** 63n),
        dec_wide: `-${'9'.repeat(35)}.${'9'.repeat(30)}`,
        single: Math.fround(-0.1),
        dt: -354285,
        dtm_2: -10,
        bin: Buffer.of(1, 0, 0, 0),
        en: "it's",
        js: '9007199254740993',
      });
      expect(high).toMatchObject({
        tiny_1: 2,
        whole_u: 4294967295,
        twice: 5e-324,
        ch: 'é😀',
        vc: 'é😀 ',
        vc_latin: '€œÿ',
        yr: 2155,
        pt: { x: 1, y: 2, srid: 3857 },
      });
    });

    it('gives the same defaults whether a table was found or made while streaming', async () => {
      const extra = `, at timestamp(3) null default '2020-01-02 03:04:05', quoted varchar(9) default 'it''s', half decimal(3,1) default 1.25, raw varbinary(3) default 'ab'`;
      const fill = (table) =>
        `set time_zone = '+02:00'; create table ${table} (${DEFAULTS}${extra}); insert into ${table} (id) values (1)`;
      const c = await capture(server(), fill('a'));
      const [found] = await c.run();
      await c.sql(fill('b'));
      expect((await c.run())[0].schema.fields).toEqual(found.schema.fields);
      const defaults = found.schema.fields.filter(
        ({ name, schema }) => schema.defaultValue !== undefined && !/made|changed/.test(name),
      );
      expect(defaults).toHaveLength(19);
      for (const { name, schema } of defaults)
        expect([name, String(schema.defaultValue)]).toEqual([name, String(found.after[name])]);
    });

    it('refuses a BIGINT UNSIGNED that no int64 holds, naming the setting that carries it', async () => {
      await expect(carried('bigint unsigned', ['18446744073709551615'])).rejects.toThrow(
        /\.a\.v is too large.*bigint.unsigned.handling.mode=precise/,
      );
      expect(
        await valuesOf('bigint unsigned', ['18446744073709551615'], {
          'bigint.unsigned.handling.mode': 'precise',
        }),
      ).toEqual(['18446744073709551615']);
    });

    it('sets aside a row that cannot be carried, and delivers the update that mends it', async () => {
      const c = await capture(server(), 'create table t (id int primary key, v bigint unsigned)');
      await c.run();
      await c.sql('insert into t values (1, 18446744073709551615), (2, 2); update t set v = 1 where id = 1');
      await expect(c.run()).rejects.toThrow(/bigint.unsigned.handling.mode/);
      await c.run({ tolerate: true });
      expect(c.seen.rejected).toHaveLength(2);
      expect(c.replayed('t')).toEqual(await c.rows('t'));
    });

    it('never turns a date that is not in the calendar into another unasked', async () => {
      const dates = ["'0000-00-00'", "'2024-00-15'", "'2023-02-31'"];
      await expect(carried('date', dates)).rejects.toThrow(/is 0000-00-00.*time.precision.mode=isostring/);
      const text = { 'time.precision.mode': 'isostring' };
      expect(await valuesOf('date', dates, text)).toEqual(['0000-00-00Z', '2024-00-15Z', '2023-02-31Z']);
      expect(await valuesOf('timestamp null', ['0'], text)).toEqual(['0000-00-00T00:00:00Z']);
      const nulls = { 'database.zeroDateTimeBehavior': 'CONVERT_TO_NULL' };
      expect(await valuesOf('datetime', ['0'], nulls)).toEqual([null]);
      expect(await valuesOf('date not null', ['0'], nulls)).toEqual([0]);
    });

    it('keeps early and late years, and moves two-digit ones only when asked', async () => {
      const micros = (text) => BigInt(Date.parse(text)) * 1000n + 1n;
      expect(
        await valuesOf('datetime(6)', ["'0015-01-02 00:00:00.000001'", "'9999-12-31 00:00:00.000001'"]),
      ).toEqual([micros('0015-01-02T00:00Z'), micros('9999-12-31T00:00Z')]);
      expect(await valuesOf('date', ["'0015-01-02'"], { 'enable.time.adjuster': 'true' })).toEqual([16437]);
      expect(await valuesOf('year', ['0'])).toEqual([0]);
    });

    it.each([0, 1, 3, 6])('carries negative and large values of TIME(%i)', async (places) => {
      const half = places > 0 ? 500_000 : 0;
      const values = ['-838:59:58', '838:59:58', '-00:00:01'].map((time) => `'${time}${half ? '.5' : ''}'`);
      expect(await valuesOf(`time(${places})`, values)).toEqual([
        -3020398e6 - half,
        3020398e6 + half,
        -1e6 - half,
      ]);
    });

    it('refuses such a TIME where the mode holds only a time of day', async () => {
      await expect(carried('time', ["'-01:00:00'"], { 'time.precision.mode': 'connect' })).rejects.toThrow(
        /time.precision.mode=adaptive_time_microseconds/,
      );
    });

    it('keeps every digit of a FLOAT, and the value of a BOOLEAN or REAL', async () => {
      expect(await valuesOf('float', ['1.2345678', '16777215'])).toEqual([Math.fround(1.2345678), 16777215]);
      expect(await valuesOf('boolean', ['2'])).toEqual([2]);
      expect(await valuesOf('real', ['0.1234567890123'])).toEqual([0.1234567890123]);
      expect(await valuesOf('decimal(6,2) zerofill', ['1.5'], { 'decimal.handling.mode': 'string' })).toEqual(
        ['1.50'],
      );
    });

    it('carries labels with commas and emoji, and a SET of 64', async () => {
      expect(await valuesOf("enum('a,b', 'c')", ["'a,b'", "'none'"])).toEqual(['a,b', '']);
      const labels = Array.from({ length: 64 }, (_, at) => `'m${at}'`);
      expect(await valuesOf(`set(${labels})`, ["'m0,m63'"])).toEqual(['m0,m63']);
      const c = await capture(
        server(),
        "create table t (id int primary key, e enum('x', '😀'), s set('x', '🙂', 'y')); insert into t values (1, 2, 7)",
      );
      await c.run();
      await c.sql('insert into t values (2, 2, 2)');
      expect((await c.run())[0].after).toEqual({ id: 2, e: '😀', s: '🙂' });
    });

    it("reads text in each of the server's character sets as the server does", async () => {
      const charsets = (
        await server().query(
          "select character_set_name name from information_schema.character_sets where character_set_name <> 'binary'",
        )
      ).map(({ name }) => name);
      const values = charsets.map((name) => `convert('a\\\\~é€ЖΩאก日本語ｱ～丂한😀' using ${name})`);
      const c = await capture(
        server(),
        `create table t (id int primary key, ${charsets.map((name) => `c_${name} varchar(30) charset ${name}`)}); set sql_mode = ''; insert into t values (1, ${values})`,
      );
      await c.run();
      await c.sql(`set sql_mode = ''; insert into t values (2, ${values})`);
      await c.run();
      expect(c.replayed('t')).toEqual(await c.rows('t'));
    });

    it('delivers a row of 20 MB', async () => {
      await server().query('set global max_allowed_packet = 67108864');
      const values = await carried('longtext', ["repeat('0123456789', 2000000)"]);
      expect(values[0] === '0123456789'.repeat(2_000_000)).toBe(true);
    });

    it.skipIf(isMariadb)('writes binary JSON as the server would, with every digit', async () => {
      const { below } = chance(1);
      const doubles = Array.from(
        { length: 400 },
        () =>
          `${below(2) ? '-' : ''}${below(10 ** (1 + below(9)))}${below(2) ? below(1e9) : ''}e${below(70) - 40}`,
      );
      const values = await valuesOf('json', [
        `json_object('d', 1.50, 'u', 18446744073709551615, 'i', -9223372036854775808, 's', 'a "b" \\\\ \\t/')`,
        "json_array(date '2020-01-02', time '-101:02:03.5', timestamp '2020-01-02 03:04:05.6', x'0102', cast(repeat('x', 100) as binary))",
        `json_array(${doubles}, 1e308, 5e-324, 0e0, -0e0, 1e15, 1e14, 1e-15, 1e-16)`,
        "json_object('big', repeat('é', 70000), 'n', json_array(70000, -70000, 1, null, true, json_object()), '__proto__', 1)",
        "'null'",
      ]);
      expect(values[0]).toBe(
        '{"d":1.50,"i":-9223372036854775808,"s":"a \\"b\\" \\\\ \\t/","u":18446744073709551615}',
      );
    });

    it.skipIf(!isMariadb)("carries MariaDB's own types", async () => {
      const samples = {
        uuid: [
          '123e4567-e89b-12d3-a456-426655440000',
          '00000000-0000-0000-0000-000000000000',
          'f47ac10b-58cc-4372-a567-0e02b2c32020',
          '01890a5d-ac96-774b-bcce-b302099a8057',
        ],
        inet4: ['10.0.0.0', '1.2.3.32'],
        inet6: [
          '::',
          '::1',
          '2001:db8::',
          '::ffff:1.2.3.4',
          '::1.2.3.4',
          '1::3:4:5:6:7:8',
          '1:0:3::6:7:8',
          '1:2:3:4:5:6:7:2020',
        ],
        'text compressed': ['', 'short', 'long '.repeat(500)],
        'varchar(255) charset latin1 compressed': ['', 'short', 'long '.repeat(50)],
        'blob, unique (v)': [],
      };
      for (const [type, texts] of Object.entries(samples)) {
        if (texts.length > 0)
          expect(
            await valuesOf(
              type,
              texts.map((text) => `'${text}'`),
            ),
          ).toEqual(texts);
        else expect(await valuesOf(type, ["'a'"])).toEqual([Buffer.from('a')]);
      }
    });

    it.skipIf(!isMariadb)('reads the temporal formats of old servers', async () => {
      await server().query('set global mysql56_temporal_format = off');
      try {
        expect(await valuesOf('time', ["'-12:34:56'"])).toEqual([-45296e6]);
        expect(await valuesOf('datetime', ["'2020-01-02 03:04:05'"])).toEqual([1577934245000]);
        expect(await valuesOf('timestamp null', ["'2020-01-02 05:30:00'"])).toEqual(['2020-01-02T00:00:00Z']);
      } finally {
        await server().query('set global mysql56_temporal_format = on');
      }
    });

    it('reads tables with generated, invisible and indexed expressions', async () => {
      const index = isMariadb ? '' : ', index ((v + 2))';
      expect(await valuesOf(`int, hidden int invisible${index}`, ['5'])).toEqual([5]);
      const c = await capture(
        server(),
        'create table t (id int primary key, twice int as (id * 2) virtual, thrice int as (id * 3) stored); insert into t (id) values (1)',
      );
      await c.run();
      await c.sql('insert into t (id) values (2); update t set id = 3 where id = 1');
      await c.run();
      expect(c.replayed('t')).toEqual(await c.rows('t'));
    });
  });
}
