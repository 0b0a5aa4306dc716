import fs from 'node:fs';
import path from 'node:path';
import { expect, inject, it, onTestFinished } from 'vitest';
import { noPostgres, startPostgres } from '../servers/postgres.ts';
import { duck } from '../support/duckdb.ts';
import { headrace } from '../support/headrace.ts';
import { tempDir } from '../support/temp-dir.ts';
import { searchClient } from './pipeline.ts';

const config = path.resolve(import.meta.dirname, '../../config');
const searchUrl = inject('opensearch');

async function runCleanly(folder, cwd) {
  const { code, stderr } = await headrace(
    ['run', folder, '--once', '--worker-config', `${config}/worker.properties`, '--log-level', 'warn'],
    { cwd },
  );
  expect([code, stderr]).toEqual([0, '']);
}

it('has a test that names each example', () => {
  const root = path.resolve(import.meta.dirname, '..');
  const tests = fs.readdirSync(root, { recursive: true }).filter((name) => name.endsWith('.test.ts'));
  const text = tests.map((name) => fs.readFileSync(path.join(root, name), 'utf8')).join();
  expect(fs.readdirSync(`${config}/examples`).filter((name) => !text.includes(`examples/${name}`))).toEqual(
    [],
  );
});

it('runs the files example', async () => {
  const cwd = tempDir();
  fs.writeFileSync(`${cwd}/input.txt`, 'one\ntwo\n');
  await runCleanly(`${config}/examples/files`, cwd);
  expect(fs.readFileSync(`${cwd}/output.txt`, 'utf8')).toBe('one\ntwo\n');
});

it.skipIf(noPostgres || !searchUrl)(
  'runs the database example, with only its addresses changed',
  async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    await postgres.query(
      'create table orders (id serial primary key, total numeric(8,2)); insert into orders (total) values (1.25), (2.5)',
    );
    await fetch(`${searchUrl}/shop.orders`, { method: 'DELETE' });
    const cwd = tempDir();
    for (const name of fs.readdirSync(`${config}/examples/database`)) {
      const text = fs.readFileSync(`${config}/examples/database/${name}`, 'utf8');
      fs.writeFileSync(
        `${cwd}/${name}`,
        text.replace(':5432', `:${postgres.port}`).replace('http://127.0.0.1:9200', searchUrl),
      );
    }
    await runCleanly('.', cwd);
    expect(await duck(`select sum(total) as sum from '${cwd}/lake/**/*.parquet'`)).toEqual([{ sum: '3.75' }]);
    expect(await searchClient(searchUrl).count('shop.orders')).toBe(2);
  },
);

it.skipIf(noPostgres || !searchUrl)('runs the changes example, with only its addresses changed', async () => {
  const postgres = await startPostgres(['wal_level=logical']);
  onTestFinished(() => postgres.stop());
  await postgres.query(
    'create table orders (id int primary key, total numeric(8,2)); insert into orders values (1, 1.25), (2, 2.5)',
  );
  await fetch(`${searchUrl}/shop.public.orders`, { method: 'DELETE' });
  const cwd = tempDir();
  for (const name of fs.readdirSync(`${config}/examples/changes`)) {
    const text = fs.readFileSync(`${config}/examples/changes/${name}`, 'utf8');
    fs.writeFileSync(
      `${cwd}/${name}`,
      text.replace('5432', postgres.port).replace('http://127.0.0.1:9200', searchUrl),
    );
  }
  await runCleanly('.', cwd);
  await postgres.query('delete from orders where id = 1; update orders set total = 9.75');
  await runCleanly('.', cwd);
  expect((await searchClient(searchUrl).all('shop.public.orders')).map(({ _source }) => _source)).toEqual([
    { id: 2, total: 9.75 },
  ]);
});
