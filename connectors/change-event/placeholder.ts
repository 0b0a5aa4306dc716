import { createHash } from 'node:crypto';
import { Decimal, isStruct, type Struct, type Value } from '../../core/sdk/index.js';

/**
 * What Debezium puts in a column whose value the database did not send, such as a TOASTed one that an update
 * left alone. It takes a form that fits the column's type.
 */
export class Placeholder {
  readonly #bytes: Buffer;
  readonly #text: string;
  /** For text, for bytes in JSON with no schema, for hstore as JSON, and for uuid. */
  readonly #texts: readonly string[];
  /** A bit for each of their lengths, modulo 32, which rules out most text at once. */
  readonly #lengths: number;

  constructor(setting: string) {
    const bytes = placeholderBytes(setting);
    const text = bytes.toString();
    this.#bytes = bytes;
    this.#text = text;
    this.#texts = [text, bytes.toString('base64'), JSON.stringify({ [text]: text }), nameUuid(bytes)];
    this.#lengths = this.#texts.reduce((bits, { length }) => bits | (1 << length), 0);
  }

  /** The columns of a row that hold it, or undefined if none does. */
  columnsIn(row: Struct): string[] | undefined {
    let columns: string[] | undefined;
    for (const name in row) if (this.#is(row[name] ?? null)) (columns ??= []).push(name);
    return columns;
  }

  #is(value: Value): boolean {
    if (typeof value === 'string')
      return (this.#lengths & (1 << value.length)) !== 0 && this.#texts.includes(value);
    if (typeof value !== 'object' || value === null || value instanceof Decimal) return false;
    if (value instanceof Uint8Array) return value.length === this.#bytes.length && this.#bytes.equals(value);
    if (value instanceof Map) return value.size === 1 && value.get(this.#text) === this.#text;
    if (!Array.isArray(value))
      return isStruct(value) && value[this.#text] === this.#text && Object.keys(value).length === 1;
    if (value.length === 1 && this.#is(value[0] ?? null)) return true;
    return (
      value.length === this.#bytes.length && value.every((item, at) => item === this.#bytes.readInt8(at))
    );
  }
}

/** `setting` is text, or `hex:` and bytes. */
export function placeholderBytes(setting: string): Buffer {
  return setting.startsWith('hex:') ? Buffer.from(setting.slice(4), 'hex') : Buffer.from(setting);
}

/** A version 3 UUID with no namespace, as Java's `UUID.nameUUIDFromBytes`. */
export function nameUuid(bytes: Buffer): string {
  const hash = createHash('md5').update(bytes).digest();
  hash.writeUInt8((hash.readUInt8(6) & 0x0f) | 0x30, 6);
  hash.writeUInt8((hash.readUInt8(8) & 0x3f) | 0x80, 8);
  return hash.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
