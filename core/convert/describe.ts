import { Decimal, type Value } from '../data/index.js';
import type { ConverterRole } from '../sdk/index.js';
import { decodeUtf8 } from './utf8.js';

const INTEGER_CONVERTERS = new Map([
  [2, 'ShortConverter'],
  [4, 'IntegerConverter'],
  [8, 'LongConverter'],
]);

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

// eslint-disable-next-line no-control-regex -- control characters tell binary data from text
const CONTROL_CHARACTER = /[\x00-\x08]/;

export function looksBinary(text: string): boolean {
  return CONTROL_CHARACTER.test(text);
}

/** What any bytes look like, and how to read them: sentences to end an error with. */
export function describeBytes(bytes: Buffer, role: ConverterRole): string {
  const text = decodeUtf8(bytes);
  if (text === undefined || looksBinary(text)) return describeBinary(bytes, role);
  if (!/^\s*[{["]/.test(text)) {
    return `It ${text === '' ? 'is empty' : 'looks like plain text'}. To read it as text, set ${role}.converter=org.apache.kafka.connect.storage.StringConverter.`;
  }
  const hasSchema = /^\s*\{\s*"schema"\s*:\s*[{n]/.test(text) && text.includes('"payload"');
  return (
    `It looks like ${hasSchema ? 'JSON with its schema' : 'plain JSON'}. Set ${role}.converter=` +
    `org.apache.kafka.connect.json.JsonConverter and ${role}.converter.schemas.enable=${hasSchema}.`
  );
}

/** What bytes that are not text look like, and how to read them: sentences to end an error with. */
export function describeBinary(bytes: Buffer, role: ConverterRole): string {
  const passThrough = `set ${role}.converter=org.apache.kafka.connect.converters.ByteArrayConverter`;
  const integer = INTEGER_CONVERTERS.get(bytes.length);
  // Registries number schemas from 1, so five zeros start a small long.
  if (integer && bytes[0] === 0 && (bytes.length < 5 || bytes.readUInt32BE(1) === 0)) {
    return `It looks like an integer of ${bytes.length} bytes. Set ${role}.converter=org.apache.kafka.connect.converters.${integer}.`;
  }
  if (hasRegistryFraming(bytes)) {
    return (
      `It looks like Avro, Protobuf or JSON Schema in Confluent's framing (schema id ${bytes.readUInt32BE(1)}). ` +
      `Set ${role}.converter to the converter that wrote it (AvroConverter, ProtobufConverter or JsonSchemaConverter) ` +
      `or, to pass it on undecoded, ${passThrough}.`
    );
  }
  const start = bytes.toString('hex', 0, 4);
  return `It looks like binary data, or text in another encoding (it starts with 0x${start}). To pass it on undecoded, ${passThrough}.`;
}

/** A zero, then a schema id of four bytes. */
export function hasRegistryFraming(bytes: Buffer): boolean {
  return bytes.length >= 5 && bytes[0] === 0 && bytes[1] === 0;
}
