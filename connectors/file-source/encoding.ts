import { isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';
import { UnreadableFile } from './errors.js';

export interface Encoding {
  readonly name: string;
  readonly bom: Buffer;
  readonly lf: Buffer;
  readonly cr: Buffer;
  /** Undefined for bytes that are not valid in this encoding. */
  decode(bytes: Buffer, start: number, end: number): string | undefined;
}

export const UTF_8: Encoding = {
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

const UTF_16BE = utf16('UTF-16BE');
const ENCODINGS = [UTF_8, utf16('UTF-16LE'), UTF_16BE];

/** Lines are found before they are decoded, so a charset must be UTF-16 or keep ASCII's line ends. */
export function parseCharset(name: string): Encoding {
  const plain = (text: string): string => text.toUpperCase().replace(/[-_]/g, '');
  const unicode = plain(name) === 'UTF16' ? UTF_16BE : ENCODINGS.find((it) => plain(it.name) === plain(name));
  if (unicode) return unicode;
  const ascii = 'a+&\r\n';
  if (!iconv.encodingExists(name) || iconv.encode(ascii, name).toString('latin1') !== ascii) {
    throw new Error(
      `"${name}" is not a supported charset, such as UTF-8, UTF-16LE, windows-1252 or Shift_JIS.`,
    );
  }
  return {
    ...UTF_8,
    name,
    decode(bytes, start, end) {
      const text = iconv.decode(bytes.subarray(start, end), name);
      return text.includes('\uFFFD') ? undefined : text;
    },
  };
}

/** UTF-32, and UTF-16 with no mark, would pass for valid text with a NUL between the letters. */
const UTF_32_MARK = /^(fffe0000|0000feff)/;
const WIDE_TEXT = /^(((?!00)..00){2}|(00(?!00)..){2})/;

/** What a file's first bytes say: its encoding, and the length of its byte-order mark, which overrules `charset`. */
export function encodingOf(
  head: Buffer,
  file: string,
  charset: Encoding,
): { encoding: Encoding; bomBytes: number } {
  const start = head.toString('hex', 0, 4);
  if (UTF_32_MARK.test(start) || (charset.lf.length === 1 && WIDE_TEXT.test(start))) {
    throw new UnreadableFile(
      `${file} looks like UTF-32, or UTF-16 without a byte-order mark. Save it as UTF-8, or set file.charset to UTF-16LE or UTF-16BE.`,
    );
  }
  const marked = ENCODINGS.find(({ bom }) => bom.equals(head.subarray(0, bom.length)));
  return { encoding: marked ?? charset, bomBytes: marked?.bom.length ?? 0 };
}
