import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { expect, inject, it, onTestFinished } from 'vitest';
import { noPostgres, startPostgres } from '../servers/postgres.ts';
import { duck } from '../support/duckdb.ts';
import { headrace, runWorker, writeConfigs } from '../support/headrace.ts';
import { tempDir } from '../support/temp-dir.ts';
import { until } from '../support/until.ts';
import { freshPrefix, pipeline, searchClient } from './pipeline.ts';

// The Chinook sample database, by Luis Rocha (MIT), is not part of the project.
const script =
  process.env.HEADRACE_TEST_CHINOOK ??
  path.resolve(import.meta.dirname, '../../../shared/data/chinook/Chinook_PostgreSql.sql');
const noChinook = !fs.existsSync(script);
if (noChinook)
  console.warn('Skipping the Chinook test: set HEADRACE_TEST_CHINOOK to the path of Chinook_PostgreSql.sql.');
const searchUrl = inject('opensearch');

it.skipIf(noChinook || noPostgres || !searchUrl)(
  'takes Chinook into Parquet and a search index, value for value, and then a live row',
  async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    execFileSync(postgres.psql, ['-q', '-v', 'ON_ERROR_STOP=1', '-f', script, postgres.url()], {
      stdio: 'ignore',
    });
    const query = (sql) => postgres.query(sql, [], 'chinook');
    const [dir, prefix, search] = [tempDir(), freshPrefix(), searchClient(searchUrl)];
    const where = { jdbcUrl: postgres.jdbcUrl('chinook'), searchUrl, dir, prefix };
    const lake = { 'rotate.interval.ms': 2000 };
    const parquet = (topic) => `'${dir}/lake/topics/${prefix}${topic}/**/*.parquet'`;

    // A zone far from UTC shows any value that depends on the process's own.
    const options = { cwd: dir, env: { ...process.env, TZ: 'Pacific/Chatham' } };
    const configs = writeConfigs(dir, pipeline(where, { source: { mode: 'bulk', 'tasks.max': 2 }, lake }));
    const { code, stdout, stderr } = await headrace(['run', configs, '--once'], options);
    expect(code, stdout + stderr).toBe(0);

    const tables = await query(
      "select table_name::text as name, array_agg(column_name::text order by ordinal_position) as columns from information_schema.columns where table_schema = 'public' group by 1",
    );
    let total = 0;
    for (const { name, columns } of tables) {
      const asText = `select ${columns.map((column) => `${column}::text as ${column}`)} from`;
      const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();
      const expected = sorted(await query(`${asText} ${name}`));
      expect(
        sorted(
          await duck(
            `${asText} (select ${columns.map((column) => (column.endsWith('_date') ? `${column}::timestamp as ${column}` : column))} from ${parquet(name)})`,
          ),
        ),
      ).toEqual(expected);
      expect(await search.count(prefix + name)).toBe(expected.length);
      total += expected.length;
    }
    expect([tables.length, total]).toEqual([11, 15_607]);
    expect(
      await duck(`select typeof(any_value(total)) as type, sum(total) as sum from ${parquet('invoice')}`),
    ).toEqual([{ type: 'DECIMAL(10,2)', sum: '2328.60' }]);
    const [hit] = await search.find(`${prefix}track`, { match_phrase: { name: 'Balls to the Wall' } });
    expect(hit).toMatchObject({ _id: '2', _source: { track_id: 2, unit_price: 0.99 } });

    await headrace(['connectors', 'pause', 'database', '--data-dir', 'headrace-data'], options);
    const source = {
      mode: 'incrementing',
      'incrementing.column.name': 'invoice_id',
      'table.whitelist': 'invoice',
      'poll.interval.ms': 100,
      'topic.prefix': `${prefix}live.`,
    };
    const worker = await runWorker(
      [writeConfigs(dir, { invoices: pipeline(where, { source }).database })],
      options,
    );
    await until('the first poll', async () => (await search.count(`${prefix}live.invoice`)) === 412);
    await query(
      "insert into invoice (invoice_id, customer_id, invoice_date, total) values (413, 1, '2026-02-03 04:05:06', 12.34)",
    );
    const [found] = await until('the document', async () => {
      const hits = await search.find(`${prefix}live.invoice`, { ids: { values: ['413'] } });
      return hits.length > 0 && hits;
    });
    expect(found._source.total).toBe(12.34);
    const row = await until(
      'the Parquet row',
      async () =>
        (
          await duck(`select total from ${parquet('live.invoice')} where invoice_id = 413`).catch(() => [])
        )[0],
    );
    expect([row, worker.child.exitCode]).toEqual([{ total: '12.34' }, null]);
  },
  240_000,
);
