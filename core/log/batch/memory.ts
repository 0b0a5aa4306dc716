const BLOCK_BYTES = 1.25 * 2 ** 20;
/** Below this a fresh buffer is cheap, and a block would be mostly waste. */
const LEAST_BYTES = BLOCK_BYTES / 4;
const MAX_SPARE_BLOCKS = 16;

/**
 * One thread's spare memory for encoded batches. A busy source or consumer would otherwise drop hundreds of megabytes of
 * buffers a second, and V8 answers every few dozen of those with a full collection.
 */
const spare: ArrayBufferLike[] = [];

export type Allocate = (bytes: number) => Buffer;

/** Gives a buffer that has its memory to itself. Not recycling it is harmless. */
export function allocateBatchMemory(bytes: number): Buffer {
  if (bytes < LEAST_BYTES || bytes > BLOCK_BYTES) return Buffer.allocUnsafeSlow(bytes);
  return Buffer.from(spare.pop() ?? Buffer.allocUnsafeSlow(BLOCK_BYTES).buffer, 0, bytes);
}

/** Takes back whichever of these came from `allocateBatchMemory`. No other view of them may be in use. */
export function recycleBatchMemory(views: readonly Uint8Array[]): void {
  for (const bytes of views) {
    if (bytes.buffer.byteLength === BLOCK_BYTES && spare.length < MAX_SPARE_BLOCKS) spare.push(bytes.buffer);
  }
}
