// The converters' codecs, as far as connectors that write or read files of Avro and JSON may use them.

export { AvroInput, buildDecoder as avroDecoder } from './avro/decoder.js';
export { buildEncoder as avroEncoder } from './avro/encoder.js';
export { avroSchemaOf } from './avro/from-connect.js';
export { connectSchemaOf } from './avro/to-connect.js';
export { type AvroOptions, DEFAULT_PRECISION, ENUM, FIXED_SIZE, parseAvro, UNION } from './avro/types.js';
export { BinaryReader, Malformed } from './binary/reader.js';
export { BinaryWriter } from './binary/writer.js';
export { describeValue } from './describe.js';
export { atScale } from './exact-numbers.js';
export { buildEncoder as jsonEncoder } from './json/encoder.js';
export { Place } from './place.js';
export { parametersUnder, scrubbed } from './registry/names.js';
export { Piece, Slab } from './slab.js';
export { decodeUtf8 } from './utf8.js';
