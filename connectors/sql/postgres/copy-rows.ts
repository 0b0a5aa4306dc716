// The hot path of a COPY. The plain version is `pg`'s own parser, which makes an object and a Buffer of each row.

const COPY_DATA = 0x64;
const HEADER_BYTES = 5;
const NEWLINE = 0x0a;
/** Rows are cut from one string of about this size, which is all that a kept field can pin. */
const RUN_BYTES = 8192;

export interface Receiver {
  /** A row of COPY's text format, without its newline. `bytes` is about its size. */
  row(line: string, bytes: number): void;
  /** Every other byte, in order, for `pg` to parse. That includes a row that two packets share. */
  rest(bytes: Buffer): void;
}

/** Takes whole COPY rows out of a server's messages. It must first be fed from the start of a message. */
export class CopyRowSplitter {
  readonly #receiver: Receiver;
  /** The header of the message that the last packet ended in, as far as it came. */
  readonly #header = Buffer.alloc(HEADER_BYTES);
  #headerBytes = 0;
  /** What is still to come of that message, once its header is whole. */
  #bodyBytes = 0;

  constructor(receiver: Receiver) {
    this.#receiver = receiver;
  }

  /** Overwrites the headers of the rows that it takes. */
  feed(packet: Buffer): void {
    for (let at = 0; at < packet.length;) {
      const isBetween = this.#headerBytes === 0 && this.#bodyBytes === 0;
      const afterRows = isBetween ? this.#takeRows(packet, at) : at;
      at = afterRows > at ? afterRows : this.#passMessage(packet, at);
    }
  }

  #takeRows(packet: Buffer, start: number): number {
    let [at, count] = [start, 0];
    while (at - start < RUN_BYTES && at + HEADER_BYTES < packet.length && packet[at] === COPY_DATA) {
      const end = at + 1 + packet.readUInt32BE(at + 1);
      if (packet[end - 1] !== NEWLINE || end <= at + HEADER_BYTES) break;
      // As ASCII, each byte of a header is one character of the text.
      packet[at + 1] = packet[at + 2] = packet[at + 3] = packet[at + 4] = COPY_DATA;
      at = end;
      count++;
    }
    if (count === 0) return start;

    const text = packet.toString('utf8', start, at);
    const bytesPerCharacter = (at - start) / text.length;
    for (let end = -1; count > 0; count--) {
      const from = end + 1 + HEADER_BYTES;
      // A newline inside a value is escaped.
      end = text.indexOf('\n', from);
      this.#receiver.row(text.slice(from, end), Math.ceil((end + 1 - from) * bytesPerCharacter));
    }
    return at;
  }

  #passMessage(packet: Buffer, start: number): number {
    let at = start;
    if (this.#bodyBytes === 0) {
      const copied = packet.copy(this.#header, this.#headerBytes, at, at + HEADER_BYTES);
      at += copied;
      this.#headerBytes = (this.#headerBytes + copied) % HEADER_BYTES;
      if (this.#headerBytes === 0) this.#bodyBytes = Math.max(0, this.#header.readUInt32BE(1) - 4);
    }
    const body = Math.min(this.#bodyBytes, packet.length - at);
    this.#bodyBytes -= body;
    this.#receiver.rest(packet.subarray(start, at + body));
    return at + body;
  }
}
