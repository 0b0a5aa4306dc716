import v8 from 'node:v8';
import vm from 'node:vm';

v8.setFlagsFromString('--expose-gc');
export const collect = vm.runInNewContext('gc');

/** The bytes of this thread's objects and buffers that are still in use. */
export function liveMemory(): number {
  // Buffers are freed only after the collection that finds them.
  collect();
  collect();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}
