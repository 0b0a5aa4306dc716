import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { once } from 'node:events';
import { describe, expect, it } from 'vitest';
import { parseMysqlUrl } from '../../../connectors/sql/mysql/address.ts';
import { MysqlConnection } from '../../../connectors/sql/mysql/connection.ts';
import { FatalError, settingsFrom, TransientError } from '../../../core/sdk/index.ts';
import { startMysql } from '../../servers/mysql.ts';
import { handOver, serverDir } from '../../servers/process.ts';
import { headrace, writeConfigs } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';
import { brief, capture } from './harness.ts';

const T = 'create table t (id int primary key)';

/** One self-signed certificate for 127.0.0.1, which is its own authority and serves a client too, and a stranger's. */
export function makeCertificates() {
  const dir = serverDir('certificates');
  const openssl = (args) => execFileSync('openssl', args.split(' '), { cwd: dir, stdio: 'pipe' });
  for (const name of ['own', 'stranger'])
    openssl(
      `req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1 -keyout ${name}.key -out ${name}.pem`,
    );
  openssl('pkcs12 -export -in own.pem -inkey own.key -out own.p12 -passout pass:open-sesame');
  handOver(dir);
  const file = (name) => path.join(dir, name);
  const flags = [
    `--ssl-ca=${file('own.pem')}`,
    `--ssl-cert=${file('own.pem')}`,
    `--ssl-key=${file('own.key')}`,
  ];
  return { file, flags, remove: () => fs.rmSync(dir, { recursive: true, force: true }) };
}

/** It restarts the server and resets its binlog, so it runs last. */
export function serverSuite(server, isMariadb: boolean, certificates, flags: string[]) {
  const check = (c, more = {}) =>
    c.connector.check(
      settingsFrom(c.connector.config, { ...c.config, ...more }),
      { log: { warn() {}, warnOnce() {} } },
      new AbortController().signal,
    );

  async function asUser(privileges: string, setup = T, clause = '') {
    const c = await capture(server(), setup);
    await c.sql(
      `create user ${c.db}@'%' identified by 'change-me' ${clause}; grant ${privileges} on *.* to ${c.db}@'%'`,
    );
    Object.assign(c.config, {
      'database.user': c.db,
      'database.password': 'change-me',
      'database.ssl.mode': 'preferred',
    });
    return c;
  }
  const READER = 'select, replication slave, replication client';

  describe('checks and logins', () => {
    it('lists what is wrong, with statements that put it right', async () => {
      const c = await asUser('insert');
      await c.sql('set global binlog_format = mixed, global binlog_row_image = minimal');
      const statementsIn = async () =>
        (await check(c).catch((error) => error)).message.match(/(?<=[Rr]un: )[^;]+/g);
      const cures = await statementsIn();
      await server().query(cures.join(';'));
      expect(cures.map((cure) => cure.replace(/ (=|ON) .*|PERSIST |GLOBAL /g, ''))).toEqual([
        'SET binlog_format',
        'SET binlog_row_image',
        'GRANT REPLICATION CLIENT',
        'GRANT REPLICATION SLAVE',
      ]);
      await server().query((await statementsIn())[0]);
      await check(c);
      await expect(check(c, { 'database.server.id': '1' })).rejects.toThrow(
        /server's own.*database.server.id/,
      );
      const refusal = await check(c, { 'database.password': 'not-this-one' }).catch((error) => error);
      expect([refusal instanceof FatalError, refusal.message]).toEqual([
        true,
        expect.stringMatching(/^(?!.*not-this-one).*database.password/),
      ]);
    });

    it('fails when another reader takes its server id', async () => {
      const [one, other] = [
        await capture(server(), T, { 'database.server.id': '77' }),
        await capture(server(), T, { 'database.server.id': '77' }),
      ];
      const [first, second] = [
        await one.follow(),
        await until('the first reader', async () =>
          (await server().query('show processlist')).some(
            ({ Command, State }) => /Binlog Dump/.test(Command) && /sent all/.test(State),
          ),
        ).then(() => other.follow()),
      ];
      expect((await first.ended).message).toMatch(/same id.*database.server.id/);
      await second.stop();
    });

    it.each([
      [', lock tables', /locks the captured tables/],
      ['', /may take no lock/],
    ])('takes a snapshot without the global lock, given "%s"', async (more, notice) => {
      const c = await asUser(READER + more, `${T}; insert into t values (1)`);
      expect(brief(await c.run())).toBe('r1');
      expect(c.logged(notice)).toBe(true);
    });

    it.skipIf(isMariadb)(
      'makes a first caching_sha2_password login, with TLS or with leave to fetch the key',
      async () => {
        const c = await asUser(READER);
        const plain = { 'database.ssl.mode': 'disabled' };
        await expect(check(c, plain)).rejects.toThrow(/database.allowPublicKeyRetrieval=true/);
        await check(c, { ...plain, 'database.allowPublicKeyRetrieval': 'true' });
        await c.sql('flush privileges');
        await check(c);
      },
    );

    it.each([
      ['tlsVersions=TLSv1.2', 'TLSv1.2'],
      ['enabledSslProtocolSuites=TLSv1.3', 'TLSv1.3'],
      ['enabledTLSProtocols=TLSv1,TLSv1.1,TLSv1.2', 'TLSv1.2'],
    ])("speaks only the TLS that a URL's %s allows", async (parameter, version) => {
      const address = parseMysqlUrl(`//root@127.0.0.1:${server().port}?${parameter}`, true, isMariadb);
      const connection = await MysqlConnection.open(address, new AbortController().signal);
      const shown = await connection
        .first("show status like 'Ssl_version'", 'asking')
        .finally(connection.close);
      expect(shown[1]).toBe(version);
    });

    it('checks the server and proves the client as database.ssl.mode says', async () => {
      const c = await asUser(READER, `${T}; insert into t values (1)`, 'require x509');
      const { file } = certificates();
      const client = {
        'database.ssl.keystore': file('own.p12'),
        'database.ssl.keystore.password': 'open-sesame',
      };
      const trusting = (name, mode) => ({
        ...client,
        'database.ssl.truststore': file(name),
        'database.ssl.mode': mode,
      });
      await expect(check(c, { 'database.ssl.mode': 'required' })).rejects.toThrow(/Access denied/);
      await check(c, trusting('stranger.pem', 'required'));
      await expect(check(c, trusting('stranger.pem', 'verify_ca'))).rejects.toThrow(FatalError);
      await check(c, { ...trusting('own.pem', 'verify-ca'), 'database.hostname': 'localhost' });
      await expect(
        check(c, { ...trusting('own.pem', 'verify_identity'), 'database.hostname': 'localhost' }),
      ).rejects.toThrow(/database.ssl.mode/);
      expect(brief(await c.run({ more: trusting('own.pem', 'verify_identity') }))).toBe('r1');
    });

    it('runs a config of Debezium 1.x with only its address and login changed', async () => {
      const c = await asUser(`${READER}, reload`);
      await c.sql(
        'create database orders; create table orders.order_items (id int primary key); insert into orders.order_items values (1)',
      );
      const dir = tempDir();
      const config = {
        'connector.class': 'io.debezium.connector.mysql.MySqlConnector',
        ...Object.fromEntries(
          Object.entries(c.config).filter(([key]) => /hostname|port|user|password/.test(key)),
        ),
        'database.server.id': '184054',
        'database.server.name': 'datalake',
        'database.include.list': 'orders',
        'table.include.list': 'orders.order_items',
        'database.history.kafka.bootstrap.servers': 'kafka:9092',
        'database.history.kafka.topic': 'schema-changes.orders',
      };
      const args = [writeConfigs(dir, { 'mysql-connector': config }), '--data-dir', path.join(dir, 'data')];
      expect(await headrace(['run', ...args, '--once'])).toMatchObject({ code: 0 });
      await c.sql('update orders.order_items set id = 2');
      expect(await headrace(['run', ...args, '--once'])).toMatchObject({ code: 0 });
      const { stdout } = await headrace([
        'consume',
        'datalake.orders.order_items',
        '--from-beginning',
        '--until-end',
        ...args.slice(1),
      ]);
      expect(stdout.match(/"op":"."/g)).toEqual(['"op":"r"', '"op":"d"', '"op":"c"']);
    });
  });

  describe('a server that goes away', () => {
    it('is noticed when it falls silent', async () => {
      const sockets = [];
      const relay = net.createServer((near) => {
        const far = net.connect(server().port, '127.0.0.1');
        sockets.push(
          near.on('error', () => {}),
          far.on('error', () => {}),
        );
        near.pipe(far).pipe(near);
      });
      await once(relay.listen(0, '127.0.0.1'), 'listening');
      const c = await capture(server(), T, {
        'database.port': String(relay.address().port),
        'connect.keep.alive.interval.ms': '2000',
      });
      const running = await c.follow();
      for (const socket of sockets) socket.unpipe();
      expect(await running.ended).toMatchObject({
        name: 'TransientError',
        message: expect.stringMatching(/sent nothing/),
      });
      for (const socket of sockets) socket.destroy();
      relay.close();
    });

    it('is followed to another server by GTID, and no further than that server has come', async () => {
      const other = await startMysql(isMariadb ? 'mariadb' : 'mysql', [
        ...flags,
        '--server-id=2',
        '--log-bin=other',
        '--log-slave-updates',
      ]);
      try {
        const c = await capture(server(), T);
        await c.run();
        const [replica, source] = isMariadb ? ['slave', 'master'] : ['replica', 'source'];
        const gtids = async (of) =>
          Object.values(
            (await of.query(`select @@global.${isMariadb ? 'gtid_binlog_pos' : 'gtid_executed'}`))[0],
          )[0];
        const moved = { more: { 'database.port': String(other.port) } };
        await expect(c.run(moved)).rejects.toThrow(/lacks transactions that were already captured/);
        await other.query(`set sql_log_bin = 0; create database ${c.db}; use ${c.db}; ${T};
          set global ${isMariadb ? 'gtid_slave_pos' : 'gtid_purged'} = '${await gtids(server())}';
          change ${isMariadb ? 'master' : 'replication source'} to ${source}_host = '127.0.0.1', ${source}_port = ${server().port}, ${source}_user = 'root',
            ${isMariadb ? 'master_use_gtid = slave_pos' : 'source_auto_position = 1'}; start ${replica}`);
        await c.sql('insert into t values (1); alter table t add a int');
        expect(brief(await c.run())).toBe('c1');
        await c.sql('insert into t values (2, 2)');
        await until('the replica', async () => (await other.query(`select * from ${c.db}.t`)).length === 2);
        await other.query(`stop ${replica}; insert into ${c.db}.t values (3, 3)`);
        await c.run({ ...moved, stop: () => true });
        expect(brief(await c.run(moved))).toBe('c2 c3');
        expect(c.offset().file).toMatch(/^other\./);
        await expect(c.run()).rejects.toThrow(/lacks transactions/);
      } finally {
        await other.stop();
      }
    });

    it('is read on after a restart, by file where there are no GTIDs, and not after a reset', async () => {
      const c = await capture(server(), T);
      const running = await c.follow();
      await c.sql('insert into t values (1)');
      await server().halt();
      expect(await running.ended).toBeInstanceOf(TransientError);
      await expect(c.run()).rejects.toThrow(TransientError);
      await server().resume(isMariadb ? ['--lower-case-table-names=1'] : []);
      await c.sql(
        isMariadb
          ? 'alter table T modify ID bigint; alter table T rename column ID to id; insert into T values (2)'
          : `create table plain (id int) engine = MyISAM;
 begin; insert into t values (2); savepoint s; insert into t values (3); insert into plain values (null); rollback to s; commit; drop table plain`,
      );
      await c.run();
      expect(c.replayed('t')).toEqual(await c.rows('t'));
      expect(c.offset().gtids === undefined).toBe(!isMariadb);
      await c.snapshot('t');
      expect(brief(await c.run({ more: { 'database.ssl.mode': 'preferred' } }))).toBe('r1 r2');
      await c.sql(isMariadb ? 'reset master' : 'reset binary logs and gtids');
      await expect(c.run()).rejects.toThrow(/reset or restored/);
    });

    it.skipIf(!isMariadb)('is refused when it keeps no binlog, or has no TLS to offer', async () => {
      const c = await capture(server(), T);
      await server().halt();
      await server().resume(['--skip-log-bin']);
      await expect(check(c)).rejects.toThrow(/log_bin is OFF.*Amazon RDS/);
      await expect(check(c, { 'database.ssl.mode': 'required' })).rejects.toThrow(/database.ssl.mode/);
    });
  });
}
