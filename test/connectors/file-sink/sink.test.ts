import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import connector from '../../../connectors/file-sink/index.ts';
import { FatalError, TransientError } from '../../../core/sdk/index.ts';
import { sinkRecord, startSink } from '../../support/task-context.ts';
import { tempDir } from '../../support/temp-dir.ts';

const origin = { topic: 'orders', topicId: 'A'.repeat(22), partition: 0 };
const { signal } = new AbortController();
const newFile = () => path.join(tempDir(), 'out.txt');
const read = (file) => fs.readFileSync(file, 'utf8');
const lockOf = (file) => path.join(path.dirname(file), '.out.txt.lock');

async function sink(file, options?) {
  const { task, seen } = await startSink(connector, file ? { file } : {}, options);
  onTestFinished(() => task.close());
  const write = (...values) =>
    task.write(
      values.map((value, offset) => sinkRecord(origin, offset, { value })),
      signal,
    );
  return { task, seen, write };
}

async function spyOnSync(file) {
  const handle = await fs.promises.open(file);
  await handle.close();
  return vi.spyOn(Object.getPrototypeOf(handle), 'datasync');
}

afterEach(() => vi.restoreAllMocks());

it('appends a line for each record, and leaves nothing else behind', async () => {
  const file = newFile();
  fs.writeFileSync(file, 'earlier\n');
  const { task, write } = await sink(file);
  const fields = [
    { name: 'id', schema: { type: 'int64' } },
    { name: 'raw', schema: { type: 'bytes' } },
  ];
  const value = { id: 9007199254740993n, raw: Buffer.of(0, 255) };
  await task.write([sinkRecord(origin, 0, { value, valueSchema: { type: 'struct', fields } })], signal);
  await write('größe 😀', null, { a: [1, 2] });
  expect(read(file)).toBe('earlier\nStruct{id=9007199254740993,raw=AP8=}\ngröße 😀\nnull\n{a=[1, 2]}\n');
  expect(fs.readdirSync(path.dirname(file))).toEqual(['out.txt']);
});

it('calls offsets safe only after a sync that worked', async () => {
  const file = newFile();
  const { task, write } = await sink(file);
  const sync = await spyOnSync(file);
  const delivered = new Map([[origin, 1]]);
  await write('a');
  expect(await task.flush(delivered, 'interval', signal)).toEqual(delivered);
  expect(sync).toHaveBeenCalledOnce();
  await write('b');
  sync.mockRejectedValueOnce(Object.assign(new Error('EIO: i/o error'), { code: 'EIO' }));
  await expect(task.flush(delivered, 'interval', signal)).rejects.toThrow(TransientError);
});

it('follows a rename, a removal and a truncation of its file', async () => {
  const file = newFile();
  const { write } = await sink(file);
  const sync = await spyOnSync(file);
  await write('a');
  fs.renameSync(file, `${file}.1`);
  await write('b');
  expect([read(`${file}.1`), read(file)]).toEqual(['a\n', 'b\n']);
  expect(sync).toHaveBeenCalledOnce();
  fs.rmSync(file);
  await write('c');
  expect(read(file)).toBe('c\n');
  fs.truncateSync(file);
  await write('d');
  expect(read(file)).toBe('d\n');
});

it('moves aside the half line that a killed worker left, and breaks its lock', async () => {
  const file = newFile();
  const half = 'x'.repeat(200_000);
  fs.writeFileSync(file, `whole\n${half}`);
  fs.writeFileSync(lockOf(file), `${spawnSync(process.execPath, ['-v']).pid} ${os.hostname()}`);
  const tasks = await Promise.all([sink(file), sink(file), sink(file)]);
  expect(read(file)).toBe('whole\n');
  await tasks[0].write('next');
  expect([read(file), read(`${file}.torn`)]).toEqual(['whole\nnext\n', `${half}\n`]);
  expect(tasks.flatMap(({ seen }) => seen.logs)).toHaveLength(1);
});

it('breaks an old lock whose process still runs', async () => {
  const file = newFile();
  fs.writeFileSync(lockOf(file), `${process.pid} ${os.hostname()}`);
  fs.utimesSync(lockOf(file), 1, 1);
  await (await sink(file)).write('a');
  expect(read(file)).toBe('a\n');
});

it('waits for a task that is in the middle of a line', async () => {
  const file = newFile();
  const { write } = await sink(file);
  fs.writeFileSync(lockOf(file), `${process.pid} ${os.hostname()}`);
  fs.appendFileSync(file, 'the other ');
  const writing = write('ours');
  await new Promise(setImmediate);
  fs.appendFileSync(file, 'task\n');
  fs.rmSync(lockOf(file));
  await writing;
  expect(read(file)).toBe('the other task\nours\n');
});

it('keeps lines whole and in order when tasks share a file', async () => {
  const file = newFile();
  const linesOf = (name) => Array.from({ length: 300 }, (_, n) => `${name.repeat(9000)}${n}`);
  await Promise.all([...'abc'].map(async (name) => (await sink(file)).write(...linesOf(name))));
  const lines = read(file).split('\n');
  for (const name of 'abc') expect(lines.filter((line) => line[0] === name)).toEqual(linesOf(name));
});

it('takes back a write that fills the disk halfway, and calls that transient', async () => {
  const file = newFile();
  const { write } = await sink(file);
  await write('kept');
  const { writeSync } = fs;
  vi.spyOn(fs, 'writeSync').mockImplementation((fd, data, offset) => {
    if (typeof data === 'string') return writeSync(fd, data);
    if (offset === 0) return writeSync(fd, data, 0, 6);
    throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });
  });
  await expect(write('one', 'two')).rejects.toThrow(TransientError);
  expect(read(file)).toBe('kept\n');
});

it('fails in one line for a path it cannot write, at the start and in a check', async () => {
  const dir = tempDir();
  fs.writeFileSync(path.join(dir, 'plain'), '');
  for (const file of [dir, path.join(dir, 'missing/out.txt'), path.join(dir, 'plain/out.txt')]) {
    for (const attempt of [() => sink(file), () => connector.check({ file })]) {
      const error = await attempt().catch((thrown) => thrown);
      expect(error).toBeInstanceOf(FatalError);
      expect(error.message).toMatch(/^Cannot write to .*\(file\)\.$/);
    }
  }
  await connector.check({ file: path.join(dir, 'new.txt') });
  expect(fs.readdirSync(dir)).toEqual(['plain']);
});

it('rejects text that UTF-8 would alter', async () => {
  const file = newFile();
  const { write, seen } = await sink(file, { tolerate: true });
  await write('a', 'half \ud83d', 'b');
  expect(read(file)).toBe('a\nb\n');
  expect(seen.rejected.map(({ record }) => record.stored.offset)).toEqual([1]);
});

it('writes to standard output when no file is named', async () => {
  const written = [];
  const { write } = await sink(undefined);
  vi.spyOn(process.stdout, 'write').mockImplementation(
    (bytes, done) => (written.push(String(bytes)), done()),
  );
  await write('a', 'b');
  expect(written).toEqual(['a\nb\n']);
});
