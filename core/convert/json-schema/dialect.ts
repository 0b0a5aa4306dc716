import {
  BadRecordError,
  isStruct,
  logicalType,
  type MapSchema,
  type Schema,
  type StructSchema,
  type Value,
  type ValueMap,
} from '../../sdk/index.js';
import { chosenMember, entriesOf } from '../binary/structs.js';
import { buildDecoder, type Decoder, type DecoderDialect } from '../json/decoder.js';
import { buildEncoder, type Encoder, type EncoderDialect } from '../json/encoder.js';
import type { Place } from '../place.js';

// Values are laid out as by Kafka's JSON converter, but for unions and for maps that cannot be objects.

export const CONFLUENT = 'io.confluent.connect.json';
export const ONE_OF = `${CONFLUENT}.OneOf`;
export const ENUM = `${CONFLUENT}.Enum`;

export function isOneOf(schema: Schema): boolean {
  return schema.type === 'struct' && schema.name === ONE_OF;
}

export function isObjectMap({ keys }: MapSchema): boolean {
  return keys.type === 'string' && !keys.optional;
}

export const encoderDialect: EncoderDialect = (schema, place) => {
  if (schema.type === 'map' && !isObjectMap(schema)) return pairsEncoder(schema, place);
  return schema.type === 'struct' && isOneOf(schema) ? oneOfEncoder(schema, place) : undefined;
};

export const decoderDialect: DecoderDialect = (schema, place) => {
  if (schema.type === 'map' && !isObjectMap(schema)) return pairsDecoder(schema, place);
  return schema.type === 'struct' && isOneOf(schema) ? oneOfDecoder(schema, place) : undefined;
};

function pairSchema({ keys, values }: MapSchema): Schema {
  const fields = [
    { name: 'key', schema: keys },
    { name: 'value', schema: values },
  ];
  return { type: 'array', items: { type: 'struct', fields } };
}

function pairsEncoder(schema: MapSchema, place: Place): Encoder {
  const encode = buildEncoder(pairSchema(schema), place, encoderDialect);
  return (out, map) =>
    encode(
      out,
      [...entriesOf(map, place)].map(([key, value]) => ({ key, value })),
    );
}

function pairsDecoder(schema: MapSchema, place: Place): Decoder {
  const decode = buildDecoder(pairSchema(schema), place, decoderDialect);
  return (json) => {
    const pairs = [decode(json)].flat().filter(isStruct);
    const map: ValueMap = new Map(pairs.map(({ key = null, value = null }) => [key, value]));
    return map.size === pairs.length ? map : place.fail('is a map that has a key twice.');
  };
}

function oneOfEncoder(schema: StructSchema, place: Place): Encoder {
  const members = schema.fields.map(({ name, schema }) => ({
    name,
    encode: buildEncoder(schema, place, encoderDialect),
  }));
  return (out, union) => {
    const chosen = chosenMember(members, union, place);
    if (chosen) chosen[0].encode(out, chosen[1]);
    else if (schema.optional) out.text('null');
    else place.fail('is a union with no member set.');
  };
}

/** The first member that holds the value exactly is the one. */
function oneOfDecoder({ fields }: StructSchema, place: Place): Decoder {
  const empty = Object.fromEntries(fields.map(({ name }) => [name, null]));
  const members = fields.map(({ name, schema }) => ({
    name,
    schema,
    decode: buildDecoder(schema, place, decoderDialect),
  }));
  return (json) => {
    const likely = members.filter(({ schema }) => isUsualForm(schema, json));
    for (const { name, decode } of likely.length > 0 ? likely : members) {
      try {
        return { ...empty, [name]: decode(json) };
      } catch (error) {
        if (!(error instanceof BadRecordError)) throw error;
      }
    }
    return place.fail('fits none of the choices in its schema.');
  };
}

/**
 * A float also reads "NaN", and a decimal base64, but a string member has the better claim to them. An integer member
 * has it to a number that a float would round.
 */
function isUsualForm(schema: Schema, json: Value): boolean {
  if (typeof json === 'bigint') return schema.type === 'int64' || logicalType(schema)?.kind === 'decimal';
  const isNumber = /^(int|float)/.test(schema.type) || logicalType(schema) !== undefined;
  return typeof json === 'string' ? !isNumber : schema.type !== 'string';
}
