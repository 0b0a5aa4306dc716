import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { pgbouncer, startPgBouncer } from '../../servers/pgbouncer.ts';
import { noPostgres, startPostgres } from '../../servers/postgres.ts';
import { handOver } from '../../servers/process.ts';
import { missing, onPath } from '../../servers/programs.ts';
import { brief, database, fill, ORDERS, ownServer, usePostgres } from './harness.ts';

/** What `check` says, which must be what a task says. */
async function problem(db) {
  const checked = await db.hook('check').then(
    () => undefined,
    (error) => error,
  );
  expect((await db.failure())?.message).toBe(checked?.message);
  return checked;
}

const statements = ({ message }) => message.match(/\b(ALTER|GRANT|CREATE) (?!rds_)[^;]+;/g);

describe.skipIf(noPostgres)('checks before starting', () => {
  const server = usePostgres();
  const asRole = async (schema, attributes = '') => {
    const db = await database(server, schema);
    await db.sql(`create role ${db.name} login password 'change-me' ${attributes}`);
    Object.assign(db.config, { 'database.user': db.name, 'database.password': 'change-me' });
    return db;
  };

  it('change nothing on a server that is ready', async () => {
    const db = await database(server, ORDERS);
    await db.hook('check');
    expect([await db.slot(), await db.published()]).toEqual([undefined, []]);
  });

  it('warn of a published table with no replica identity, and of a captured one that is not published', async () => {
    const db = await database(
      server,
      `${ORDERS} create table scratch (n int); create publication dbz_publication for table scratch`,
    );
    await db.hook('check');
    for (const warnings of [db.hookWarnings.join('\n'), (await db.once()).warnings()]) {
      expect(warnings).toContain('ALTER TABLE "public"."scratch" REPLICA IDENTITY FULL;');
      expect(warnings).toContain('ADD TABLE ONLY "public"."orders";');
    }
  });

  it("print the statements that mend the server's settings, and those work", async () => {
    const bare = await ownServer(startPostgres());
    const db = await database(bare, ORDERS + fill(1, 1));
    const restart = (...sql) =>
      sql
        .reduce((last, each) => last.then(() => bare.query(each)), Promise.resolve())
        .then(bare.halt)
        .then(bare.resume);
    const level = await problem(db);
    expect(level.message).toMatch(
      /wal_level is replica.*rds.logical_replication=1.*cloudsql.logical_decoding/,
    );
    await restart(
      ...statements(level),
      'alter system set max_wal_senders = 0',
      'alter system set max_replication_slots = 1',
    );
    const senders = await problem(db);
    expect(senders.message).toContain('ALTER SYSTEM SET max_wal_senders = 5;');
    await restart(...statements(senders), "select pg_create_physical_replication_slot('forgotten')");
    const slots = await problem(db);
    expect(slots.message).toMatch(/All 1 replication slots are taken.*forgotten/);
    await restart(...statements(slots));
    expect((await db.once()).ops()).toEqual(['r1']);
  });

  it('print the statements that a role which owns nothing needs, and those are enough', async () => {
    const db = await asRole(
      `create schema sales; set search_path = sales; ${ORDERS}${fill(1, 1)} alter table orders enable row level security`,
    );
    const seen = [];
    for (let error; (error = await problem(db));) {
      seen.push(...statements(error).map((statement) => statement.replaceAll(db.name, 'r')));
      for (const statement of statements(error)) await db.sql(statement);
    }
    expect(seen).toEqual([
      'ALTER ROLE "r" REPLICATION;',
      'CREATE PUBLICATION "dbz_publication" FOR TABLE ONLY "sales"."orders";',
      'GRANT USAGE ON SCHEMA "sales" TO "r";',
      'GRANT SELECT ON "sales"."orders" TO "r";',
      'ALTER ROLE "r" BYPASSRLS;',
    ]);
    expect(db.records.map(brief)).toEqual(['r1']);
  });

  it('pass for a reader with a slot and publication that someone else made, and only the columns it needs', async () => {
    const db = await asRole(
      `create table orders (id int primary key, note text, secret text); ${fill(1, 1)} create publication dbz_publication for table orders`,
      'replication',
    );
    await db.sql(`grant select (id, note) on orders to ${db.name}`);
    await db.sql(`select pg_create_logical_replication_slot('${db.name}', 'pgoutput')`);
    Object.assign(db.config, {
      'column.exclude.list': '.*secret',
      'publication.autocreate.mode': 'filtered',
      'replica.identity.autoset.values': '.*:FULL',
    });
    expect((await db.once()).warnings()).toContain('REPLICA IDENTITY FULL;');
    await db.sql("update orders set note = 'new'; create table later (id int primary key)");
    const got = await db.once();
    expect([got.rows(), got.warnings()]).toEqual([
      [{ id: 1, note: 'new' }],
      expect.stringMatching(/does not own.*ADD TABLE ONLY "public"."later";/),
    ]);
  });

  it('let no policy hide rows from a snapshot that is under way', async () => {
    const db = await asRole(
      `${ORDERS}${fill(1, 2)} create publication dbz_publication for table orders; grant select on orders to public`,
      'replication',
    );
    await db.once({ stopAt: () => true });
    await db.sql('alter table orders enable row level security; create policy one on orders using (id = 1)');
    expect(await db.failure()).toMatchObject({
      name: 'FatalError',
      message: expect.stringContaining('row-level security'),
    });
  });

  it("name this connector's keys for a wrong login or database", async () => {
    const db = await asRole('');
    const message = async (config) => (await db.failure({ config })).message;
    expect(await message({ 'database.password': 'wrong' })).toMatch(
      /Correct database.user and database.password\.$/,
    );
    expect(await message({ 'database.password': '' })).toMatch(/Set database.password\.$/);
    expect(await message({ 'database.dbname': 'nowhere' })).toMatch(/database.dbname\.$/);
  });

  it.skipIf(missing('PgBouncer', pgbouncer)).each([[[]], [['ignore_startup_parameters = replication']]])(
    'recognise a pooler with %j, or replicate through one that can',
    async (settings) => {
      const db = await database(server, ORDERS + fill(1, 1));
      db.config['database.port'] = String((await ownServer(startPgBouncer(server.port, settings))).port);
      const [, minor] = /PgBouncer 1\.(\d+)/.exec(execFileSync(pgbouncer, ['--version']));
      const error = await problem(db);
      if (Number(minor) >= 23) expect(db.records.map(brief)).toEqual(['r1']);
      else
        expect(error).toMatchObject({
          name: 'FatalError',
          message: expect.stringMatching(/pooler.*database.hostname/),
        });
    },
  );

  it.skipIf(missing('openssl', onPath('openssl')))(
    'follow database.sslmode, and log in by certificate',
    async () => {
      const secure = await ownServer(startPostgres(['wal_level=logical']));
      const db = await database(secure, `${ORDERS}${fill(1, 1)} create role certified login superuser`);
      expect((await db.failure({ config: { 'database.sslmode': 'require' } })).message).toContain(
        'database.sslmode',
      );
      for (const [file, name, key] of [
        ['server', 'other', '-nodes'],
        ['client', 'certified', '-passout pass:change-me'],
      ]) {
        const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 ${key} -subj /CN=${name} -keyout ${file}.key -out ${file}.crt`;
        execFileSync('openssl', request.split(' '), { cwd: secure.dir, stdio: 'ignore' });
      }
      fs.appendFileSync(`${secure.dir}/postgresql.conf`, "ssl = on\nssl_ca_file = 'client.crt'\n");
      fs.writeFileSync(
        `${secure.dir}/pg_hba.conf`,
        'host all postgres 127.0.0.1/32 trust\nhostssl all certified 127.0.0.1/32 cert\n',
      );
      await secure.halt();
      handOver(secure.dir);
      await secure.resume();
      Object.assign(db.config, {
        'database.user': 'certified',
        'database.sslmode': 'verify-ca',
        'database.sslrootcert': `${secure.dir}/server.crt`,
        'database.sslcert': `${secure.dir}/client.crt`,
        'database.sslkey': `${secure.dir}/client.key`,
        'database.sslpassword': 'change-me',
      });
      await db.once();
      await db.sql(fill(2, 2));
      await db.once();
      expect(db.records.map(brief)).toEqual(['r1', 'c2']);
      for (const [config, key] of [
        [{ 'database.sslmode': 'verify-full' }, 'database.sslmode'],
        [{ 'database.sslmode': 'disable' }, 'database.sslmode'],
        [{ 'database.sslrootcert': '' }, 'database.sslrootcert'],
        [{ 'database.sslpassword': 'wrong' }, 'database.sslkey'],
      ]) {
        expect(await db.failure({ config })).toMatchObject({
          name: 'FatalError',
          message: expect.stringContaining(key),
        });
      }
    },
  );
});
