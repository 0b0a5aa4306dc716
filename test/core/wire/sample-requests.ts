import fc from 'fast-check';
import { Reader } from '../../../core/wire/codec/reader.ts';

/** Makes up a request as a codec reads it: every length and number is 1, and every string is "t". */
class InventingReader extends Reader {
  readonly parts: Buffer[] = [];

  constructor() {
    super(Buffer.alloc(4096, 't'));
  }

  #invent(bytes: number[], value: number): number {
    this.parts.push(Buffer.from(bytes));
    return value;
  }

  skip = (length) => this.#invent(Array(length).fill(0x74), super.skip(length));
  int8 = () => this.#invent([1], 1);
  int16 = () => this.#invent([0, 1], 1);
  int32 = () => this.#invent([0, 0, 0, 1], 1);
  /** As a compact length, 2 is one element; as a count of tagged fields, two unknown ones of two bytes. */
  varint = () => this.#invent([2], 2);
}

/** A well-formed body for every version of every API. */
export function sampleRequests(apis) {
  return apis.flatMap((api) =>
    Array.from({ length: api.versions[1] - api.versions[0] + 1 }, (_, index) => {
      const version = api.versions[0] + index;
      const reader = new InventingReader();
      api.at(version).request.read(reader);
      return { api, version, body: Buffer.concat(reader.parts) };
    }),
  );
}

/** The bytes with a few overwritten, mostly by values at the edges, and perhaps cut short. */
export function damaged(bytes: Buffer) {
  const byte = fc.oneof(fc.constantFrom(0, 1, 0x7f, 0x80, 0xff), fc.nat(255));
  const edits = fc.array(fc.tuple(fc.nat(bytes.length), byte, fc.constantFrom(1, 1, 2, 4, 8)), {
    maxLength: 3,
  });
  return fc
    .tuple(edits, fc.option(fc.nat(bytes.length), { freq: 2, nil: bytes.length }))
    .map(([changes, length]) => {
      const copy = Buffer.from(bytes);
      for (const [at, value, run] of changes) copy.fill(value, at, Math.min(at + run, copy.length));
      return copy.subarray(0, length);
    });
}
