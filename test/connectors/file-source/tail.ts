import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import { onTestFinished } from 'vitest';
import connector from '../../../connectors/file-source/index.ts';
import { startSource } from '../../support/task-context.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';

/** A log file, and a source whose positions carry over from each run to the next, as a worker's would. */
export function logFile(config = {}) {
  const file = path.join(tempDir(), 'app.log');
  const [lines, positions] = [[], []];
  const start = (options) =>
    startSource(connector, { file, topic: 'logs', ...config }, { positions, ...options });
  const take = (batch) => {
    for (const { value } of batch.records) lines.push(value);
    positions.push(...batch.positions);
  };
  return {
    file,
    lines,
    positions,
    append: (bytes) => fs.appendFileSync(file, bytes),
    arrived: (count) => until(`${count} lines`, () => lines.length >= count),
    /** One run under `--once`. `afterBatch` may return true to end it there, as a kill would. */
    async once({ afterBatch = () => false, ...options } = {}) {
      const { task, seen } = await start(options);
      try {
        for await (const batch of task.read(new AbortController().signal)) {
          take(batch);
          if (afterBatch(batch) === true) break;
        }
      } finally {
        await task.close();
      }
      return seen;
    },
    async follow(options = {}) {
      const { task, seen } = await start({ once: false, ...options });
      const abort = new AbortController();
      const running = (async () => {
        for await (const batch of task.read(abort.signal)) take(batch);
      })().finally(() => task.close());
      const stop = () => (abort.abort(), running);
      onTestFinished(stop);
      return { seen, stop };
    },
  };
}

/** Compresses as gzip(1) does: the time is kept and the original removed. */
export function gzip(file) {
  const { atimeMs, mtimeMs } = fs.statSync(file);
  fs.writeFileSync(`${file}.gz`, zlib.gzipSync(fs.readFileSync(file)));
  fs.utimesSync(`${file}.gz`, atimeMs / 1000, mtimeMs / 1000);
  fs.rmSync(file);
}

function shift(file) {
  for (let n = 9; n >= 1; n--) {
    for (const end of ['', '.gz']) {
      if (fs.existsSync(`${file}.${n}${end}`)) fs.renameSync(`${file}.${n}${end}`, `${file}.${n + 1}${end}`);
    }
  }
}

function rename(file) {
  shift(file);
  fs.renameSync(file, `${file}.1`);
  fs.writeFileSync(file, '');
}

function copyAndTruncate(file) {
  shift(file);
  fs.copyFileSync(file, `${file}.1`);
  fs.truncateSync(file);
}

let day = 10;

export const ROTATIONS = {
  rename,
  'copy and truncate': copyAndTruncate,
  'rename and gzip': (file) => (rename(file), gzip(`${file}.1`)),
  'copy, truncate and gzip': (file) => (copyAndTruncate(file), gzip(`${file}.1`)),
  'rename to a date': (file) => {
    fs.renameSync(file, file.replace(/\.log$/, `-2024-01-${day++}.log`));
    fs.writeFileSync(file, '');
  },
};
