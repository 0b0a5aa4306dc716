import { Decimal, logicalType, DAY_MS, type Schema, type Value } from '../../sdk/index.js';

const scratch = new DataView(new ArrayBuffer(8));

/**
 * `hashCode()` of the Java object that Debezium holds for a value. Undefined for structs, lists and maps: a
 * struct's differs from one JVM to the next.
 */
export function hashCode(value: Value, schema: Schema | null): number | undefined {
  if (typeof value === 'string') {
    let hash = 0;
    for (let at = 0; at < value.length; at++) hash = (Math.imul(hash, 31) + value.charCodeAt(at)) | 0;
    return hash;
  }
  if (typeof value === 'boolean') return value ? 1231 : 1237;
  if (typeof value === 'bigint') return longHash(value);
  if (typeof value === 'number') return numberHash(value, schema);
  if (value instanceof Decimal) return (Math.imul(bigIntegerHash(value.unscaled), 31) + value.scale) | 0;
  if (!(value instanceof Uint8Array)) return undefined;
  return value.reduceRight((hash, byte) => (Math.imul(hash, 31) + ((byte << 24) >> 24)) | 0, 1);
}

function numberHash(value: number, schema: Schema | null): number {
  const type =
    schema?.type ?? ((value | 0) === value ? 'int32' : Number.isInteger(value) ? 'int64' : 'float64');
  if (type === 'float32') {
    scratch.setFloat32(0, value);
    return scratch.getInt32(0);
  }
  if (type === 'float64') {
    scratch.setFloat64(0, value);
    return scratch.getInt32(0) ^ scratch.getInt32(4);
  }
  // Connect's own dates and times are java.util.Dates, which hash their milliseconds.
  const isDate = schema?.name?.startsWith('org.apache.kafka.') && logicalType(schema)?.kind === 'date';
  if (isDate) return longHash(BigInt(value) * BigInt(DAY_MS));
  return type === 'int64' ? value ^ Math.floor(value / 2 ** 32) : value;
}

function longHash(value: bigint): number {
  return Number(BigInt.asIntN(32, value ^ (value >> 32n)));
}

function bigIntegerHash(value: bigint): number {
  if (value < 0n) return -bigIntegerHash(-value) | 0;
  return value === 0n ? 0 : (Math.imul(bigIntegerHash(value >> 32n), 31) + Number(value & 0xffffffffn)) | 0;
}

const SEED = 9001n;
const u64 = (value: bigint): bigint => BigInt.asUintN(64, value);
const rotate = (value: bigint, bits: bigint): bigint => u64((value << bits) | (value >> (64n - bits)));

/** Debezium's `murmur`, an early draft of 128-bit MurmurHash3 that no library has. */
export function murmur(input: string | number): number {
  const bytes = typeof input === 'string' ? textBytes(input) : Buffer.from(Int32Array.of(input).buffer);
  let [h1, h2] = [0x9368e53c2f6af274n ^ SEED, 0x586dcd208f7cd3fdn ^ SEED];
  let [c1, c2] = [0x87c37b91114253d5n, 0x4cf5ad432745937fn];
  for (let at = 0; at < bytes.length; at += 16) {
    const isWhole = at + 16 <= bytes.length;
    const word = (from: number): bigint => (isWhole ? bytes.readBigUInt64LE(from) : tailWord(bytes, from));
    h1 = u64((h1 ^ u64(rotate(u64(word(at) * c1), 23n) * c2)) + h2);
    h2 = u64((rotate(h2, 41n) ^ u64(rotate(u64(word(at + 8) * c2), 23n) * c1)) + h1);
    [h1, h2] = [u64(h1 * 3n + 0x52dce729n), u64(h2 * 3n + 0x38495ab5n)];
    [c1, c2] = [u64(c1 * 5n + 0x7b7d159cn), u64(c2 * 5n + 0x6bce6396n)];
  }
  h2 ^= BigInt(bytes.length);
  h1 = u64(h1 + h2);
  return Number(BigInt.asIntN(32, (avalanche(h1) + avalanche(u64(h1 + h2))) >> 32n));
}

/** The last bytes are read as signed, so each high bit flips all the bits above it. */
function tailWord(bytes: Buffer, from: number): bigint {
  let word = 0n;
  for (let at = from; at < Math.min(from + 8, bytes.length); at++)
    word ^= BigInt(bytes.readInt8(at)) << BigInt(8 * (at - from));
  return u64(word);
}

function avalanche(value: bigint): bigint {
  value = u64((value ^ (value >> 33n)) * 0xff51afd7ed558ccdn);
  value = u64((value ^ (value >> 33n)) * 0xc4ceb9fe1a85ec53n);
  return value ^ (value >> 33n);
}

function textBytes(text: string): Buffer {
  return Buffer.from(text.replace(/\p{Surrogate}/gu, '?'));
}
