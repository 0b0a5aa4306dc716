const HEADER_BYTES = 5;

/** Cuts the bytes of a connection into the protocol's messages, and copies only those that span chunks. */
export class Frames {
  /** After `next`, the message's type, and where its body lies in `buffer`. */
  type = 0;
  buffer: Buffer = Buffer.alloc(0);
  start = 0;
  end = 0;

  readonly #chunks: Buffer[] = [];
  #queuedBytes = 0;

  get unreadBytes(): number {
    return this.buffer.length - this.end + this.#queuedBytes;
  }

  push(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#queuedBytes += chunk.length;
  }

  /** False when no whole message has arrived. */
  next(): boolean {
    if (!this.#gather(HEADER_BYTES) || !this.#gather(1 + this.buffer.readUInt32BE(this.end + 1)))
      return false;
    this.type = this.buffer.readUInt8(this.end);
    this.start = this.end + HEADER_BYTES;
    this.end += 1 + this.buffer.readUInt32BE(this.end + 1);
    return true;
  }

  /** Makes the next `length` bytes contiguous, if they have arrived. */
  #gather(length: number): boolean {
    let held = this.buffer.length - this.end;
    if (held >= length) return true;
    if (held + this.#queuedBytes < length) return false;
    const parts = held > 0 ? [this.buffer.subarray(this.end)] : [];
    for (let chunk; held < length && (chunk = this.#chunks.shift());) {
      if (parts.length > 0 && chunk.length > length - held) {
        this.#chunks.unshift(chunk.subarray(length - held));
        chunk = chunk.subarray(0, length - held);
      }
      parts.push(chunk);
      held += chunk.length;
      this.#queuedBytes -= chunk.length;
    }
    this.buffer = parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts);
    this.end = 0;
    return true;
  }
}
