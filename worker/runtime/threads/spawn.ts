import { Worker } from 'node:worker_threads';
import { PULSE } from './messages.js';

export const DEFAULT_HEAP_MB = 1024;
const UNCLAIMED_MS = 10_000;

export interface Spawned {
  readonly worker: Worker;
  readonly pulse: Int32Array;
}

let early: Spawned | undefined;

function spawn(heapMb: number): Spawned {
  const pulse = new Int32Array(new SharedArrayBuffer(PULSE.length * Int32Array.BYTES_PER_ELEMENT));
  const options = { workerData: pulse, resourceLimits: { maxOldGenerationSizeMb: heapMb } };
  return { worker: new Worker(new URL('./thread-main.js', import.meta.url), options), pulse };
}

/** Starts the first task thread before the rest of the worker is loaded, so that the two load side by side. */
export function spawnEarly(): void {
  const spawned = (early = spawn(DEFAULT_HEAP_MB));
  const discard = (): void => {
    if (early !== spawned) return;
    early = undefined;
    void spawned.worker.terminate();
  };
  spawned.worker.on('error', discard).unref();
  setTimeout(discard, UNCLAIMED_MS).unref();
}

export function takeThread(heapMb: number): Spawned {
  if (!early || heapMb !== DEFAULT_HEAP_MB) return spawn(heapMb);
  const taken = early;
  early = undefined;
  taken.worker.ref();
  return taken;
}
