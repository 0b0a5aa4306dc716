import { execSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, it } from 'vitest';
import { duck } from '../support/duckdb.ts';
import { launch } from '../support/headrace.ts';
import { tempDir } from '../support/temp-dir.ts';
import { until } from '../support/until.ts';

const commandsIn = (text) => text.match(/(?<=^ {2})(node|curl) .*$/gm);

it('takes every order from PGlite into Parquet, and prints next steps that work when pasted', async () => {
  const tmp = `${tempDir()}/with space`;
  fs.mkdirSync(tmp);
  const demo = launch(['demo'], { env: { ...process.env, TMPDIR: tmp } });
  await until('the next steps', () => demo.output.stdout.includes('Ctrl-C stops'), 110_000);
  const [dir] = fs.readdirSync(tmp).map((name) => `${tmp}/${name}`);
  const opening = demo.output.stdout;
  expect(opening).toMatch(/id +product +quantity +total +town +placed_at\n\d+ /);

  const paste = (command) => execSync(command, { cwd: '/', encoding: 'utf8' });
  const [list, consume, create, curl] = commandsIn(opening);
  expect(paste(list)).toMatch(/shop-source +source +RUNNING/);
  expect(JSON.parse(paste(consume).split('\n')[0]).payload.id).toBe(1);
  expect(paste(create)).toBe('orders-to-text: created.\n');
  expect((await (await fetch(curl.split(' ')[1])).json()).connector.state).toBe('RUNNING');
  await until(
    'the new sink',
    () => fs.existsSync(`${dir}/orders.txt`) && fs.statSync(`${dir}/orders.txt`).size > 0,
  );

  const { code, stdout, stderr } = await demo.kill('SIGINT');
  const placed = Number(/Stopped\. [\d,]+ of ([\d,]+) orders/.exec(stdout)[1].replace(',', ''));
  expect([code, stderr]).toEqual([0, '']);
  expect(placed).toBeGreaterThan(2000);
  const read = await duck(
    `select count(*)::int n, count(distinct id)::int ids, typeof(any_value(total)) as type from '${dir}/lake/topics/shop.orders/**/*.parquet'`,
  );
  expect(read).toEqual([{ n: placed, ids: placed, type: 'DECIMAL(10,2)' }]);
  expect(commandsIn(stdout.slice(opening.length)).map(paste)).toEqual([
    expect.stringContaining('shop.orders'),
    expect.stringContaining(': valid'),
  ]);
}, 180_000);
