import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { APIS } from '../../../core/wire/apis/index.ts';
import { array, bytes, int16, int32, int64, records, string, uuid } from '../../../core/wire/codec/index.ts';
import { MAX_ELEMENTS, ProtocolError, Reader } from '../../../core/wire/codec/reader.ts';
import { compileStruct } from '../../../core/wire/codec/struct.ts';
import { Writer } from '../../../core/wire/codec/writer.ts';
import { Frames } from '../../../core/wire/frames.ts';
import { framed } from '../../support/wire-client.ts';
import { damaged, sampleRequests } from './sample-requests.ts';

const SEED = { seed: 20_240_611 };

function codecOf(schema, version, flexible) {
  const codec = compileStruct(schema, { version, flexible });
  return {
    read: (frame) =>
      codec.read(
        new Reader(typeof frame === 'string' ? Buffer.from(frame.replaceAll(' ', ''), 'hex') : frame),
      ),
    write(value) {
      const writer = new Writer();
      codec.write(writer, value);
      return Buffer.concat(writer.finish());
    },
  };
}

describe('the codec', () => {
  const schema = {
    name: string.nullable(1),
    old: int16.until(0).default(7),
    ids: array(int32).since(1),
    note: string.nullable().tagged(3),
  };

  it.each([
    [0, false, { name: 'é', old: 1, ids: [], note: null }, '0002 c3a9 0001'],
    [1, false, { name: null, old: 7, ids: [-1], note: null }, 'ffff 00000001 ffffffff'],
    [2, true, { name: 'a', old: 7, ids: [], note: null }, '0261 01 00'],
    [2, true, { name: null, old: 7, ids: [2], note: 'b' }, '00 0200000002 01 03 02 0262'],
  ])('gives version %i the fields and lengths that it has', (version, flexible, value, hex) => {
    const codec = codecOf(schema, version, flexible);
    expect(codec.write(value).toString('hex')).toBe(hex.replaceAll(' ', ''));
    expect(codec.read(hex)).toEqual(value);
  });

  it('passes over a tagged field that it does not know', () => {
    expect(codecOf(schema, 2, true).read('00 01 02 01 03 aabbcc 03 02 0262').note).toBe('b');
  });

  it('refuses null where the version does not allow it', () => {
    expect(() => codecOf(schema, 0, false).read('ffff 0001')).toThrow(ProtocolError);
  });

  it('writes 64-bit integers as BigInt does', () => {
    const codec = codecOf({ value: int64 }, 0, false);
    fc.assert(
      fc.property(fc.maxSafeInteger(), (value) => codec.write({ value }).readBigInt64BE() === BigInt(value)),
      SEED,
    );
    expect(codec.write(codec.read('7fffffffffffffff')).toString('hex')).toBe('7fffffffffffffff');
  });

  it('reads back whatever it wrote', () => {
    const buffer = fc.oneof(fc.nat(20), fc.nat(70_000)).map((size) => Buffer.alloc(size, 'abcdefg'));
    const row = fc.record({
      id: fc.uint8Array({ minLength: 16, maxLength: 16 }).map((id) => Buffer.from(id).toString('base64url')),
      text: fc.string({ unit: 'grapheme', maxLength: 300, size: 'max' }),
      at: fc.maxSafeInteger(),
      data: fc.option(buffer),
    });
    const rows = { rows: array({ id: uuid, text: string, at: int64, data: bytes.nullable() }) };
    const roundTrip = (value, flexible) => {
      const codec = codecOf(rows, 0, flexible);
      expect(JSON.stringify(codec.read(codec.write({ rows: value })).rows)).toBe(JSON.stringify(value));
    };
    fc.assert(fc.property(fc.array(row), fc.boolean(), roundTrip), { ...SEED, numRuns: 30 });
  });

  it('shares the frame with records, and not with bytes', () => {
    const frame = Buffer.from('00000001aa00000001bb', 'hex');
    const { kept, shared } = codecOf({ kept: bytes, shared: records }, 0, false).read(frame);
    frame.fill(0);
    expect([kept[0], shared[0]]).toEqual([0xaa, 0]);
  });

  it('caps the elements of all arrays together', () => {
    const codec = codecOf({ lists: array({ names: array(string) }) }, 0, true);
    const names = Array(MAX_ELEMENTS / 2).fill('');
    expect(codec.read(codec.write({ lists: [{ names }] })).lists[0].names).toHaveLength(names.length);
    expect(() => codec.read(codec.write({ lists: [{ names }, { names }] }))).toThrow(/more than 200000/);
  });

  it('decodes a damaged request of any API or refuses it, and fails in no other way', () => {
    const outcomes = { decoded: 0, refused: 0 };
    const decode = ({ api, version, body }) => {
      try {
        api.at(version).request.read(new Reader(body));
        outcomes.decoded++;
      } catch (error) {
        if (!(error instanceof ProtocolError)) throw error;
        outcomes.refused++;
      }
    };
    const requests = fc
      .constantFrom(...sampleRequests(APIS))
      .chain((sample) => damaged(sample.body).map((body) => ({ ...sample, body })));
    fc.assert(fc.property(requests, decode), { ...SEED, numRuns: 20_000 });
    expect(Math.min(outcomes.decoded, outcomes.refused)).toBeGreaterThan(2000);
  });
});

it('finds the same frames however the stream is cut', () => {
  const sizes = fc.array(fc.oneof(fc.nat(8), fc.nat(5000)), { minLength: 1 });
  const cutAndJoin = (frameSizes, cuts) => {
    const contents = frameSizes.map((size, index) => Buffer.alloc(size, `frame ${index}`));
    const stream = Buffer.concat(contents.map(framed));
    const frames = new Frames();
    const found = [];
    for (let at = 0, turn = 0; at < stream.length; turn++) {
      frames.push(stream.subarray(at, (at += 1 + cuts[turn % cuts.length])));
      for (let frame; (frame = frames.next(5000));) found.push(String(frame));
    }
    expect(found).toEqual(contents.map(String));
  };
  fc.assert(fc.property(sizes, sizes, cutAndJoin), SEED);
});
