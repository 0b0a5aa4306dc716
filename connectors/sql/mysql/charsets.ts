import { isUtf8 } from 'node:buffer';
import { BadRecordError } from '../../../core/sdk/index.js';
import type { MysqlConnection } from './connection.js';
import { quoteName } from './quote.js';

/** Throws a BadRecordError for bytes that are not text in the character set. */
export type TextDecoder = (bytes: Buffer, start: number, end: number) => string;

const MARIADB_UCA_CHARSETS = ['utf8mb3', 'utf8mb4', 'ucs2', 'utf16', 'utf32'];
const MARIADB_UCA_FIRST_ID = 0x800;

export function charsetNamed(name: string): string {
  const lower = name.toLowerCase();
  return lower === 'utf8' ? 'utf8mb3' : lower;
}

function notText(charset: string): BadRecordError {
  return new BadRecordError(
    `holds bytes that are not text in ${charset}. Mend the row, or leave the column out with column.exclude.list.`,
  );
}

const utf8: TextDecoder = (bytes, start, end) => {
  const text = bytes.toString('utf8', start, end);
  if (text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end))) throw notText('UTF-8');
  return text;
};

const utf16: TextDecoder = (bytes, start, end) =>
  Buffer.from(bytes.subarray(start, end)).swap16().toString('utf16le');

const utf32: TextDecoder = (bytes, start, end) => {
  let text = '';
  for (let at = start; at < end; at += 4) text += String.fromCodePoint(bytes.readUInt32BE(at));
  return text;
};

/**
 * A server's character sets. Those outside Unicode are decoded by tables that the server itself supplies, since its
 * mappings differ from the standards of the same names.
 */
export class Charsets {
  readonly #ofCollation: ReadonlyMap<number, string>;
  readonly #widths: ReadonlyMap<string, number>;
  readonly #decoders = new Map<string, TextDecoder>([
    ['utf8mb3', utf8],
    ['utf8mb4', utf8],
    ['binary', utf8],
    ['ucs2', utf16],
    ['utf16', utf16],
    ['utf16le', (bytes, start, end) => bytes.toString('utf16le', start, end)],
    ['utf32', utf32],
  ]);

  static async of(connection: MysqlConnection): Promise<Charsets> {
    const rows = await connection.query(
      `select id, character_set_name, maxlen
       from information_schema.collations join information_schema.character_sets using (character_set_name)`,
      'listing the character sets',
    );
    return new Charsets(
      new Map(rows.map(([id, name]) => [Number(id), charsetNamed(name ?? '')])),
      new Map(rows.map(([, name, width]) => [charsetNamed(name ?? ''), Number(width)])),
    );
  }

  private constructor(ofCollation: ReadonlyMap<number, string>, widths: ReadonlyMap<string, number>) {
    this.#ofCollation = ofCollation;
    this.#widths = widths;
  }

  ofCollation(id: number): string | undefined {
    return this.#ofCollation.get(id) ?? MARIADB_UCA_CHARSETS[(id - MARIADB_UCA_FIRST_ID) >> 8];
  }

  /** The most bytes in a character. Undefined for a name that is no character set. */
  width(charset: string): number | undefined {
    return this.#widths.get(charset);
  }

  async decoder(charset: string, connection: MysqlConnection): Promise<TextDecoder> {
    const decoder =
      this.#decoders.get(charset) ?? (await learn(charset, this.width(charset) ?? 1, connection));
    this.#decoders.set(charset, decoder);
    return decoder;
  }
}

async function learn(charset: string, width: number, connection: MysqlConnection): Promise<TextDecoder> {
  if (charset === 'gb18030') {
    // Too large to fetch, and the same as the standard.
    const { default: iconv } = await import('iconv-lite');
    return (bytes, start, end) => iconv.decode(bytes.subarray(start, end), charset);
  }
  const nibbles = Array.from({ length: 16 }, (_, n) => `select ${n} n`).join(' union all ');
  const byte = `(select a.n * 16 + b.n n from (${nibbles}) a, (${nibbles}) b)`;
  const pairs = (prefix: number): string =>
    `select ${prefix} + h.n * 256 + l.n from ${byte} h, ${byte} l where h.n >= 128 and l.n >= 64`;
  const codes = [`select n from ${byte} s`, pairs(0), pairs(0x8f0000)].slice(0, width).join(' union all ');
  const rows = await connection.query(
    `select n, convert(convert(char(n) using ${quoteName(charset)}) using utf8mb4) from (${codes}) c`,
    `reading the character set ${charset}`,
  );
  const characters = new Map<number, string>();
  for (const [code, text] of rows)
    if (text?.length === 1 && (text !== '?' || code === '63')) characters.set(Number(code), text);
  return tableDecoder(charset, width, characters);
}

function tableDecoder(charset: string, width: number, characters: ReadonlyMap<number, string>): TextDecoder {
  const asInLatin1 = Uint8Array.from({ length: 256 }, (_, code) =>
    Number(characters.get(code) === String.fromCharCode(code)),
  );
  return (bytes, start, end) => {
    let at = start;
    while (at < end && asInLatin1[bytes[at] ?? 0] === 1) at++;
    let text = bytes.toString('latin1', start, at);
    while (at < end) {
      const limit = Math.min(at + width, end);
      let character: string | undefined;
      for (let code = 0; character === undefined && at < limit; at++)
        character = characters.get((code = code * 256 + (bytes[at] ?? 0)));
      if (character === undefined) throw notText(charset);
      text += character;
    }
    return text;
  };
}
