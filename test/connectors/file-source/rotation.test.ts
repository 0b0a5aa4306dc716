import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { FatalError, TransientError } from '../../../core/sdk/index.ts';
import { until } from '../../support/until.ts';
import { gzip, logFile, ROTATIONS } from './tail.ts';

const numbered = (from, to) => Array.from({ length: to - from }, (_, n) => `line ${from + n} of the log`);
const text = (from, to) => `${numbered(from, to).join('\n')}\n`;

describe.each(Object.entries(ROTATIONS))('rotation by %s', (_name, rotate) => {
  it('gives every line once while running', async () => {
    const log = logFile();
    log.append(text(0, 100));
    const { seen } = await log.follow();
    await log.arrived(100);
    log.append(text(100, 110).trimEnd());
    rotate(log.file);
    log.append(text(110, 120));
    rotate(log.file);
    log.append(text(120, 400));
    await log.arrived(400);
    expect(log.lines).toEqual(numbered(0, 400));
    expect(seen.logs).toEqual([]);
  });

  it('gives every line once when several behind, and stopped after every batch', async () => {
    const log = logFile({ 'batch.size': '70' });
    log.append('from before the connector\n');
    rotate(log.file);
    log.append(text(0, 5));
    await log.once();
    for (let from = 5; from < 405; from += 100) {
      log.append(text(from, from + 100));
      rotate(log.file);
    }
    rotate(log.file);
    log.append(text(405, 410));
    for (let run = 0; run < 12; run++) {
      const { logs } = await log.once({ afterBatch: ({ records }) => records.length > 0 });
      expect(logs).toEqual([]);
    }
    expect(log.lines).toEqual(numbered(0, 410));
  });

  it('finds lines that were written and rotated away before any was read', async () => {
    const log = logFile();
    log.append('');
    await log.once();
    log.append('one\n');
    rotate(log.file);
    await log.once();
    log.append('two\n');
    rotate(log.file);
    await log.once();
    expect(log.lines).toEqual(['one', 'two']);
  });

  it('tells apart files that start with the same header', async () => {
    const log = logFile();
    log.append('id,name\n');
    fs.utimesSync(log.file, 1000, 1000);
    await log.once();
    log.append('1,a\n');
    rotate(log.file);
    log.append('other\n');
    rotate(log.file);
    log.append('id,name\n2,b\n');
    rotate(log.file);
    log.append('id,name\n3,c\n');
    await log.once();
    expect(log.lines).toEqual(['id,name', '1,a', 'other', 'id,name', '2,b', 'id,name', '3,c']);
  });
});

it('resumes deep inside a large gzip file', async () => {
  const log = logFile({ 'batch.size': '30000' });
  log.append(text(0, 150_000));
  await log.once({ afterBatch: () => log.lines.length > 70_000 });
  ROTATIONS['rename and gzip'](log.file);
  await log.once();
  expect(log.lines.join('\n') === numbered(0, 150_000).join('\n')).toBe(true);
});

it('keeps reading a renamed file that its writer still holds', async () => {
  const log = logFile();
  log.append('one\nt');
  await log.follow();
  await log.arrived(1);
  ROTATIONS.rename(log.file);
  fs.appendFileSync(`${log.file}.1`, 'wo\nthr');
  await log.arrived(2);
  fs.appendFileSync(`${log.file}.1`, 'ee\n');
  log.append('four\n');
  await log.arrived(4);
  expect(log.lines).toEqual(['one', 'two', 'three', 'four']);
});

it('reads a new file on an old inode from its start, and warns that the old one is gone', async () => {
  const log = logFile();
  log.append(text(0, 100));
  await log.once();
  const { ino } = fs.statSync(log.file);
  // The same first kilobyte, so only the bytes before the position differ.
  fs.writeFileSync(log.file, text(0, 90) + text(500, 600));
  expect(fs.statSync(log.file).ino).toBe(ino);
  const { logs, counters } = await log.once();
  expect(log.lines.slice(100)).toEqual([...numbered(0, 90), ...numbered(500, 600)]);
  expect(logs).toEqual([{ level: 'warn', message: expect.stringContaining('no rotated copy') }]);
  expect(counters).toEqual({ 'files.lost': 1 });
});

it('carries on in a file that was restored to another inode', async () => {
  const log = logFile();
  log.append(text(0, 100));
  await log.once();
  fs.writeFileSync(`${log.file}~`, text(0, 110));
  fs.renameSync(`${log.file}~`, log.file);
  await log.once();
  expect(log.lines).toEqual(numbered(0, 110));
});

it('skips the hole that a writer without O_APPEND leaves after a truncation', async () => {
  const log = logFile();
  const writer = fs.openSync(log.file, 'w');
  fs.writeSync(writer, text(0, 60_000));
  await log.once();
  ROTATIONS['copy and truncate'](log.file);
  fs.writeSync(writer, 'after\n');
  fs.closeSync(writer);
  await log.once();
  expect(log.lines.slice(60_000)).toEqual(['after']);
});

it('leaves other logs with similar names alone', async () => {
  const log = logFile();
  log.append('one\n');
  await log.once();
  ROTATIONS.rename(log.file);
  for (const name of ['app-2.log', 'app.log.bak', 'apple.log.1']) {
    fs.writeFileSync(log.file.replace('app.log', name), 'foreign\n');
  }
  log.append('two\n');
  await log.once();
  expect(log.lines).toEqual(['one', 'two']);
});

it('reads the plain file while its compressed twin is unfinished', async () => {
  const log = logFile();
  log.append('one\n');
  await log.once();
  log.append('two\n');
  ROTATIONS.rename(log.file);
  fs.writeFileSync(`${log.file}.1.gz`, Buffer.of(0x1f, 0x8b));
  await log.once();
  expect(log.lines).toEqual(['one', 'two']);
});

it('does not pass over a rotated file that it cannot decompress', async () => {
  const log = logFile();
  log.append('one\n');
  await log.once();
  log.append(text(0, 100));
  ROTATIONS.rename(log.file);
  gzip(`${log.file}.1`);
  fs.truncateSync(`${log.file}.1.gz`, 30);
  await expect(log.once()).rejects.toThrow(TransientError);
  fs.renameSync(`${log.file}.1.gz`, `${log.file}.1.zst`);
  await expect(log.once()).rejects.toThrow(FatalError);
  await expect(log.once()).rejects.toThrow(/app\.log\.1\.zst.*Decompress it/);
});

it('closes every file that it opened', async () => {
  const log = logFile();
  log.append('one\n');
  await log.once();
  ROTATIONS['rename and gzip'](log.file);
  log.append('two\n');
  const { stop } = await log.follow();
  await until('both lines', () => log.lines.length === 2);
  await stop();
  const held = fs.readdirSync('/dev/fd').map((fd) => fs.statSync(`/dev/fd/${fd}`, { throwIfNoEntry: false }));
  const ours = [log.file, `${log.file}.1.gz`].map((file) => fs.statSync(file));
  expect(
    held.filter((stats) => ours.some(({ ino, dev }) => stats?.ino === ino && stats.dev === dev)),
  ).toEqual([]);
});
