import { Decimal, type Value } from '../data/index.js';
import type { ConverterRole } from '../sdk/index.js';

/** The kind of a value. Never its content: errors end up in logs, where a record's data does not belong. */
export function describeValue(value: Value): string {
  if (value === null) return 'null';
  if (typeof value === 'string') return 'a string';
  if (typeof value === 'boolean') return 'a boolean';
  if (typeof value !== 'object' || value instanceof Decimal) return 'a number';
  if (value instanceof Uint8Array) return 'bytes';
  if (Array.isArray(value)) return 'an array';
  return value instanceof Map ? 'a map' : 'an object';
}

/** What bytes that are not text look like, and how to read them: sentences to end an error with. */
export function describeBinary(bytes: Buffer, role: ConverterRole): string {
  const passThrough = `set ${role}.converter=org.apache.kafka.connect.converters.ByteArrayConverter`;
  if (hasRegistryFraming(bytes)) {
    return (
      `It looks like Avro, Protobuf or JSON Schema in Confluent's framing (schema id ${bytes.readUInt32BE(1)}). ` +
      `Set ${role}.converter to the converter that wrote it or, to pass it on undecoded, ${passThrough}.`
    );
  }
  const start = bytes.toString('hex', 0, 4);
  return `It looks like binary data, or text in another encoding (it starts with 0x${start}). To pass it on undecoded, ${passThrough}.`;
}

/** A zero, then a schema id of four bytes. */
export function hasRegistryFraming(bytes: Buffer): boolean {
  return bytes.length >= 5 && bytes[0] === 0 && bytes[1] === 0;
}
