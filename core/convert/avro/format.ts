import {
  logicalType,
  messageOf,
  parseJson,
  stringifyJson,
  type Logger,
  type Schema,
} from '../../sdk/index.js';
import { malformed } from '../binary/reader.js';
import type { Encoder } from '../binary/structs.js';
import { atScale } from '../exact-numbers.js';
import type { Place } from '../place.js';
import {
  recursionNotice,
  refusal,
  unusableSchema,
  type Format,
  type SchemaSource,
} from '../registry/format.js';
import { ANYTHING, isAnything, unwrapAnything, writeAnything } from './anything.js';
import { AvroInput, buildDecoder, type Decoder } from './decoder.js';
import { buildEncoder } from './encoder.js';
import { avroSchemaOf } from './from-connect.js';
import { connectSchemaOf } from './to-connect.js';
import { decimalScale, parseAvro, type AvroOptions, type AvroType } from './types.js';

export function avroFormat(options: AvroOptions, root: Place, log: Logger): Format {
  function parse({ text, references }: SchemaSource): AvroType {
    try {
      const named = new Map<string, AvroType>();
      for (const reference of references) parseAvro(parseJson(reference.text), named);
      return parseAvro(parseJson(text), named);
    } catch (error) {
      return unusableSchema(root, messageOf(error));
    }
  }

  return {
    type: 'AVRO',
    isTombstone: (schema) => schema === null || schema.optional === true,

    translate(schema) {
      const text = stringifyJson(schema ? avroSchemaOf(schema, options, root) : ANYTHING);
      return { text, recordName: recordName(parse({ text, references: [] })) };
    },

    encoder(schema, target, fit) {
      const type = parse(target);
      if (schema === null) {
        if (isAnything(type)) return (out, value) => writeAnything(out, value, root);
        return refusal(root, fit, 'has no schema, so it cannot be matched to the registered one.');
      }
      const encode = buildEncoder(schema, type, root, { options, fit });
      return type.kind === 'bytes' && schema.type === 'bytes' ? bareBytesEncoder(schema, type, root) : encode;
    },

    read(source) {
      const type = parse(source);
      return {
        recordName: recordName(type),
        decoder(version) {
          const schema = connectSchemaOf(type, options, root, version) ?? null;
          if (schema === null && !isAnything(type))
            log.warnOnce(root.setting('recursive'), recursionNotice(root));
          const decode = topDecoder(type, options);
          return (bytes, start) => {
            const input = new AvroInput(bytes, start);
            const value = decode(input);
            if (input.left > 0) malformed(`has ${input.left} bytes after its end`);
            return { schema: value === null ? null : schema, value };
          };
        },
      };
    },
  };
}

function recordName(type: AvroType): string | undefined {
  if (type.kind !== 'union') return 'name' in type ? type.name : undefined;
  const [only, ...others] = type.branches.filter(({ kind }) => kind !== 'null');
  return only && others.length === 0 ? recordName(only) : undefined;
}

/** Where a whole key or value is bytes, Confluent's format gives them no length. */
function bareBytesEncoder(schema: Schema, type: AvroType, root: Place): Encoder {
  const scale = logicalType(schema) && decimalScale(type);
  return (out, value) => {
    const bytes = scale === undefined ? value : atScale(value, scale, root).toBytes();
    return bytes instanceof Uint8Array ? out.bytes(bytes) : root.mismatch('bytes', value);
  };
}

function topDecoder(type: AvroType, options: AvroOptions): Decoder {
  const scale = decimalScale(type);
  if (type.kind === 'bytes')
    return (input) => (scale === undefined ? input.bytes(input.left) : input.decimal(input.left, scale));
  const decode = buildDecoder(type, options);
  return isAnything(type) ? (input) => unwrapAnything(decode(input)) : decode;
}
