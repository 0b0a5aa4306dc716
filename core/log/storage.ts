import pLimit, { type LimitFunction } from 'p-limit';
import type { Disk } from './disk.js';
import { OpenFiles } from './open-files.js';

export interface Reporter {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

/** What all the partitions of one data directory share. */
export interface Storage {
  readonly disk: Disk;
  readonly files: OpenFiles;
  /** Runs an fsync when a slot is free. */
  readonly syncing: LimitFunction;
  readonly now: () => number;
  readonly report: Reporter;
  /** The bytes in all segments; each log keeps its share up to date. */
  usedBytes: number;
}

export function createStorage(disk: Disk, report: Reporter, now: () => number, maxOpenFiles = 400): Storage {
  // Every thread shares libuv's pool. Fsyncs may take half of it, so that reads and DNS never queue behind them.
  const poolSize = Number(process.env.UV_THREADPOOL_SIZE) || 4;
  const syncing = pLimit(Math.max(1, Math.floor(poolSize / 2)));
  return { disk, files: new OpenFiles(disk, maxOpenFiles), syncing, now, report, usedBytes: 0 };
}
