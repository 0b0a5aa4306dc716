import type { Chunk } from './link.js';

const BLOCK_BYTES = 1.25 * 2 ** 20;
/** Below this a fresh buffer is cheap, and a block would be mostly waste. */
const LEAST_BYTES = BLOCK_BYTES / 4;
const MAX_SPARE_BLOCKS = 16;

/**
 * One thread's spare memory for encoded batches. A busy source would otherwise drop hundreds of megabytes of
 * buffers a second, and V8 answers every few dozen of those with a full collection, on both threads.
 */
const spare: ArrayBufferLike[] = [];

export function allocateBatchMemory(bytes: number): Buffer {
  if (bytes < LEAST_BYTES || bytes > BLOCK_BYTES) return Buffer.allocUnsafeSlow(bytes);
  return Buffer.from(spare.pop() ?? Buffer.allocUnsafeSlow(BLOCK_BYTES).buffer, 0, bytes);
}

/** Takes back the memory of chunks that the broker has finished with. */
export function recycleBatchMemory(chunks: readonly Chunk[]): void {
  for (const { bytes } of chunks) {
    if (bytes.buffer.byteLength === BLOCK_BYTES && spare.length < MAX_SPARE_BLOCKS) spare.push(bytes.buffer);
  }
}
