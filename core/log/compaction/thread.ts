// The entry point of the compaction thread.
import { once } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { localDisk } from '../disk.js';
import { compactorOn } from './compact.js';
import type { CleanedSegment, CompactionJob, CompactionResult } from './job.js';

export type ThreadMessage = { readonly cleaned: CleanedSegment } | { readonly result: CompactionResult };

if (parentPort) {
  const port = parentPort;
  const send = (message: ThreadMessage): void => port.postMessage(message);
  const swapIn = async (cleaned: CleanedSegment): Promise<void> => {
    send({ cleaned });
    await once(port, 'message');
  };
  send({
    result: await compactorOn(localDisk)(workerData as CompactionJob, swapIn, new AbortController().signal),
  });
}
