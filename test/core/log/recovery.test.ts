import fs from 'node:fs';
import { expect, it } from 'vitest';
import { DamagedLogError, PartitionOfflineError } from '../../../core/log/errors.ts';
import { offsetForTime } from '../../../core/log/time-search.ts';
import { flipByte, logBench, readAll, START, write } from '../../support/log.ts';

async function filled(count, settings?) {
  const bench = logBench(settings);
  const log = await bench.open();
  for (let at = 0; at < count; at++) await write(log, { value: `value ${at}`, timestamp: START + at });
  return { bench, log, written: await readAll(log) };
}
const snapshot = (bench) => bench.files('').map((file) => [file, fs.readFileSync(file)]);

it('cuts a tail torn at any byte, and keeps every whole batch before it', async () => {
  const { bench, written } = await filled(3);
  const [file] = bench.files();
  const whole = fs.readFileSync(file);
  const batchSize = whole.length / 3;
  for (let size = batchSize; size < whole.length; size += 7) {
    fs.writeFileSync(file, whole.subarray(0, size));
    const log = await bench.open({ recoveryPoint: 1 });
    const kept = Math.floor(size / batchSize);
    await write(log, 'next');
    expect(await readAll(log)).toEqual([...written.slice(0, kept), [kept, null, 'next']]);
    await log.close();
  }
});

it('cuts zeros that a file system left after the last write', async () => {
  const { bench, log, written } = await filled(3);
  fs.appendFileSync(bench.files()[0], Buffer.alloc(4096));
  expect(await readAll(await bench.open(log.checkpoint))).toEqual(written);
  expect(bench.messages).toEqual([expect.stringContaining('cut 4096 bytes')]);
});

it('syncs a recovered tail before serving it', async () => {
  const { bench } = await filled(2);
  const synced = [];
  bench.disk.intercept = (operation, file, proceed) => (operation === 'sync' && synced.push(file), proceed());
  await bench.open({ recoveryPoint: 0 });
  expect(synced).toEqual(bench.files());
});

it.each([
  ['a flipped byte in a record', (file) => flipByte(file, 140)],
  ['a flipped byte in an offset, which no checksum covers', (file) => flipByte(file, 75 + 6)],
  ['a file cut short', (file) => fs.truncateSync(file, 75)],
  ['a missing file', (file) => fs.rmSync(file)],
])('refuses %s below the recovery point, and leaves the files as they are', async (_, damage) => {
  const { bench, log } = await filled(4);
  damage(bench.files()[0]);
  const before = snapshot(bench);
  await expect(bench.open(log.checkpoint)).rejects.toThrow(DamagedLogError);
  expect(snapshot(bench)).toEqual(before);
});

it.each([
  ['a flipped byte', (file) => flipByte(file, -3)],
  ['a lost last batch', (file) => fs.truncateSync(file, fs.statSync(file).size - 75)],
  ['a missing file', (file) => fs.rmSync(file)],
])('goes offline rather than skip or serve %s in an older segment', async (_, damage) => {
  const { bench, log } = await filled(10, { segmentBytes: 300 });
  await log.close();
  damage(bench.files()[1]);
  const reopened = await bench.open(log.checkpoint);
  await expect(readAll(reopened)).rejects.toThrow(PartitionOfflineError);
  expect(bench.messages.at(-1)).toMatch(/is offline: .*\d{20}\.log/);
});

it.each([
  ['missing', (file) => fs.rmSync(file)],
  ['full of zeros', (file) => fs.writeFileSync(file, Buffer.alloc(48))],
  ['cut within an entry', (file) => fs.truncateSync(file, 5)],
  [
    'plausible but wrong',
    (file) => file.endsWith('.index') && fs.writeFileSync(file, Buffer.from([0, 0, 0, 1, 0, 0, 0, 9])),
  ],
])('rebuilds indexes that are %s', async (_, damage) => {
  const { bench, log, written } = await filled(30, { segmentBytes: 700 });
  await log.close();
  const before = snapshot(bench);
  for (const file of [...bench.files('.index'), ...bench.files('.timeindex')]) damage(file);
  const reopened = await bench.open(log.checkpoint);
  for (const from of [27, 20, 12, 3, 0]) expect(await readAll(reopened, from)).toEqual(written.slice(from));
  expect((await offsetForTime(reopened, START + 17)).offset).toBe(17);
  await reopened.close();
  expect(snapshot(bench)).toEqual(before);
});

it('reads only the end of the last segment after a clean stop', async () => {
  const { bench, log, written } = await filled(200);
  await log.close();
  let bytesRead = 0;
  bench.disk.intercept = (operation, _, proceed, [, length]) => (
    operation === 'read' && (bytesRead += length),
    proceed()
  );
  const reopened = await bench.open(log.checkpoint);
  expect(bytesRead).toBeLessThan(500);
  expect(await readAll(reopened)).toEqual(written);
});
