import { FatalError } from '../../core/sdk/index.js';
import { encodingOf } from '../runtime/config/json-text.js';

const [LF, CR] = [0x0a, 0x0d];
const UTF8_BOM = Buffer.from([0xef, 0xbb, 0xbf]);

export interface Line {
  readonly number: number;
  readonly bytes: Buffer;
}

/** Passes bytes on as they are, less a byte-order mark; only UTF-16, which has one, is turned into UTF-8. */
async function* withoutBom(input: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let head: Buffer | undefined = Buffer.alloc(0);
  let utf16: InstanceType<typeof TextDecoder> | undefined;
  const recode = (chunk?: Buffer): Buffer => {
    try {
      return Buffer.from(utf16?.decode(chunk, { stream: chunk !== undefined }) ?? '');
    } catch {
      throw new FatalError('The input starts as UTF-16 but is not valid UTF-16. Save it as UTF-8.');
    }
  };
  for await (let chunk of input) {
    if (head) {
      chunk = head = Buffer.concat([head, chunk]);
      if (head.length < UTF8_BOM.length && !head.includes(LF)) continue;
      const encoding = encodingOf(head);
      if (encoding !== 'utf-8') utf16 = new TextDecoder(encoding, { fatal: true });
      if (head.subarray(0, UTF8_BOM.length).equals(UTF8_BOM)) chunk = head.subarray(UTF8_BOM.length);
      head = undefined;
    }
    yield utf16 ? recode(chunk) : chunk;
  }
  yield head ?? recode();
}

/** The lines that are not blank, as many at a time as have arrived, without their LF or CRLF. */
export async function* readLines(input: AsyncIterable<Buffer>, maxLineBytes: number): AsyncGenerator<Line[]> {
  let pieces: Buffer[] = [];
  let held = 0;
  let number = 1;
  const hold = (piece: Buffer): void => {
    if ((held += piece.length) > maxLineBytes)
      throw new FatalError(
        `Line ${number} is over ${maxLineBytes} bytes; it and the lines after it were not sent.`,
      );
    pieces.push(piece);
  };
  const take = (): Line[] => {
    const whole = Buffer.concat(pieces);
    const line = { number: number++, bytes: whole.at(-1) === CR ? whole.subarray(0, -1) : whole };
    [pieces, held] = [[], 0];
    return line.bytes.length === 0 ? [] : [line];
  };
  for await (const chunk of withoutBom(input)) {
    const lines: Line[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(LF, start)) >= 0; start = end + 1) {
      hold(chunk.subarray(start, end));
      lines.push(...take());
    }
    yield lines;
    hold(chunk.subarray(start));
  }
  yield take();
}
