import fs from 'node:fs';
import { onTestFinished } from 'vitest';
import { decodeBatches } from '../../core/log/batch/decode.ts';
import { encodeBatches } from '../../core/log/batch/encode.ts';
import { splitBatches } from '../../core/log/batch/header.ts';
import { PartitionLog } from '../../core/log/partition-log.ts';
import { createStorage } from '../../core/log/storage.ts';
import { faultyDisk } from './faulty-disk.ts';
import { tempDir } from './temp-dir.ts';

export const START = 1_700_000_000_000;

const bytes = (text) => (text === null || text === undefined ? null : Buffer.from(text));

/** One batch. A record is its value, or any of `{ key, value, timestamp }`. */
export function batchOf(...records) {
  const full = records.map((record) => (typeof record === 'string' ? { value: record } : record));
  const encoded = full.map(({ key, value, timestamp = START }) => ({
    key: bytes(key),
    value: bytes(value),
    timestamp,
    headers: [],
  }));
  return splitBatches(encodeBatches(encoded, Infinity));
}

export async function write(log, ...records) {
  await log.durable((await log.append(batchOf(...records))).endOffset);
}

/** Every record as `[offset, key, value]`. */
export async function readAll(log, from = log.startOffset, maxBytes = 300) {
  const all = [];
  for (let offset = from; offset < log.highWatermark;) {
    const { records, nextOffset } = decodeBatches(await log.read(offset, maxBytes), offset);
    all.push(
      ...records.map((record) => [
        record.offset,
        record.key && String(record.key),
        record.value && String(record.value),
      ]),
    );
    offset = nextOffset;
  }
  return all;
}

export function recordingReporter() {
  const messages = [];
  const note = (message) => void messages.push(message);
  return { messages, info: note, warn: note, error: note };
}

/** A folder, a clock and a disk to open a log on, as often as a test likes. */
export function logBench(settings = {}, { dir = tempDir(), maxOpenFiles = 400 } = {}) {
  const config = {
    segmentBytes: 2 ** 30,
    segmentMs: 2 ** 40,
    indexIntervalBytes: 100,
    delete: true,
    retentionMs: -1,
    retentionBytes: -1,
    compact: false,
    deleteRetentionMs: 1000,
    minCompactionLagMs: 0,
    maxCompactionLagMs: Number.MAX_SAFE_INTEGER,
    minCleanableDirtyRatio: 0,
    ...settings,
  };
  const clock = { now: START };
  const disk = faultyDisk();
  const report = recordingReporter();
  const storage = createStorage(disk, report, () => clock.now, maxOpenFiles);
  return {
    dir,
    config,
    clock,
    disk,
    storage,
    messages: report.messages,
    files: (suffix = '.log') =>
      fs
        .readdirSync(dir)
        .filter((name) => name.endsWith(suffix))
        .sort()
        .map((name) => `${dir}/${name}`),
    /** Opening again without closing is what a restart after a kill sees. */
    async open(checkpoint?, at = dir) {
      const log = await PartitionLog.open({ dir: at, storage, config: () => config }, checkpoint);
      onTestFinished(() => log.close());
      return log;
    },
  };
}

export function flipByte(file: string, position: number): void {
  const content = fs.readFileSync(file);
  content[position < 0 ? content.length + position : position] ^= 0xff;
  fs.writeFileSync(file, content);
}
