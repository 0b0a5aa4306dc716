import iconv from 'iconv-lite';
import { hasLoneSurrogate } from '../data/index.js';
import { Slab } from './slab.js';
import { decodeUtf8 } from './utf8.js';

/** Each direction gives undefined rather than put a replacement for what it cannot convert. */
export interface Charset {
  encode(text: string): Buffer | undefined;
  decode(bytes: Buffer): string | undefined;
  /** As a converter's. */
  reuseMemory?(): void;
}

const BOM = '\uFEFF';
/** Names that iconv-lite knows which are not character sets, or which it writes differently from Java. */
const NOT_AS_IN_JAVA = /^(base64|hex|binary|ucs2|ucs4|utf7.*|utf32)$/;

/** Throws for a name that is not a character set. */
export function charset(name: string): Charset {
  const plain = name.toLowerCase().replace(/[^a-z0-9]/g, '');
  if (plain === 'utf8') return utf8();
  if (plain === 'utf16') return utf16();
  if (NOT_AS_IN_JAVA.test(plain) || !iconv.encodingExists(plain)) {
    throw new Error(`"${name}" is not a supported character set. Examples: UTF-8, UTF-16LE, ISO-8859-1.`);
  }
  return checkedByRoundTrip(plain);
}

function utf8(): Charset {
  const slab = new Slab();
  return {
    encode(text) {
      slab.begin();
      slab.text(text);
      // Only ASCII takes one byte a character.
      return slab.size !== text.length && hasLoneSurrogate(text) ? undefined : slab.finish();
    },
    decode: decodeUtf8,
    reuseMemory: () => slab.rewind(),
  };
}

/** As in Java: written big-endian after a byte-order mark, and read big-endian unless a mark says otherwise. */
function utf16(): Charset {
  const [big, little] = [checkedByRoundTrip('utf16be'), checkedByRoundTrip('utf16le')];
  return {
    encode: (text) => big.encode(text && BOM + text),
    decode(bytes) {
      const text = (bytes[0] === 0xff && bytes[1] === 0xfe ? little : big).decode(bytes);
      return text?.startsWith(BOM) ? text.slice(1) : text;
    },
  };
}

function checkedByRoundTrip(name: string): Charset {
  const read = (bytes: Buffer): string => iconv.decode(bytes, name, { stripBOM: false });
  // Outside Unicode, U+FFFD is how iconv-lite spells an unassigned byte, and it survives the round trip.
  const isSound = (text: string): boolean =>
    name.startsWith('utf') ? !hasLoneSurrogate(text) : !text.includes('\uFFFD');
  return {
    encode(text) {
      const bytes = iconv.encode(text, name);
      return isSound(text) && read(bytes) === text ? bytes : undefined;
    },
    decode(bytes) {
      const text = read(bytes);
      return isSound(text) && iconv.encode(text, name).equals(bytes) ? text : undefined;
    },
  };
}
