/** A few bytes can ask for an object each, so the frame's size alone does not bound what a request decodes to. */
export const MAX_ELEMENTS = 200_000;

/** Bytes that are not a request we serve. Nothing after them can be trusted, so the connection is closed. */
export class ProtocolError extends Error {
  override readonly name = 'ProtocolError';
}

/** A cursor over one frame. It throws nothing but ProtocolError. */
export class Reader {
  #at = 0;
  #elements = 0;

  constructor(readonly frame: Buffer) {}

  get remaining(): number {
    return this.frame.length - this.#at;
  }

  /** Moves past `length` bytes, and returns where they start. */
  skip(length: number): number {
    if (length < 0 || length > this.remaining) {
      throw new ProtocolError(`a field of ${length} bytes does not fit in its frame`);
    }
    this.#at += length;
    return this.#at - length;
  }

  /** Shares the frame's memory. */
  slice(length: number): Buffer {
    return this.frame.subarray(this.skip(length), this.#at);
  }

  int8(): number {
    return this.frame.readInt8(this.skip(1));
  }

  int16(): number {
    return this.frame.readInt16BE(this.skip(2));
  }

  int32(): number {
    return this.frame.readInt32BE(this.skip(4));
  }

  varint(): number {
    let value = 0;
    for (let scale = 1; scale < 2 ** 35; scale *= 128) {
      const byte = this.frame.readUInt8(this.skip(1));
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    throw new ProtocolError('a varint is longer than five bytes');
  }

  /** Checks a count before anything is allocated for it. Every element takes at least a byte. */
  admit(count: number): number {
    if (count < 0 || count > this.remaining) {
      throw new ProtocolError(`an array of ${count} elements does not fit in its frame`);
    }
    this.#elements += count;
    if (this.#elements > MAX_ELEMENTS) {
      throw new ProtocolError(`a request has more than ${MAX_ELEMENTS} elements`);
    }
    return count;
  }
}
