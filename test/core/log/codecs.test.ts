import { gzipSync } from 'node:zlib';
import { Encoder } from '@toondepauw/node-zstd';
import fc from 'fast-check';
import { compressFrameSync } from 'lz4-napi';
import { compressSync } from 'snappy';
import { expect, it } from 'vitest';
import { CODEC_NAMES, MAX_INFLATED_BYTES } from '../../../core/log/batch/compression.ts';
import { decodeBatch, decodeBatches } from '../../../core/log/batch/decode.ts';
import { encodeBatches } from '../../../core/log/batch/encode.ts';
import { AT, checkCrc, HEADER_BYTES, splitBatches } from '../../../core/log/batch/header.ts';
import { surveyRecords } from '../../../core/log/batch/survey.ts';
import { CorruptBatchError, InflatedTooLargeError } from '../../../core/log/errors.ts';
import { clientBatch } from '../../support/producer.ts';

const CODECS = CODEC_NAMES.slice(1);
const recordOf = (value, at = 0) => ({ timestamp: at, key: Buffer.from(`k${at}`), value, headers: [] });

function withPayload(codec, payload, plain = clientBatch(['x'])) {
  const bytes = Buffer.concat([plain.subarray(0, HEADER_BYTES), payload]);
  bytes.writeInt32BE(bytes.length - 12, AT.length);
  bytes.writeInt16BE(CODEC_NAMES.indexOf(codec), AT.attributes);
  return splitBatches(bytes)[0];
}

it.each(CODECS)('reads back what it wrote with %s, over many blocks and batches', (codec) => {
  const written = Array.from({ length: 6000 }, (_, at) =>
    recordOf(Buffer.from(`value ${at} `.repeat(9)), at),
  );
  const bytes = encodeBatches(written, 300_000, codec);
  const batches = splitBatches(bytes);
  expect(batches.map(({ header }) => header.attributes)).toEqual(Array(3).fill(CODEC_NAMES.indexOf(codec)));
  expect(bytes.length).toBeLessThan(encodeBatches(written, 300_000).length / 2);
  for (const batch of batches) checkCrc(batch.bytes);
  const text = ({ timestamp, key, value }) => `${timestamp} ${key} ${value}`;
  expect(batches.flatMap((batch) => decodeBatch(batch)).map(text)).toEqual(written.map(text));
});

it('reads snappy without the xerial framing', () => {
  const plain = clientBatch(['one', 'two']);
  const batch = withPayload('snappy', compressSync(plain.subarray(HEADER_BYTES)), plain);
  expect(decodeBatch(batch).map(({ value }) => String(value))).toEqual(['one', 'two']);
});

it('leaves a batch plain when compressing would grow it, or when no reader would inflate it', () => {
  const attributesOf = (value) =>
    splitBatches(encodeBatches([recordOf(value)], Infinity, 'lz4'))[0].header.attributes;
  expect(
    [Buffer.from('x'), Buffer.alloc(MAX_INFLATED_BYTES), Buffer.alloc(2 ** 23)].map(attributesOf),
  ).toEqual([0, 0, 3]);
});

it.each([
  ['gzip', (bytes) => gzipSync(bytes, { level: 1 })],
  ['snappy', (bytes) => compressSync(bytes)],
  ['lz4', (bytes) => compressFrameSync(bytes)],
  ['zstd', (bytes) => new Encoder(1).encodeSync(bytes)],
])('refuses a %s batch that inflates past the limit', (codec, compress) => {
  const batch = withPayload(codec, compress(Buffer.alloc(MAX_INFLATED_BYTES + 1)));
  expect(() => decodeBatch(batch)).toThrow(InflatedTooLargeError);
});

it('counts every frame of a zstd batch towards the limit', () => {
  const frame = new Encoder(1).encodeSync(Buffer.alloc(2 ** 20));
  expect(() => decodeBatch(withPayload('zstd', Buffer.concat(Array(65).fill(frame))))).toThrow(
    InflatedTooLargeError,
  );
});

it('decodes a highly compressed read a few megabytes at a time', () => {
  const bytes = encodeBatches(Array(40).fill(recordOf(Buffer.alloc(2 ** 20))), 1, 'zstd');
  expect(bytes.length).toBeLessThan(20_000);
  expect(decodeBatches(bytes, 0).records).toHaveLength(4);
});

it.each(CODEC_NAMES)(
  'meets damage to a %s batch with a CorruptBatchError, and accepts only what decodes',
  (codec) => {
    const headers = [{ key: 'h', value: Buffer.from('v') }];
    const whole = clientBatch(['a'.repeat(200), { key: 'k', timestamp: 5, headers }, 'b'.repeat(40)], {
      codec,
    });
    const edits = fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { minLength: 1, maxLength: 3 });
    const outcomes = new Set();
    const property = fc.property(edits, fc.option(fc.nat(whole.length), { freq: 2 }), (changes, cut) => {
      const bytes = Buffer.from(whole.subarray(0, cut ?? whole.length));
      if (bytes.length >= 12) bytes.writeInt32BE(bytes.length - 12, AT.length);
      for (const [at, byte] of changes) bytes[at] = byte;
      const attempt = (read) => {
        try {
          return splitBatches(bytes).map(read);
        } catch (error) {
          if (!(error instanceof CorruptBatchError)) throw error;
        }
      };
      const [surveyed, decoded] = [attempt(surveyRecords), attempt((batch) => decodeBatch(batch, -Infinity))];
      outcomes.add(surveyed !== undefined);
      if (!surveyed) return;
      expect(decoded.map((records) => records.every(({ key }) => key))).toEqual(
        surveyed.map((each) => each.everyRecordHasKey),
      );
    });
    fc.assert(property, { seed: 4, numRuns: 1500 });
    expect(outcomes.size).toBe(2);
  },
);
