import { Slab } from '../../core/convert/codecs.js';

/** Bytes that are added to at the end. Cutting it keeps the memory, to be written over. */
export class ByteList extends Slab {
  view(start = 0, end = this.end): Buffer {
    return this.buffer.subarray(start, end);
  }

  cutTo(size: number): void {
    this.end = size;
  }
}
