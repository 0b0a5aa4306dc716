import { Decimal, type Value } from '../../../core/sdk/index.js';
import { decimalOf } from '../schema/types.js';

/** A partition value as a manifest holds it: a decimal or a UUID is its bytes. */
export type Stored = null | boolean | number | bigint | string | Buffer;

export function decimalBytes(precision: number): number {
  return Math.ceil((precision * Math.log2(10) + 1) / 8);
}

/** `value` is as a row holds it for a column of this type. */
export function toStored(type: string, value: Value): Stored {
  if (value instanceof Decimal) {
    const size = decimalBytes(decimalOf(type)?.precision ?? 38);
    return Buffer.from(
      BigInt.asUintN(size * 8, value.unscaled)
        .toString(16)
        .padStart(size * 2, '0'),
      'hex',
    );
  }
  if (value instanceof Uint8Array) return Buffer.from(value);
  if (type === 'uuid' && typeof value === 'string') return Buffer.from(value.replaceAll('-', ''), 'hex');
  return typeof value === 'object' ? null : value;
}

/** Iceberg's binary form of a single value, which bounds are written in. */
export function boundBytes(type: string, value: NonNullable<Stored>): Buffer {
  if (typeof value === 'string') return Buffer.from(value);
  if (typeof value === 'boolean') return Buffer.of(Number(value));
  if (typeof value === 'object') return decimalOf(type) ? Decimal.fromBytes(value, 0).toBytes() : value;
  const bytes = Buffer.alloc(['int', 'date', 'float'].includes(type) ? 4 : 8);
  if (type === 'float') bytes.writeFloatLE(Number(value));
  else if (type === 'double') bytes.writeDoubleLE(Number(value));
  else if (bytes.length === 4) bytes.writeInt32LE(Number(value));
  else bytes.writeBigInt64LE(BigInt(value));
  return bytes;
}

/** In Iceberg's order: text by code point, and -0 before 0. */
export function isBefore(type: string, a: NonNullable<Stored>, b: NonNullable<Stored>): boolean {
  if (typeof a === 'object' && typeof b === 'object' && decimalOf(type))
    return Decimal.fromBytes(a, 0).unscaled < Decimal.fromBytes(b, 0).unscaled;
  if (typeof a === 'object' || typeof a === 'string')
    return boundBytes(type, a).compare(boundBytes(type, b)) < 0;
  return a < b || (Object.is(a, -0) && Object.is(b, 0));
}
