import fs from 'node:fs';
import { codeOf, sleep } from '../../core/sdk/index.js';
import { connectorFilesIn } from './config-files.js';
import { isFolder } from './file-sync.js';

const POLL_MS = 500;

function stampOf(file: string): string {
  try {
    if (isFolder(file)) return connectorFilesIn(file).map(stampOf).join('\n');
    const { ino, size, ctimeNs } = fs.statSync(file, { bigint: true });
    return [file, ino, size, ctimeNs].join();
  } catch (error) {
    return [file, codeOf(error)].join();
  }
}

/**
 * Yields what `read` gives, at first and after each change of the config files under `paths`, once they have stood
 * still for a whole poll. Polling, unlike change events, also sees through swapped links and network file systems.
 */
export async function* settledReadings<T>(
  paths: readonly string[],
  read: () => T,
  signal: AbortSignal,
): AsyncGenerator<T> {
  const stamp = (): string => paths.map(stampOf).join('\n');
  let lastRead: string | undefined;
  while (!signal.aborted) {
    const before = stamp();
    await sleep(POLL_MS, signal);
    if (signal.aborted || before === lastRead || before !== stamp()) continue;
    const reading = read();
    if (before !== stamp()) continue;
    lastRead = before;
    yield reading;
  }
}
