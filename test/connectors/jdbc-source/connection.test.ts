import { execFileSync } from 'node:child_process';
import { beforeAll, describe, expect, it } from 'vitest';
import { FatalError, TransientError } from '../../../core/sdk/index.ts';
import { noPostgres } from '../../servers/postgres.ts';
import { freePort, handOver } from '../../servers/process.ts';
import { onPath } from '../../servers/programs.ts';
import { until } from '../../support/until.ts';
import { follow, readOnce, run, stallingProxy, usePostgres } from './harness.ts';

describe.skipIf(noPostgres)('JDBC source: connections', () => {
  const server = usePostgres();
  beforeAll(() =>
    server.query(
      `create table t (id serial); insert into t default values; create role app login password 'right'`,
    ),
  );
  const at = (url) => ({ 'connection.url': url, mode: 'incrementing', 'table.whitelist': 't' });
  const failure = (attempt) =>
    attempt.then(
      () => undefined,
      (error) => error,
    );

  it.each([
    ['app:wrong@', 'postgres', /password authentication failed.*connection.password/],
    ['app@', 'postgres', /asks for a password. Set connection.password/],
    ['app:right@', 'shop', /"shop" does not exist.*connection.url/],
    ['app:right@', 'postgres', /table "public.t": permission denied.*Grant/],
    ['app:right@', 'postgres?sslmode=require', /does not support SSL.*sslmode/],
  ])('fails for good, in one line, as %s on %s', async (login, database, message) => {
    const error = await failure(readOnce(at(`postgres://${login}127.0.0.1:${server.port}/${database}`)));
    expect(error).toBeInstanceOf(FatalError);
    expect(error.message).toMatch(message);
    expect(error.message).toMatch(new RegExp(`^PostgreSQL at 127.0.0.1:${server.port}[^\\n]*$`));
  });

  it('asks for a retry when nothing listens', async () => {
    const port = await freePort();
    const error = await failure(readOnce(at(`postgres://app@127.0.0.1:${port}/shop`)));
    expect(error).toBeInstanceOf(TransientError);
    expect(error.message).toMatch(new RegExp(`127.0.0.1:${port}.*ECONNREFUSED.*connection.url`));
  });

  it('times out on a server that stops answering, and resumes afterwards', async () => {
    const proxy = await stallingProxy(server.port);
    const url = `postgres://postgres@127.0.0.1:${proxy.port}/postgres`;
    const got = await follow(at(`${url}?socketTimeout=1`));
    await until('the first row', () => got.positions.length > 0);
    proxy.stalled = true;
    const error = await failure(got.done);
    expect(error).toBeInstanceOf(TransientError);
    expect(error.message).toMatch(/no answer for 1 s/);
    expect(await failure(readOnce(at(`${url}?connectTimeout=0.1`)))).toBeInstanceOf(TransientError);
    proxy.stalled = false;
    await server.query('insert into t default values');
    expect((await readOnce(at(url), { positions: got.positions })).ids()).toEqual([2]);
  });

  const slow = (seconds, parameters = '') => ({
    'connection.url': server.url() + parameters,
    mode: 'bulk',
    'topic.prefix': 'q',
    query: `select 1 id from pg_sleep(${seconds})`,
  });
  const sleeper = (seconds) =>
    until('the query to run', async () => {
      const sql = `select pid from pg_stat_activity where wait_event = 'PgSleep' and query like '%(${seconds})%'`;
      return (await server.query(sql))[0]?.pid;
    });

  it('keeps waiting for a server that is silent because it is working', async () => {
    expect((await readOnce(slow(1.5, '?socketTimeout=1'))).ids()).toEqual([1]);
  });

  it('asks for a retry when its connection is ended in mid-read', async () => {
    const got = await run(slow(600));
    await server.query('select pg_terminate_backend($1)', [await sleeper(600)]);
    expect(await failure(got.done)).toBeInstanceOf(TransientError);
  });

  it('stops in mid-read when told to', async () => {
    const got = await run(slow(601));
    await sleeper(601);
    await got.stop();
    expect([await failure(got.done), got.records]).toEqual([undefined, []]);
  });

  it.skipIf(!onPath('openssl'))('uses TLS, and checks the certificate as sslmode says', async () => {
    const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=other -keyout server.key -out server.crt';
    execFileSync('openssl', request.split(' '), { cwd: server.dir, stdio: 'ignore' });
    await server.query('alter system set ssl = on');
    await server.halt();
    handOver(server.dir);
    await server.resume();
    const query = 'select ssl from pg_stat_ssl where pid = pg_backend_pid()';
    const encrypted = (parameters) =>
      readOnce({ ...slow(0, `?${parameters}`), query }).then(
        ({ values }) => values[0].ssl,
        ({ name }) => name,
      );
    const root = `sslrootcert=${server.dir}/server.crt`;
    const cases = {
      '': true,
      'sslmode=disable': false,
      'sslmode=require': true,
      'sslmode=verify-ca': 'FatalError',
      [`sslmode=verify-ca&${root}`]: true,
      [`sslmode=verify-full&${root}`]: 'FatalError',
      [`sslmode=verify-ca&${root}.missing`]: 'FatalError',
    };
    expect(await Promise.all(Object.keys(cases).map(encrypted))).toEqual(Object.values(cases));
  });
});
