import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { describe, expect, it } from 'vitest';
import connector from '../../../connectors/file-source/index.ts';
import { sourceChecks } from '../../../core/testing/index.ts';
import { startSource } from '../../support/task-context.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';
import { driven } from './source.ts';
import { ROTATIONS } from './tail.ts';

function folder(pattern, config = {}) {
  const dir = tempDir();
  const at = (name) => path.join(dir, name);
  const append = (name, bytes) => {
    fs.mkdirSync(path.dirname(at(name)), { recursive: true });
    fs.appendFileSync(at(name), bytes);
  };
  const all = { file: at(pattern), topic: 't', 'file.scan.interval.ms': '5', ...config };
  return { at, append, config: all, ...driven(connector, all) };
}

const numbered = (prefix, count) => Array.from({ length: count }, (_, n) => `${prefix} ${n}`);
const text = (lines) => `${lines.join('\n')}\n`;

describe('the acceptance suite, on a glob', () =>
  sourceChecks({
    connector,
    idOf: ({ value }) => Number(value),
    setUp() {
      const { config, append } = folder('*.txt');
      return { config, add: (ids) => append(`from${ids[0]}.txt`, text(ids)) };
    },
  }).forEach(({ name, run }) => it(name, run)));

it.each([
  ['', ['a.log', 'b.txt', 'c[1].log']],
  ['*.log', ['a.log', 'c[1].log']],
  ['*/*.log', ['x/d.log']],
  ['**/*.log', ['a.log', 'c[1].log', 'x/d.log', 'x/y/e.log']],
  ['{a.log,b.txt}', ['a.log', 'b.txt']],
  ['c[1].log', ['c[1].log']],
])('reads the files that "%s" names', async (pattern, expected) => {
  const source = folder(pattern);
  for (const name of ['a.log', 'b.txt', 'c[1].log', '.hidden', 'x/d.log', 'x/y/e.log'])
    source.append(name, name);
  await source.once();
  expect(source.values().sort()).toEqual(expected);
});

describe.each(['*.log', '*'])('under %s', (pattern) => {
  describe.each(Object.entries(ROTATIONS))('%s', (_name, rotate) => {
    it.each([2, 200])('gives each of %i lines once, in order, when rotated while stopped', async (count) => {
      const source = folder(pattern);
      const written = [];
      const write = (prefix) => {
        written.push(...numbered(prefix, count));
        source.append('app.log', text(numbered(prefix, count)));
      };
      for (let round = 0; round < 3; round++) {
        write(`read ${round}`);
        await source.once();
        for (const prefix of ['unread', 'never seen']) {
          write(`${prefix} ${round}`);
          rotate(source.at('app.log'));
        }
      }
      const { counters } = await source.once();
      expect(source.values()).toEqual(written);
      expect(counters).toEqual({});
    });

    it('gives every line once while running', async () => {
      const source = folder(pattern);
      const { stop } = await source.follow();
      const written = [];
      for (let round = 0; round < 6; round++) {
        for (const prefix of [`early ${round}`, `late ${round}`]) {
          await source.arrived(written.length);
          written.push(...numbered(prefix, 150));
          source.append('app.log', text(numbered(prefix, 150)));
        }
        rotate(source.at('app.log'));
      }
      await source.arrived(written.length);
      await stop();
      await source.once();
      expect(source.values().sort()).toEqual(written.sort());
    });
  });
});

it('reads no copy whose original is not yet truncated, nor again the lines written meanwhile', async () => {
  const source = folder('*');
  const lines = numbered('line', 300);
  source.append('app.log', text(lines));
  fs.copyFileSync(source.at('app.log'), source.at('app.log.1'));
  await source.once();
  source.append('app.log', 'between\n');
  await source.once();
  fs.writeFileSync(source.at('app.log'), 'after\n');
  await source.once();
  await source.once();
  expect(source.values()).toEqual([...lines, 'between', 'after']);
});

it('leaves files that were rotated out of the glob before its first run', async () => {
  const source = folder('*.log');
  source.append('app.log.1', 'old\n');
  source.append('app.log', 'new\n');
  await source.once();
  await source.once();
  expect(source.values()).toEqual(['new']);
});

it('reads a new file from its start, though it begins as one that is gone', async () => {
  const source = folder('*.txt');
  source.append('day-20260101.txt', 'same\n');
  await source.once();
  fs.rmSync(source.at('day-20260101.txt'));
  source.append('day-20260102.txt', 'same\nmore\n');
  await source.once();
  expect(source.values()).toEqual(['same', 'same', 'more']);
});

it('reads a file that was rewritten in its inode from its start, and counts the loss', async () => {
  const source = folder('*.log');
  source.append('app.log', 'one\n');
  await source.once();
  fs.writeFileSync(source.at('app.log'), 'two\nthree\n');
  const { counters, logs } = await source.once();
  expect([source.values(), counters]).toEqual([['one', 'two', 'three'], { 'files.lost': 1 }]);
  expect(logs[0].message).toContain('no rotated copy');
});

it('resumes inside a gzip file, and names each record’s file', async () => {
  const source = folder('old.log.gz', { 'batch.size': '2' });
  source.append('old.log.gz', zlib.gzipSync('a\nb\nc\nd\ne'));
  await source.once({ afterBatch: ({ records }) => records.length > 0 });
  await source.once();
  await source.once();
  expect(source.values()).toEqual([...'abcde']);
  expect(source.records[4].headers).toMatchObject([{ key: 'file.path', value: source.at('old.log.gz') }]);
});

it('gives each file to one task, under shares that no new file changes', async () => {
  const source = folder('*');
  const shares = async () => (await startSource(connector, source.config, { maxTasks: 3 })).shares;
  const before = await shares();
  const names = numbered('host', 30);
  for (const name of names) source.append(`${name}.log`, `${name}\n`);
  for (const taskId of [0, 1, 2]) {
    const count = source.records.length;
    await source.once({ maxTasks: 3, taskId });
    expect(source.records.length).toBeGreaterThan(count);
  }
  for (const name of names) ROTATIONS['copy, truncate and gzip'](source.at(`${name}.log`));
  for (const taskId of [0, 1]) await source.once({ maxTasks: 2, taskId });
  expect(source.values().sort()).toEqual(names.sort());
  expect(await shares()).toEqual(before);
});

it.runIf(process.platform === 'linux')(
  'holds one of 2,000 files open, and forgets those that go',
  async () => {
    const source = folder('*');
    const names = numbered('file', 2000);
    for (const name of names) source.append(name, `${name}\n`);
    const isOurs = (fd) => fs.existsSync(fd) && fs.readlinkSync(fd).startsWith(source.at('file'));
    const open = () => fs.readdirSync('/proc/self/fd').filter((fd) => isOurs(`/proc/self/fd/${fd}`)).length;
    const counts = [];
    await source.once({
      afterBatch: () => void (source.records.length % 500 === 499 && counts.push(open())),
    });
    expect([source.records.length, counts]).toEqual([2000, [1, 1, 1, 1]]);
    for (const name of names.slice(1)) fs.rmSync(source.at(name));
    const { counters } = await source.once();
    expect([source.stored().filter(({ partition }) => partition.filename).length, counters]).toEqual([1, {}]);
  },
);

it('holds back a half line until file.complete.after.ms', async () => {
  const patient = folder('*');
  patient.append('a.txt', 'whole\nhalf');
  await patient.follow();
  await patient.arrived(1);
  patient.append('a.txt', ' a line\n');
  await patient.arrived(2);
  const prompt = folder('*', { 'file.complete.after.ms': '20' });
  prompt.append('a.txt', 'last');
  await prompt.follow();
  await prompt.arrived(1);
  expect([patient.values(), prompt.values()]).toEqual([['whole', 'half a line'], ['last']]);
});

it('sets aside a file that cannot be read at all, says so, and reads the others', async () => {
  const source = folder('*');
  source.append('a.txt', Buffer.from('wide\n', 'utf16le'));
  source.append('b.txt', 'fine\n');
  await expect(source.once()).rejects.toThrow(/a\.txt looks like UTF-32, or UTF-16/);
  const { seen } = await source.follow({ tolerate: true });
  await until('the status', () => seen.waiting.filter((reason) => reason?.includes('a.txt')).length > 2);
  expect([source.values(), seen.counters]).toEqual([['fine'], { 'files.unreadable': 1 }]);
});

describe.each(['app-2026-01-31.log', 'worker-1'])('a live file called %s', (name) => {
  it.each(['rename', 'copy and truncate', 'rename and gzip'])(
    'gives each line once after %s',
    async (how) => {
      const source = folder('*');
      const everyTask = async () => {
        for (let taskId = 0; taskId < 7; taskId++) await source.once({ maxTasks: 7, taskId });
      };
      source.append(name, 'read\n');
      await everyTask();
      source.append(name, 'unread\n');
      ROTATIONS[how](source.at(name));
      source.append(name, 'new\n');
      await everyTask();
      expect(source.values()).toEqual(['read', 'unread', 'new']);
    },
  );
});

it.runIf(process.platform === 'linux')('warns of a file whose name is not UTF-8', async () => {
  const source = folder('*');
  fs.writeFileSync(Buffer.from(source.at('caf\xe9'), 'latin1'), 'line\n');
  expect((await source.once()).logs).toMatchObject([{ message: expect.stringContaining('not UTF-8') }]);
});

it('resumes from a position that has only the fields of a plain file', async () => {
  const source = folder('app.log');
  source.append('app.log.1', 'one\ntwo\n');
  source.append('app.log', 'three\n');
  const offset = {
    position: 4,
    lines: 1,
    fingerprint: '4:LIsI2lzmA5jh8Zrw:LIsI2lzmA5jh8Zrw',
    file_id: '1@1',
    modified: 1,
  };
  source.positions.push({ partition: { filename: source.config.file }, offset });
  await source.once();
  expect(source.values()).toEqual(['two', 'three']);
});
