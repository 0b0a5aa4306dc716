import { isUtf8 } from 'node:buffer';
import { FatalError } from '../../core/sdk/index.js';

export interface Encoding {
  readonly name: string;
  readonly bom: Buffer;
  readonly lf: Buffer;
  readonly cr: Buffer;
  /** Undefined for bytes that are not valid in this encoding. */
  decode(bytes: Buffer, start: number, end: number): string | undefined;
}

const UTF_8: Encoding = {
  name: 'UTF-8',
  bom: Buffer.of(0xef, 0xbb, 0xbf),
  lf: Buffer.of(0x0a),
  cr: Buffer.of(0x0d),
  decode(bytes, start, end) {
    const text = bytes.toString('utf8', start, end);
    return text.includes('\uFFFD') && !isUtf8(bytes.subarray(start, end)) ? undefined : text;
  },
};

function utf16(name: 'UTF-16LE' | 'UTF-16BE'): Encoding {
  const decoder = new TextDecoder(name, { fatal: true, ignoreBOM: true });
  const encode = (text: string): Buffer =>
    name === 'UTF-16LE' ? Buffer.from(text, 'utf16le') : Buffer.from(text, 'utf16le').swap16();
  return {
    name,
    bom: encode('\uFEFF'),
    lf: encode('\n'),
    cr: encode('\r'),
    decode(bytes, start, end) {
      try {
        return decoder.decode(bytes.subarray(start, end));
      } catch {
        return undefined;
      }
    },
  };
}

const ENCODINGS = [UTF_8, utf16('UTF-16LE'), utf16('UTF-16BE')];
/** UTF-32, and UTF-16 with no mark, would pass for valid text with a NUL between the letters. */
const WIDE_TEXT = /^(fffe0000|0000feff|((?!00)..00){2}|(00(?!00)..){2})/;

/** What a file's first bytes say: its encoding, and the length of its byte-order mark. */
export function encodingOf(head: Buffer, file: string): { encoding: Encoding; bomBytes: number } {
  if (WIDE_TEXT.test(head.toString('hex', 0, 4))) {
    throw new FatalError(
      `${file} looks like UTF-32, or UTF-16 without a byte-order mark. Save it as UTF-8, or as UTF-16 with the mark.`,
    );
  }
  const marked = ENCODINGS.find(({ bom }) => bom.equals(head.subarray(0, bom.length)));
  return { encoding: marked ?? UTF_8, bomBytes: marked?.bom.length ?? 0 };
}
