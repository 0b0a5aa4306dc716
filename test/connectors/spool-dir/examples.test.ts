import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { headrace } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';

const CONFIG = path.resolve(import.meta.dirname, '../../../config');

function workspace(...folders) {
  const cwd = tempDir();
  for (const folder of folders) fs.mkdirSync(path.join(cwd, folder));
  const run = (...args) => headrace(args, { cwd, env: { ...process.env, TZ: 'Pacific/Kiritimati' } });
  const consume = async (topic, ...more) =>
    (await run('consume', topic, '--from-beginning', '--until-end', '--data-dir', 'headrace-data', ...more))
      .stdout;
  return { cwd, run, consume };
}

it('examples/spool-dir loads a spreadsheet’s CSV, and keeps its bad row with the file and line', async () => {
  const { cwd, run, consume } = workspace('input', 'finished', 'error');
  fs.writeFileSync(
    `${cwd}/input/may.csv`,
    'Orders\r\nID;Customer;Placed\r\n9007199254740993;Zoë;02.01.1970\r\nx;y;z\r\n',
  );
  expect(await run('run', path.join(CONFIG, 'examples/spool-dir'), '--once')).toHaveProperty(
    'stderr',
    expect.stringContaining('Line 4'),
  );
  expect(await consume('orders')).toBe('{"id":9007199254740993,"customer":"Zoë","placed":1}\n');
  expect(await consume('bad-orders', '--json')).toMatch(/^(?=.*x;y;z).*Line 4 of \S*may\.csv/);
  expect(['input', 'finished'].map((folder) => fs.readdirSync(`${cwd}/${folder}`))).toEqual([
    [],
    ['may.csv'],
  ]);
});

it('halt.on.error fails the task once the file is in error.path', async () => {
  const { cwd, run, consume } = workspace('input', 'finished', 'error');
  const example = fs.readFileSync(path.join(CONFIG, 'examples/spool-dir/orders.properties'), 'utf8');
  fs.writeFileSync(`${cwd}/strict.properties`, example.replace(/^errors.*$/gm, ''));
  fs.writeFileSync(`${cwd}/input/may.csv`, 'id,placed\n1,1970-01-01\n2,01/02/2026\n');
  const { code, stdout, stderr } = await run('run', 'strict.properties', '--once');
  expect([code, fs.readdirSync(`${cwd}/error`)]).toEqual([1, ['may.csv']]);
  expect(stdout + stderr).toMatch(/Line 3 .*parser\.timestamp\.date\.formats/);
  expect(await consume('orders')).toBe('{"id":1,"customer":null,"placed":0}\n');
});

it('examples/logs follows a glob, keeps traces whole and routes by the records’ timestamps', async () => {
  const { cwd, run, consume } = workspace('logs');
  fs.writeFileSync(`${cwd}/logs/api.log`, '2026-01-01 boom\n\tat a.B\n');
  fs.writeFileSync(`${cwd}/logs/web.log`, '2026-01-01 fine\n');
  expect(await run('run', path.join(CONFIG, 'examples/logs'), '--once')).toMatchObject({ code: 0 });
  const lines = (await consume(`logs-${new Date().toISOString().slice(0, 7).replace('-', '')}`))
    .trim()
    .split('\n');
  expect(lines.sort()).toEqual([
    expect.stringContaining('boom\\n\\tat a.B'),
    expect.stringContaining('fine'),
  ]);
});
