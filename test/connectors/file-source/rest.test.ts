import fs from 'node:fs';
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { until } from '../../support/until.ts';
import { logFile } from './tail.ts';

// The task's clock moves only when a test moves it. It starts on a whole second, at which the file is a minute old.
beforeEach(() => {
  const now = Math.ceil(Date.now() / 1000) * 1000 + 60_000;
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'], now });
});
afterEach(() => vi.useRealTimers());

const waiting = () => until('the task to wait', () => vi.getTimerCount() === 1);

it('looks at a quiet file once a second, and at once when it is written to', async () => {
  const log = logFile();
  log.append('first\n');
  await log.follow();
  await waiting();
  const began = Date.now();
  vi.advanceTimersToNextTimer();
  expect(Date.now() - began).toBe(1000);

  await waiting();
  log.append('second\n');
  await log.arrived(2);
  expect(log.lines).toEqual(['first', 'second']);
});

it('finds a line within a second where the system reports no changes', async () => {
  const watch = vi.spyOn(fs, 'watch').mockImplementation(() => {
    throw Object.assign(new Error('No watches are left.'), { code: 'ENOSPC' });
  });
  onTestFinished(() => watch.mockRestore());
  const log = logFile();
  log.append('first\n');
  await log.follow();
  await waiting();
  log.append('second\n');
  vi.advanceTimersByTime(1000);
  await log.arrived(2);
  expect(log.lines).toEqual(['first', 'second']);
});

it('goes on to a file that a link now leads to, of which the system reports nothing', async () => {
  const log = logFile();
  for (const name of ['one', 'two']) fs.writeFileSync(`${log.file}-${name}`, `${name}\n`);
  fs.symlinkSync(`${log.file}-one`, log.file);
  await log.follow();
  await waiting();
  fs.symlinkSync(`${log.file}-two`, `${log.file}-link`);
  fs.renameSync(`${log.file}-link`, log.file);
  vi.advanceTimersByTime(1000);
  await log.arrived(2);
  expect(log.lines).toEqual(['one', 'two']);
});

it('delivers an unfinished line at the first look after its time is up', async () => {
  const log = logFile({ 'file.complete.after.ms': '120000' });
  log.append('no newline');
  await log.follow();
  await waiting();
  expect(log.lines).toEqual([]);
  vi.advanceTimersByTime(70_000);
  await log.arrived(1);
  expect(log.lines).toEqual(['no newline']);
});
