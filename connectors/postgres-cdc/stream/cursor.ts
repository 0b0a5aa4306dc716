import { FatalError } from '../../../core/sdk/index.js';
import { type Lsn, LSN_HIGH } from '../lsn.js';
import type { Texts } from '../row-reader.js';

const [NULL, UNCHANGED] = Buffer.from('nu');
/** Up to this many bytes, one string is made for a whole message and ASCII values are cut from it. */
const SHORT_MESSAGE = 2048;
/** Under V8's limit for a string, with room for the event's encoded form. */
const MAX_VALUE_BYTES = 256 * 2 ** 20;
const POSTGRES_EPOCH_US = 946_684_800_000_000;

/** Reads the fields of one message. One cursor serves every message in turn. */
export class Cursor {
  #buffer: Buffer = Buffer.alloc(0);
  #at = 0;
  #end = 0;

  moveTo(buffer: Buffer, start: number, end: number): void {
    this.#buffer = buffer;
    this.#at = start;
    this.#end = end;
  }

  skip(bytes: number): void {
    this.#at += bytes;
  }

  byte(): number {
    return this.#buffer[this.#at++] ?? 0;
  }

  uint16(): number {
    return (this.byte() << 8) | this.byte();
  }

  int32(): number {
    return (this.uint16() << 16) | this.uint16();
  }

  uint32(): number {
    return this.int32() >>> 0;
  }

  lsn(): Lsn {
    return this.uint32() * LSN_HIGH + this.uint32();
  }

  /** Microseconds since 1970. */
  time(): number {
    return this.int32() * LSN_HIGH + this.uint32() + POSTGRES_EPOCH_US;
  }

  name(): string {
    const start = this.#at;
    this.#at = this.#buffer.indexOf(0, start) + 1;
    return this.#buffer.toString('utf8', start, this.#at - 1);
  }

  bytes(): Buffer {
    const length = this.uint32();
    return Buffer.from(this.#buffer.subarray(this.#at, (this.#at += length)));
  }

  /** A call into Node for each value would cost more than all the rest of decoding. */
  tuple(): Texts {
    const buffer = this.#buffer;
    const texts: Texts = new Array<undefined>(this.uint16());
    const base = this.#at;
    const whole = this.#end - base <= SHORT_MESSAGE ? buffer.toString('latin1', base, this.#end) : undefined;
    for (let column = 0; column < texts.length; column++) {
      const kind = this.byte();
      if (kind === NULL || kind === UNCHANGED) {
        texts[column] = kind === NULL ? null : undefined;
        continue;
      }
      const length = this.int32();
      if (length > MAX_VALUE_BYTES)
        throw new FatalError(
          "A value is over 256 MiB. Leave its column out of the publication's column list.",
        );
      const start = this.#at;
      const end = (this.#at += length);
      texts[column] =
        whole !== undefined && isAscii(buffer, start, end)
          ? whole.slice(start - base, end - base)
          : buffer.toString('utf8', start, end);
    }
    return texts;
  }
}

function isAscii(buffer: Buffer, start: number, end: number): boolean {
  let bits = 0;
  for (let at = start; at < end; at++) bits |= buffer[at] ?? 0;
  return bits < 0x80;
}
