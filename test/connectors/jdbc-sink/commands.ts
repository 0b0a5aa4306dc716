import path from 'node:path';
import { expect, it } from 'vitest';
import { range } from '../../../core/testing/check.ts';
import { headrace, launch, runWorker, writeConfigs } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';
import { freshName } from './databases.ts';

const PLAIN_JSON = {
  'connector.class': 'JdbcSink',
  'value.converter': 'org.apache.kafka.connect.json.JsonConverter',
  'value.converter.schemas.enable': 'false',
};
const lines = (ids) => ids.map((id) => `{"id":${id}}\n`).join('');

/** Through the built command. */
export function commandTests(name: string, database): void {
  const count = async (table) => Number((await database().sql(`select count(*) from ${table}`))[0][0]);

  it('inserts each record once though it is killed twice on the way', async () => {
    const [dir, table, total] = [tempDir(), freshName(), 30_000];
    const data = ['--data-dir', path.join(dir, 'data')];
    await database().sql(`create table ${table} (id int)`);
    const produced = await headrace(['produce', table, ...data], { input: lines(range(1, total)) });
    expect(produced.code, produced.stderr).toBe(0);
    const configs = writeConfigs(dir, {
      once: {
        ...{ ...PLAIN_JSON, 'connection.url': database().url, topics: table, 'exactly.once': 'true' },
        // Small statements keep the sink at work for long enough to be caught.
        'batch.size': 5,
      },
    });
    const counts = [0];
    for (let kills = 0; kills < 2; kills++) {
      const worker = launch(['run', configs, '--once', ...data]);
      await until(
        'more rows',
        async () => worker.child.exitCode !== null || (await count(table)) > counts.at(-1),
      );
      await worker.kill('SIGKILL');
      counts.push(await count(table));
    }
    expect(counts[1]).toBeGreaterThan(0);
    expect(counts[1], 'the first kill must land in mid-load').toBeLessThan(total);
    const { code, stdout, stderr } = await headrace(['run', configs, '--once', ...data]);
    expect(code, stdout + stderr).toBe(0);
    expect(await database().sql(`select count(*), count(distinct id) from ${table}`)).toEqual([
      [`${total}`, `${total}`],
    ]);
  });

  if (name !== 'postgres') return;

  it('resumes by itself after the database was down, and writes no row twice', async () => {
    const [dir, table, { server, sql, url }] = [tempDir(), freshName(), database()];
    await sql(`create table ${table} (id int primary key)`);
    const configs = writeConfigs(dir, { rows: { ...PLAIN_JSON, 'connection.url': url, topics: table } });
    const worker = await runWorker([configs], { cwd: dir });
    await worker.cli(['produce', table], { input: lines([1, 2]) });
    await until('the first rows', async () => (await count(table)) === 2);
    await server.halt();
    await worker.cli(['produce', table], { input: lines([3, 4]) });
    await until('a retry', () => worker.output.stderr.includes('Check that the server is up'));
    await server.resume();
    await until('the other rows', async () => (await count(table)) === 4);
    const status = () => worker.get('/connectors/rows/status');
    await until('the task to run', async () => (await status()).tasks[0].state === 'RUNNING');
  });
}
