import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { lockDirectory } from '../../../core/broker/lock.ts';
import { openBroker } from '../../support/broker.ts';
import { faultyDisk, systemError } from '../../support/faulty-disk.ts';
import { tempDir } from '../../support/temp-dir.ts';

it.each([
  ['short', 'data'],
  ['long', 'long-'.repeat(40)],
])('is locked by a live process and free after a kill, with a %s path', async (_, name) => {
  const dir = path.join(tempDir(), name);
  fs.mkdirSync(dir);
  const module = new URL('../../../dist/core/broker/lock.js', import.meta.url).href;
  const script = `await (await import('${module}')).lockDirectory(process.argv[1]); console.log('held'); setInterval(() => {}, 1000);`;
  const holder = spawn(process.execPath, ['--input-type=module', '-e', script, dir]);
  try {
    await once(holder.stdout, 'data');
    await expect(openBroker({}, dir)).rejects.toThrow(`is in use by process ${holder.pid}`);
  } finally {
    holder.kill('SIGKILL');
    await once(holder, 'exit');
  }
  await (await openBroker({}, dir)).close();
  expect(fs.readdirSync(dir).filter((entry) => entry.startsWith('.lock'))).toEqual([]);
});

it('never lets two contenders both win', async () => {
  for (let round = 0; round < 20; round++) {
    const dir = tempDir();
    const results = await Promise.allSettled([lockDirectory(dir), lockDirectory(dir), lockDirectory(dir)]);
    const winners = results.filter(({ status }) => status === 'fulfilled');
    for (const { value: unlock } of winners) await unlock();
    expect(winners.length).toBeLessThanOrEqual(1);
  }
});

it.each([
  ['a newer format', 'headrace.json', '{"formatVersion":99}', /format version 99.*Upgrade Headrace/],
  ["Kafka's own data", 'meta.properties', 'version=1', /not a Headrace data directory/],
])('refuses %s untouched', async (_, file, content, message) => {
  const dir = tempDir();
  fs.writeFileSync(path.join(dir, file), content);
  await expect(openBroker({}, dir)).rejects.toThrow(message);
  expect(fs.readdirSync(dir)).toEqual([file]);
});

it('does not take a lost catalogue for an empty one', async () => {
  const { dataDir, close } = await openBroker();
  await close();
  fs.rmSync(path.join(dataDir, 'topics.json'));
  await expect(openBroker({}, dataDir)).rejects.toThrow(/topics.json is missing/);
});

it('says in one line why a folder cannot be used', async () => {
  const disk = faultyDisk();
  disk.intercept = () => Promise.reject(systemError('EACCES'));
  await expect(openBroker({}, tempDir(), disk)).rejects.toThrow(
    /^Cannot use .* may not write there\. Choose another with --data-dir\.$/,
  );
});

it('keeps its files private to their owner', async () => {
  const { broker, dataDir, produce, close } = await openBroker({}, path.join(tempDir(), 'new'));
  await broker.createTopic('t', {});
  await produce('t', 0, 'secret');
  await close();
  const entries = ['.', ...fs.readdirSync(dataDir, { recursive: true })];
  expect(entries).toContain('t-0/00000000000000000000.timeindex');
  expect(entries.filter((entry) => fs.statSync(path.join(dataDir, entry)).mode & 0o077)).toEqual([]);
});
