import type { Schema } from '../../data/index.js';
import { MAX_DEPTH } from '../binary/reader.js';
import type { Place } from '../place.js';
import { MAX_SCHEMA_PARTS, unusableSchema } from '../registry/format.js';
import { simpleName } from '../registry/names.js';
import { withTraits } from '../registry/traits.js';
import { logicalMessageOf } from './logical.js';
import {
  isRepeated,
  mapEntryOf,
  oneofsOf,
  type FieldType,
  type Message,
  type MessageField,
} from './messages.js';
import { ENUM, TAG, UNION, WIRE_TYPE, type ProtobufOptions } from './options.js';
import { isWrapper } from './well-known.js';

export function unionFieldName(oneof: string, index: number, { indexUnions }: ProtobufOptions): string {
  return indexUnions ? `${oneof}_${index}` : oneof;
}

/** Whether a field that is absent is read as null, rather than as its zero or default. */
export function readsAsNull({ label, type }: MessageField, options: ProtobufOptions): boolean {
  return (
    type.kind === 'message' || label === 'optional' || (label === 'proto2-optional' && options.proto2Nulls)
  );
}

/** The field inside a wrapper such as google.protobuf.StringValue. */
export function wrappedField(type: FieldType): MessageField | undefined {
  return type.kind === 'message' && isWrapper(type.fullName) ? type.fields[0] : undefined;
}

/** The Connect schema that Confluent's converter makes of a message. Undefined if the message contains itself. */
export function connectSchemaOf(top: Message, options: ProtobufOptions, root: Place): Schema | undefined {
  const open = new Set<Message>();
  const nameOf = (fullName: string): string => (options.enhanced ? fullName : simpleName(fullName));
  let isRecursive = false;
  let parts = 0;

  function struct(message: Message): Schema {
    if (open.has(message)) {
      isRecursive = true;
      return { type: 'struct', fields: [] };
    }
    open.add(message);
    const within = (oneof: string | undefined): { name: string; schema: Schema }[] =>
      message.fields
        .filter((each) => each.oneof === oneof)
        .map((each) => ({ name: each.name, schema: field(each) }));
    const unions = oneofsOf(message).map((oneof, index) => ({
      name: unionFieldName(oneof, index, options),
      schema: {
        type: 'struct',
        name: UNION + nameOf(`${message.fullName}.${oneof}`),
        optional: true,
        fields: within(oneof),
      } as const,
    }));
    const fields = [...unions, ...within(undefined)];
    open.delete(message);
    if (new Set(fields.map(({ name }) => name)).size < fields.length)
      unusableSchema(root, `a oneof of ${message.fullName} would have the name of a field`);
    return { type: 'struct', name: nameOf(message.fullName), fields };
  }

  function field(source: MessageField): Schema {
    if (++parts > MAX_SCHEMA_PARTS || open.size > MAX_DEPTH)
      unusableSchema(root, 'it is too large, or nested too deeply');
    const traits = { optional: true, parameters: { [TAG]: String(source.number) } };
    const entry = mapEntryOf(source);
    if (entry && source.type.kind === 'message') return withTraits(map(source.type, entry), traits);
    const item = single(source);
    if (isRepeated(source)) return { type: 'array', items: { ...item, optional: true }, ...traits };
    const optional = options.allOptional || source.type.kind === 'enum' || readsAsNull(source, options);
    return withTraits(item, { ...traits, optional });
  }

  function map(entry: Message, [key, value]: readonly [MessageField, MessageField]): Schema {
    if (open.has(entry)) return struct(entry);
    const stem = simpleName(entry.fullName).slice(0, -'Entry'.length);
    const snake = stem.replace(/(?<=.)[A-Z]/g, '_$&').toLowerCase();
    open.add(entry);
    const [keys, values] = [field(key), field(value)];
    open.delete(entry);
    return { type: 'map', name: nameOf(entry.fullName.replace(/\w+$/, snake)), keys, values };
  }

  function single({ type, params }: Pick<MessageField, 'type' | 'params'>): Schema {
    if (type.kind === 'message') {
      const wrapped = options.wrappers ? wrappedField(type) : undefined;
      return (
        logicalMessageOf({ type, params })?.schema ??
        (wrapped ? single({ type: wrapped.type, params }) : struct(type))
      );
    }
    if (type.kind === 'enum') {
      const symbols = [...type.numbers].map(([symbol, number]): [string, string] => [
        `${ENUM}.${symbol}`,
        String(number),
      ]);
      const parameters = { [ENUM]: simpleName(type.fullName), ...Object.fromEntries(symbols) };
      return { type: options.enumNumbers ? 'int32' : 'string', name: nameOf(type.fullName), parameters };
    }
    const narrow = params?.get('connect.type');
    if (type.scalar.type === 'int32' && (narrow === 'int8' || narrow === 'int16')) return { type: narrow };
    const isUnusual = type.scalar.type.startsWith('int') && type.name !== type.scalar.type;
    return { type: type.scalar.type, ...(isUnusual && { parameters: { [WIRE_TYPE]: type.name } }) };
  }

  const wrapped = options.unwrapRoot ? wrappedField(top) : undefined;
  const schema = wrapped ? single(wrapped) : struct(top);
  return isRecursive ? undefined : schema;
}
