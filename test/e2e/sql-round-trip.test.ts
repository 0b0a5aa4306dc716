import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { noMysql, startMysql } from '../servers/mysql.ts';
import { noPostgres, startPostgres } from '../servers/postgres.ts';
import { headrace, writeConfigs } from '../support/headrace.ts';
import { tempDir } from '../support/temp-dir.ts';

// The Chinook sample database, by Luis Rocha (MIT), is not part of the project.
const script =
  process.env.HEADRACE_TEST_CHINOOK ??
  path.resolve(import.meta.dirname, '../../../shared/data/chinook/Chinook_PostgreSql.sql');
const noChinook = !fs.existsSync(script);
if (noChinook)
  console.warn('Skipping the Chinook trip: set HEADRACE_TEST_CHINOOK to the path of Chinook_PostgreSql.sql.');

describe.skipIf(noPostgres || noMysql)('Postgres → MySQL → SQLite → Postgres', () => {
  let postgres, mysql;
  beforeAll(async () => void ([postgres, mysql] = await Promise.all([startPostgres(), startMysql()])));
  afterAll(() => Promise.all([postgres?.stop(), mysql?.stop()]));

  /** Takes every table of a database round, compares the ends, and gives the count of rows. */
  async function roundTrip(name) {
    const back = `${name}_back`;
    await postgres.query(`create database ${back}`);
    await mysql.query(`create database ${name}`);
    const stops = [
      postgres.jdbcUrl(name),
      `jdbc:mysql://127.0.0.1:${mysql.port}/${name}?user=root`,
      `jdbc:sqlite:${tempDir()}/${name}.db`,
      postgres.jdbcUrl(back),
    ];
    for (let leg = 0; leg < 3; leg++) {
      const cwd = tempDir();
      const configs = writeConfigs(cwd, {
        source: {
          'connector.class': 'JdbcSource',
          'connection.url': stops[leg],
          mode: 'bulk',
          'key.mode': 'primary_key',
        },
        sink: {
          ...{ 'connector.class': 'JdbcSink', 'connection.url': stops[leg + 1], 'topics.regex': '.*' },
          ...{ 'auto.create': true, 'insert.mode': 'upsert', 'pk.mode': 'record_key' },
        },
      });
      // A zone far from UTC shows any value that depends on the process's own.
      const env = { ...process.env, TZ: 'Pacific/Chatham' };
      const { code, stdout, stderr } = await headrace(['run', configs, '--once'], { cwd, env });
      expect(code, stdout + stderr).toBe(0);
    }

    const listing = "select quote_ident(tablename) as name from pg_tables where schemaname = 'public'";
    let total = 0;
    for (const table of await postgres.query(listing, [], name)) {
      const read = (from) =>
        postgres.query(`select to_jsonb(t)::text from ${table.name} t order by 1`, [], from);
      const expected = await read(name);
      expect(await read(back), table.name).toEqual(expected);
      total += expected.length;
    }
    return total;
  }

  it('ends with equal values in a table of awkward ones', async () => {
    await postgres.query('create database awkward');
    await postgres.query(
      `create table "Odd" (id bigint, "a Key" text, "select" text, price numeric(30,8), ratio float8, raw bytea,
         day date, at timestamp(3), primary key (id, "a Key"));
       insert into "Odd" values
         (9223372036854775807, 'a', E'it''s \\\\ \\t\\n 😀', 1234567890123456789012.00000001, 0.30000000000000004,
           '\\x00ff', '1900-01-01', '1969-12-31 23:59:59.999'),
         (9223372036854775807, 'A', '007', -0.5, 1e-300, '', '9999-12-31', '2024-03-31 02:30'),
         (-1, '', null, null, null, null, null, null)`,
      undefined,
      'awkward',
    );
    expect(await roundTrip('awkward')).toBe(3);
  }, 300_000);

  it.skipIf(noChinook)(
    'ends with equal values in every row of Chinook',
    async () => {
      execFileSync(postgres.psql, ['-q', '-v', 'ON_ERROR_STOP=1', '-f', script, postgres.url()], {
        stdio: 'ignore',
      });
      expect(await roundTrip('chinook')).toBe(15_607);
    },
    300_000,
  );
});
