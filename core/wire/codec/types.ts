import { type Codec, type Decoded, type Dialect, type Encodable, Field, type Schema } from './field.js';
import { ProtocolError, type Reader } from './reader.js';
import { compileStruct } from './struct.js';
import type { Writer } from './writer.js';

const MAX_STRING_BYTES = 0x7fff;
const NOTHING = Buffer.alloc(0);

/** A UUID is its 16 bytes in URL-safe base64, as topic ids are everywhere else. This one means "none". */
export const ZERO_UUID = Buffer.alloc(16).toString('base64url');

function fixed<T>(
  absent: T,
  read: (reader: Reader) => T,
  write: (writer: Writer, value: T) => void,
): Field<T> {
  return new Field({ absent, compile: () => ({ read, write }) });
}

export const boolean = fixed<boolean>(
  false,
  (reader) => reader.int8() !== 0,
  (writer, value) => writer.int8(Number(value)),
);
export const int8 = fixed<number>(
  0,
  (reader) => reader.int8(),
  (writer, value) => writer.int8(value),
);
export const int16 = fixed<number>(
  0,
  (reader) => reader.int16(),
  (writer, value) => writer.int16(value),
);
export const int32 = fixed<number>(
  0,
  (reader) => reader.int32(),
  (writer, value) => writer.int32(value),
);

/** Exact to 2^53, which no offset, time or size reaches. Java's Long.MAX_VALUE reads as 2^63 and is written back as it came. */
export const int64 = fixed<number>(
  0,
  (reader) => reader.int32() * 2 ** 32 + (reader.int32() >>> 0),
  (writer, value) => {
    const saturated = value >= 2 ** 63;
    writer.int32(saturated ? 0x7fffffff : Math.floor(value / 2 ** 32));
    writer.int32(saturated ? -1 : value | 0);
  },
);

export const float64 = fixed<number>(
  0,
  (reader) => reader.frame.readDoubleBE(reader.skip(8)),
  (writer, value) => writer.float64(value),
);

export const uuid = fixed<string>(
  ZERO_UUID,
  (reader) => reader.slice(16).toString('base64url'),
  (writer, value) => writer.raw(Buffer.alloc(16, value, 'base64url')),
);

interface Content<Read, Written> {
  lengthOf(value: Written): number;
  read(reader: Reader, length: number): Read;
  write(writer: Writer, value: Written, length: number): void;
}

/** A value that follows its length, where a length of -1 is null. */
function sized<Read, Written>(
  width: 'int16' | 'int32',
  absent: Read,
  contentIn: (dialect: Dialect) => Content<Read, Written>,
): Field<Read, Written> {
  const compile = (dialect: Dialect, nullable: boolean): Codec<Read | null, Written | null> => {
    const content = contentIn(dialect);
    return {
      read(reader) {
        const length = dialect.flexible ? reader.varint() - 1 : reader[width]();
        return length === -1 && nullable ? null : content.read(reader, length);
      },
      write(writer, value) {
        const length = value !== null ? content.lengthOf(value) : nullable ? -1 : 0;
        if (dialect.flexible) writer.varint(length + 1);
        else writer[width](length);
        if (value !== null) content.write(writer, value, length);
      },
    };
  };
  // Null is read only under `nullable`, which Field.nullable alone turns on, and that adds null to the type.
  return new Field({
    absent,
    compile: compile as (dialect: Dialect, nullable: boolean) => Codec<Read, Written>,
  });
}

export const string = sized<string, string>('int16', '', () => ({
  lengthOf: (value) => Buffer.byteLength(value),
  read(reader, length) {
    const at = reader.skip(length);
    const text = length > MAX_STRING_BYTES ? undefined : reader.frame.toString('utf8', at, at + length);
    // Bytes that are not UTF-8 grow threefold, and the response may have to repeat them.
    if (text === undefined || (3 * length > MAX_STRING_BYTES && Buffer.byteLength(text) > MAX_STRING_BYTES)) {
      throw new ProtocolError(`a string is longer than ${MAX_STRING_BYTES} bytes`);
    }
    return text;
  },
  write: (writer, value, length) => writer.text(value, length),
}));

function binary(read: (reader: Reader, length: number) => Buffer): Field<Buffer, Uint8Array> {
  return sized<Buffer, Uint8Array>('int32', NOTHING, () => ({
    lengthOf: (value) => value.length,
    read,
    write: (writer, value) => writer.raw(value),
  }));
}

/** Read as a copy, so that keeping it does not keep the frame. */
export const bytes = binary((reader, length) => Buffer.from(reader.slice(length)));

/** Record batches, which share the frame's memory. */
export const records = binary((reader, length) => reader.slice(length));

/** One struct that is not in an array. */
export function struct<S extends Schema>(schema: S, absent: Decoded<S>): Field<Decoded<S>, Encodable<S>> {
  return new Field({ compile: (dialect) => compileStruct(schema, dialect), absent });
}

/** Of values, as in `array(int32)`, or of structs, as in `array({ name: string })`. */
export function array<Read, Written>(
  element: Field<Read, Written, boolean>,
): Field<readonly Read[], readonly Written[]>;
export function array<S extends Schema>(element: S): Field<readonly Decoded<S>[], readonly Encodable<S>[]>;
export function array(element: Field<unknown, unknown, boolean> | Schema): Field<readonly unknown[]> {
  return sized<readonly unknown[], readonly unknown[]>('int32', [], (dialect) => {
    const codec: Codec<unknown> =
      element instanceof Field ? element.compile(dialect) : compileStruct(element, dialect);
    return {
      lengthOf: (values) => values.length,
      read(reader, length) {
        const values = [];
        for (let left = reader.admit(length); left > 0; left--) values.push(codec.read(reader));
        return values;
      },
      write(writer, values) {
        for (const value of values) codec.write(writer, value);
      },
    };
  });
}
