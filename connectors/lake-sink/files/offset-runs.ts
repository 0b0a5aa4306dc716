import { deflateRawSync, inflateRawSync } from 'node:zlib';

/** Past this, inflating a manifest's text is taken for damage: it would list over ten million gaps. */
const MAX_PACKED_BYTES = 2 ** 26;

/**
 * The offsets of one file's records, which are added in rising order. Each gap costs a few bytes: the length of the
 * run before it and its own, as varints.
 */
export class OffsetRuns {
  first = 0;
  last = 0;
  count = 0;
  #run = 0;
  #packed: Buffer | undefined;
  #length = 0;

  get heldBytes(): number {
    return this.#packed?.length ?? 0;
  }

  add(offset: number): void {
    if (this.count++ === 0) this.first = offset;
    else if (offset !== this.last + 1) {
      this.#write(this.#run);
      this.#write(offset - this.last - 1);
      this.#run = 0;
    }
    this.#run++;
    this.last = offset;
  }

  /** For a manifest. Undefined where there is no gap. */
  get gaps(): string | undefined {
    return this.#packed && deflateRawSync(this.#packed.subarray(0, this.#length)).toString('base64');
  }

  #write(number: number): void {
    let packed = this.#packed;
    if (!packed || this.#length + 8 > packed.length) {
      packed = Buffer.alloc(2 * this.#length + 48);
      this.#packed?.copy(packed);
      this.#packed = packed;
    }
    for (; number >= 128; number = Math.floor(number / 128)) packed[this.#length++] = 128 + (number % 128);
    packed[this.#length++] = number;
  }
}

interface Listed {
  readonly firstOffset: number;
  readonly lastOffset: number;
  readonly gaps?: string;
}

/** The offsets that a manifest gives for a file, in order. */
export function* offsetsOf({ firstOffset, lastOffset, gaps }: Listed): Generator<number, undefined> {
  const packed = gaps
    ? inflateRawSync(Buffer.from(gaps, 'base64'), { maxOutputLength: MAX_PACKED_BYTES })
    : [];
  let [offset, number, weight, isGap] = [firstOffset, 0, 1, false];
  for (const byte of packed) {
    number += (byte % 128) * weight;
    weight *= 128;
    if (byte >= 128) continue;
    if (isGap) offset += number;
    else for (; number > 0 && offset <= lastOffset; number--) yield offset++;
    [number, weight, isGap] = [0, 1, !isGap];
  }
  while (offset <= lastOffset) yield offset++;
}
