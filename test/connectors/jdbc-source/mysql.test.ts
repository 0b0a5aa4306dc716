import { describe, expect, it, onTestFinished } from 'vitest';
import connector from '../../../connectors/jdbc-source/index.ts';
import { writersIn } from '../../../connectors/jdbc-source/mysql/commit-guard.ts';
import { noMariadb, noMysql } from '../../servers/mysql.ts';
import { startSource } from '../../support/task-context.ts';
import { until } from '../../support/until.ts';
import { mysqlDatabase } from './databases.ts';
import { guardsLikeEveryServer, pollsLikeEveryDatabase } from './every-database.ts';
import { follow, readOnce } from './harness.ts';

const day = (text) => Date.parse(text) / 86_400_000;

/** The column's type, a literal, the field's type, and the value. */
const TYPES = [
  ['tinyint(1)', '-128', 'int8', -128],
  ['tinyint unsigned', '255', 'int16', 255],
  ['smallint unsigned', '65535', 'int32', 65535],
  ['mediumint', '-8388608', 'int32', -8388608],
  ['int unsigned', '4294967295', 'int64', 4294967295],
  ['bigint', '-9223372036854775808', 'int64', -(2n ** 63n)],
  ['bigint unsigned', '9223372036854775807', 'int64', 2n ** 63n - 1n],
  ['bit(1)', "b'1'", 'int8', 1],
  ['bit(12)', "b'100000000001'", 'int64', 2049],
  ['float', '16777215', 'float32', 16777215],
  ['double', '1.7976931348623157e308', 'float64', Number.MAX_VALUE],
  ['decimal(65,2)', '123456789012345678901.25', 'bytes', { unscaled: 12345678901234567890125n, scale: 2 }],
  ['decimal(4,2) unsigned zerofill', '1.5', 'bytes', { unscaled: 150n, scale: 2 }],
  ['decimal(2,2)', '-0.99', 'bytes', { unscaled: -99n, scale: 2 }],
  ['varchar(9)', "'é\\0😀'", 'string', 'é\0😀'],
  ['text character set latin1', "'€'", 'string', '€'],
  ['varchar(9) collate utf8mb4_bin', "'a'", 'string', 'a'],
  ['varbinary(9)', "x'00ff'", 'bytes', Buffer.of(0, 255)],
  ['blob', "''", 'bytes', Buffer.alloc(0)],
  ['json', `'{"n": 9007199254740993}'`, 'string', '{"n": 9007199254740993}'],
  ["enum('a,b', 'c')", "'a,b'", 'string', 'a,b'],
  ["set('x', 'y')", "'x,y'", 'string', 'x,y'],
  ['date', "'1000-01-01'", 'int32', day('1000-01-01')],
  ['year', '2155', 'int32', day('2155-01-01')],
  ['time(3)', "'23:59:59.999'", 'int32', 86_399_999],
  ['datetime(3)', "'9999-12-31 23:59:59.999'", 'int64', Date.parse('9999-12-31T23:59:59.999Z')],
  ['timestamp(3) null', "'1970-01-01 00:00:01.5'", 'int64', 1500],
  ['point', 'point(0, 0)', 'bytes', Buffer.from(`000000000101000000${'0'.repeat(32)}`, 'hex')],
];

for (const [flavour, missing] of [
  ['mysql', noMysql],
  ['mariadb', noMariadb],
]) {
  describe.skipIf(missing)(`JDBC source on ${flavour}`, () => {
    const db = mysqlDatabase(flavour);
    pollsLikeEveryDatabase(db);
    guardsLikeEveryServer(db);
    const query = (sql, more = '') => ({
      'connection.url': db.url() + more,
      mode: 'bulk',
      'topic.prefix': 'q',
      query: sql,
    });
    const waitsFor = (got, text) => until(text, () => got.seen.waiting.at(-1)?.includes(text));

    it.each(['bulk', 'timestamp'])('reads every type exactly in %s mode', async (mode) => {
      const { config } = await db.table(
        mode,
        `insert into @ values (now() - interval 1 day, ${TYPES.map(([, literal]) => literal)}); insert into @ () values ()`,
        `at ${db.at}, ${TYPES.map(([type], at) => `c${at} ${type}`)}`,
      );
      const { values, records } = await readOnce(config);
      const fields = records[0].valueSchema.fields.slice(1);
      expect(fields.map(({ name, schema }) => [schema.type, values[0][name], values[1][name]])).toEqual(
        TYPES.map(([, , type, value]) => [type, value, null]),
      );
    });

    it.each([
      [
        'bigint unsigned',
        '18446744073709551615',
        'bigint.unsigned.handling.mode',
        'precise',
        { unscaled: 2n ** 64n - 1n, scale: 0 },
      ],
      ['bit(64)', '~0', 'bigint.unsigned.handling.mode', 'precise', { unscaled: 2n ** 64n - 1n, scale: 0 }],
      ['time(6)', "'-838:59:58.000001'", 'time.granularity', 'micros_long', -3_020_398_000_001],
      ['time', "'25:00:00'", 'time.granularity', 'micros_long', 90_000_000_000],
      ['datetime not null', '0', 'connection.zeroDateTimeBehavior', 'CONVERT_TO_NULL', null],
      ['date', '0', 'connection.zeroDateTimeBehavior', 'CONVERT_TO_NULL', null],
    ])(
      'sets aside a %s of %s, and names the setting that reads it',
      async (type, literal, key, cure, value) => {
        const { config } = await db.table(
          'bulk',
          `set sql_mode = ''; insert into @ values (7, ${literal})`,
          `id ${db.id}, v ${type}`,
        );
        const { seen } = await readOnce(config, { tolerate: true });
        expect(seen.rejected[0].message).toMatch(new RegExp(`id=7, column "v".*${key}=${cure}`));
        expect(JSON.parse(seen.inputs[0]).id).toBe('7');
        expect((await readOnce({ ...config, [key]: cure })).values).toEqual([{ id: 7, v: value }]);
      },
    );

    it('sets aside a date that the calendar lacks', async () => {
      const sql = `set sql_mode = 'ALLOW_INVALID_DATES'; insert into @ values ('2023-02-29'), ('2024-00-00'), ('2024-02-29')`;
      const { seen, values } = await readOnce((await db.table('bulk', sql, 'v date')).config, {
        tolerate: true,
      });
      expect([seen.rejected.length, values]).toEqual([2, [{ v: day('2024-02-29') }]]);
    });

    it('takes a TIMESTAMP for an instant, whatever db.timezone is', async () => {
      const columns = `id ${db.id}, at timestamp(6) not null default now(6)`;
      const { config } = await db.table(
        'timestamp',
        'create index i on @ (at); insert into @ values (1, from_unixtime(86400))',
        columns,
      );
      const got = await readOnce({
        ...config,
        'db.timezone': 'Asia/Tokyo',
        'timestamp.initial': '-99999999',
      });
      expect([got.values, got.positions.at(-1).offset.timestamp]).toEqual([
        [{ id: 1, at: 86_400_000 }],
        86_400_000,
      ]);
    });

    it('resumes after an id beyond int64', async () => {
      const { name, config } = await db.table(
        'incrementing',
        'insert into @ values (~0 - 1)',
        'id bigint unsigned primary key',
      );
      Object.assign(config, { 'bigint.unsigned.handling.mode': 'precise', 'incrementing.column.name': 'id' });
      const { positions } = await readOnce(config);
      await db.exec(`insert into ${name} values (~0)`);
      expect((await readOnce(config, { positions })).ids().map(String)).toEqual(['18446744073709551615']);
    });

    it('waits for a statement that has taken its time and has no transaction yet', async () => {
      const { name, config } = await db.table('timestamp');
      const [gate, slow] = [await db.session(), await db.session()];
      await gate.query(`do get_lock('${name}', 0)`);
      const inserted = slow.query(`insert into ${name} (id) values (get_lock('${name}', 600))`);
      const waiting = "select 1 from information_schema.processlist where state = 'User lock'";
      await until('the insert to start', async () => (await db.server.query(waiting)).length > 0);
      await db.exec(`insert into ${name} (id) values (2)`);
      const got = await follow(config);
      await waitsFor(got, `running statement of connection ${slow.threadId}`);
      await Promise.all([gate.query(`do release_lock('${name}')`), inserted]);
      await until('the rows', () => got.records.length >= 2);
      expect(got.ids()).toEqual([1, 2]);
    });

    it('waits for a prepared transaction whose connection has gone, and not for a reader', async () => {
      const { name, config } = await db.table('incrementing');
      await db.exec(`xa start 'x'; ${db.inserting(name, 1)}; xa end 'x'; xa prepare 'x'`);
      await db.exec(db.inserting(name, 1));
      await (await db.session()).query(`begin; select * from ${name}`);
      const got = await follow(config);
      await waitsFor(got, 'prepared transaction');
      await db.exec("xa commit 'x'");
      await until('the rows', () => got.records.length >= 2);
      expect(got.ids()).toEqual([1, 2]);
    });

    it('asks for PROCESS, unless the guard is off', async () => {
      const grant =
        "create user app identified by 'pw'; grant select on shop.* to app; insert into @ () values ()";
      const { config } = await db.table('incrementing', grant);
      Object.assign(config, { 'connection.user': 'app', 'connection.password': 'pw' });
      await expect(readOnce(config)).rejects.toThrow(/GRANT PROCESS.*late.commit.guard=false/);
      expect((await readOnce({ ...config, 'late.commit.guard': 'false' })).ids()).toEqual([1]);
      await expect(readOnce({ ...config, 'connection.password': 'no' })).rejects.toThrow(
        /denied.*connection.password/,
      );
      await db.exec('grant process on *.* to app');
      expect((await readOnce(config)).ids()).toEqual([1]);
    });

    it.skipIf(flavour === 'mariadb')('uses TLS, and checks the certificate as the URL says', async () => {
      const trusted = `trustCertificateKeyStoreUrl=file:${db.server.dir}/data/ca.pem`;
      const cases = {
        '': true,
        'useSSL=false': false,
        'sslMode=REQUIRED': true,
        'verifyServerCertificate=true': 'FatalError',
        [`sslMode=VERIFY_CA&${trusted}`]: true,
        [`sslMode=VERIFY_IDENTITY&${trusted}`]: 'FatalError',
      };
      const encrypted = (parameters) =>
        readOnce(query("show status like 'Ssl_cipher'", `&${parameters}`)).then(
          ({ values }) => values[0].Value !== '',
          ({ name }) => name,
        );
      expect(await Promise.all(Object.keys(cases).map(encrypted))).toEqual(Object.values(cases));
    });

    it('keeps tables of one name in two databases apart', async () => {
      const { name, config } = await db.table(
        'incrementing',
        'create database old; create table old.@ like @; insert into @ () values (); insert into old.@ (id) values (5)',
      );
      expect((await readOnce(config)).ids()).toEqual([1]);
      expect((await readOnce({ ...config, 'catalog.pattern': 'ol_' })).ids()).toEqual([5]);
      config['table.whitelist'] = `shop.${name}, old.${name}`;
      await expect(readOnce(config)).rejects.toThrow(/would share the topic/);
      const { positions } = await readOnce({ ...config, 'topic.naming': 'schema.table' });
      expect(positions.map(({ partition, offset }) => [partition.table, offset.incrementing])).toEqual([
        [`old.${name}`, 5],
        [`shop.${name}`, 1],
      ]);
    });

    it("honours transaction.isolation.mode, and not the server's row limit", async () => {
      const { name, config } = await db.table('bulk', db.inserting('@', 3));
      await (await db.session()).query(`begin; ${db.inserting(name, 1)}`);
      await db.exec('set global sql_select_limit = 2');
      onTestFinished(() => db.exec('set global sql_select_limit = default'));
      expect((await readOnce(config)).values).toHaveLength(3);
      expect(
        (await readOnce({ ...config, 'transaction.isolation.mode': 'READ_UNCOMMITTED' })).values,
      ).toHaveLength(4);
    });

    it('keeps waiting for a server that is silent because it is working', async () => {
      const { values } = await readOnce(
        query("select sleep(2.5) id, 'it\\'s;' a # one; two", `&${db.oneSecond}`),
      );
      expect(values).toEqual([{ id: 0, a: "it's;" }]);
    });

    it('holds the server back while nobody pulls from 27 million rows', async () => {
      const { name } = await db.table('', db.inserting('@', 300));
      const { task } = await startSource(
        connector,
        query(`select a.id, repeat('x', 100) x from ${name} a, ${name} b, ${name} c`),
      );
      onTestFinished(() => task.close());
      await task.read(new AbortController().signal)[Symbol.asyncIterator]().next();
      const stalled = `select 1 from information_schema.processlist
        where info like '/* headrace-jdbc-source */%' and state in ('Sending to client', 'Writing to net')`;
      let looks = 0;
      await until(
        'the server to stall',
        async () => (looks = (await db.server.query(stalled)).length > 0 ? looks + 1 : 0) === 10,
      );
    });
  });
}

it('does not trust a list of transactions that InnoDB has cut short', () => {
  const list =
    'LIST OF TRANSACTIONS FOR EACH SESSION:\n---TRANSACTION 7, ACTIVE 1 sec\nMySQL thread id 9, x\n';
  const end = 'END OF INNODB MONITOR OUTPUT';
  expect([...writersIn(list + end)]).toEqual([['7', 'the open transaction of connection 9']]);
  expect([writersIn(list), writersIn(`${list}... truncated...\n${end}`)]).toEqual([undefined, undefined]);
});
