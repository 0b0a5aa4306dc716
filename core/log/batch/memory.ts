/** Smallest first. A block serves anything over a quarter of its size; less than that is cheap to allocate afresh. */
const BLOCK_SIZES = [80 * 2 ** 10, 320 * 2 ** 10, 1280 * 2 ** 10];
const MAX_SPARE_BYTES = 20 * 2 ** 20;

/**
 * One thread's spare memory for encoded batches, by size. A busy source or consumer would otherwise drop hundreds of
 * megabytes of buffers a second, and V8 answers every few dozen of those with a full collection.
 */
const spare = new Map(BLOCK_SIZES.map((size): [number, ArrayBufferLike[]] => [size, []]));
let spareBytes = 0;

export type Allocate = (bytes: number) => Buffer;

/** Gives a buffer that has its memory to itself. Not recycling it is harmless. */
export function allocateBatchMemory(bytes: number): Buffer {
  const size = BLOCK_SIZES.find((each) => bytes <= each);
  if (size === undefined || bytes <= size / 4) return Buffer.allocUnsafeSlow(bytes);
  const block = spare.get(size)?.pop();
  if (block) spareBytes -= size;
  return Buffer.from(block ?? Buffer.allocUnsafeSlow(size).buffer, 0, bytes);
}

/** Takes back whichever of these came from `allocateBatchMemory`. No other view of them may be in use. */
export function recycleBatchMemory(views: readonly Uint8Array[]): void {
  for (const { buffer } of views) {
    const blocks = spare.get(buffer.byteLength);
    if (!blocks || blocks.includes(buffer) || spareBytes + buffer.byteLength > MAX_SPARE_BYTES) continue;
    blocks.push(buffer);
    spareBytes += buffer.byteLength;
  }
}
