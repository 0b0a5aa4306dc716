import protobuf from 'protobufjs';
import { parseJson, type Value } from '../../data/index.js';
import type { SchemaSource } from '../registry/format.js';
import { memberOf, textOf } from '../registry/json-members.js';
import { SCALARS, type Scalar } from './scalars.js';
import { BUILT_IN_FILES } from './well-known.js';

// protobufjs parses schemas. Its codec mends bad text and drops unknown fields without a word, so it is not used.

export type FieldType =
  | { readonly kind: 'scalar'; readonly name: string; readonly scalar: Scalar }
  | { readonly kind: 'enum'; readonly fullName: string; readonly numbers: ReadonlyMap<string, number> }
  | Message;

export interface Message {
  readonly kind: 'message';
  readonly fullName: string;
  /** A message may contain itself. */
  readonly fields: readonly MessageField[];
}

export interface MessageField {
  readonly name: string;
  readonly number: number;
  readonly type: FieldType;
  /** A plain field cannot tell its zero from being absent, unless it is a message. */
  readonly label: 'plain' | 'optional' | 'proto2-optional' | 'required' | 'repeated' | 'packed';
  readonly oneof?: string;
  /** In a `map<>`, even a message that is left out is empty rather than absent. */
  readonly isMapValue?: true;
  /** From the option `confluent.field_meta`. */
  readonly params?: ReadonlyMap<string | undefined, string | undefined>;
  /** A proto2 default. */
  readonly declaredDefault?: Value;
}

/** A message, with its place among the messages of its file: `[1, 0]` is the first inside the second. */
export interface Located {
  readonly indexes: readonly number[];
  readonly message: () => Message;
  readonly fullName: string;
}

const PARSING = { keepCase: true };

/** All the messages of a schema's own file, outer ones first. This and `message` throw for a faulty schema. */
export function parseMessages({ text, references }: SchemaSource): Located[] {
  const root = new protobuf.Root();
  const loaded = new Set(references.map(({ name }) => name));
  const imports = [...references.map((reference) => reference.text), text].flatMap(
    (source) => protobuf.parse(source, root, PARSING).imports ?? [],
  );
  for (const file of new Set(imports)) {
    if (loaded.has(file)) continue;
    const builtIn = BUILT_IN_FILES.get(file);
    if (builtIn) protobuf.parse(builtIn, root, PARSING);
    else root.addJSON(protobuf.common.get(file)?.nested ?? {});
  }
  // What `resolveAll` does first. The rest of it fails on custom options and on types that no record uses.
  root._resolveFeaturesRecursive('proto2');
  // Parsed alone, to tell its own messages from imported ones of the same package.
  const alone = protobuf.parse(text, PARSING);
  const convert = converter();
  const locate = (parent: protobuf.NamespaceBase, path: readonly number[]): Located[] =>
    parent.nestedArray
      .filter((nested) => nested instanceof protobuf.Type)
      .flatMap((type, index) => {
        const indexes = [...path, index];
        const message = (): Message => convert(root.lookupType(type.fullName));
        return [{ indexes, message, fullName: type.fullName.slice(1) }, ...locate(type, indexes)];
      });
  return locate(alone.package ? alone.root.define(alone.package) : alone.root, []);
}

function converter(): (type: protobuf.Type) => Message {
  const known = new Map<protobuf.Type, Message>();

  function message(type: protobuf.Type): Message {
    const found = known.get(type);
    if (found) return found;
    const fields: MessageField[] = [];
    const made: Message = { kind: 'message', fullName: type.fullName.slice(1), fields };
    known.set(type, made);
    try {
      fields.push(...type.fieldsArray.map((each) => field(each, made)));
    } catch (error) {
      known.clear();
      throw error;
    }
    return made;
  }

  function field(source: protobuf.Field, parent: Message): MessageField {
    const { name, id: number, resolvedType, partOf } = source.resolve();
    if (source.delimited) throw new Error(`the field "${name}" is a group`);
    const type: FieldType =
      resolvedType instanceof protobuf.Type
        ? message(resolvedType)
        : resolvedType instanceof protobuf.Enum
          ? {
              kind: 'enum',
              fullName: resolvedType.fullName.slice(1),
              numbers: new Map(Object.entries(resolvedType.values)),
            }
          : scalarType(source.type);
    if (source instanceof protobuf.MapField) {
      const entry = name.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
      const fields: MessageField[] = [
        { name: 'key', number: 1, type: scalarType(source.keyType), label: 'plain' },
        { name: 'value', number: 2, type, label: 'plain', isMapValue: true },
      ];
      return {
        name,
        number,
        label: 'repeated',
        type: { kind: 'message', fullName: `${parent.fullName}.${entry}Entry`, fields },
      };
    }
    const options = parseJson(JSON.stringify([source.options, source.parsedOptions].flat()));
    const option = (key: string): Value | undefined =>
      [options]
        .flat()
        .map((each) => memberOf(each, key))
        .find((value) => value !== undefined);
    const isProto3Optional = option('proto3_optional') === true;
    const params = [memberOf(option('(confluent.field_meta)'), 'params') ?? []].flat();
    return {
      name,
      number,
      type,
      label: isProto3Optional ? 'optional' : labelOf(source, type),
      oneof: isProto3Optional ? undefined : partOf?.name,
      params: new Map(params.map((param) => [textOf(param, 'key'), textOf(param, 'value')])),
      declaredDefault: option('default'),
    };
  }

  return message;
}

function labelOf(field: protobuf.Field, type: FieldType): MessageField['label'] {
  if (field.repeated) return field.packed && isPackable(type) ? 'packed' : 'repeated';
  if (field.required) return 'required';
  if (field.partOf) return 'optional';
  return field.hasPresence ? 'proto2-optional' : 'plain';
}

function scalarType(name: string): FieldType {
  const scalar = SCALARS.get(name);
  if (!scalar) throw new Error(`the type "${name}" is not defined`);
  return { kind: 'scalar', name, scalar };
}

export const LENGTH_DELIMITED = 2;

export function wireTypeOf(type: FieldType): number {
  return type.kind === 'scalar' ? type.scalar.wireType : type.kind === 'enum' ? 0 : LENGTH_DELIMITED;
}

export function isPackable(type: FieldType): boolean {
  return wireTypeOf(type) !== LENGTH_DELIMITED;
}

export function isRepeated({ label }: MessageField): boolean {
  return label === 'repeated' || label === 'packed';
}

/** Confluent takes any list of such messages for a map, not just what `map<>` declares. */
export function mapEntryOf(field: MessageField): readonly [MessageField, MessageField] | undefined {
  if (!isRepeated(field) || field.type.kind !== 'message' || !field.type.fullName.endsWith('Entry'))
    return undefined;
  const [key, value, another] = field.type.fields;
  return key?.name === 'key' && value?.name === 'value' && !another && !isRepeated(key)
    ? [key, value]
    : undefined;
}

/** The names of a message's oneofs, in order. */
export function oneofsOf({ fields }: Message): string[] {
  return [...new Set(fields.flatMap(({ oneof }) => oneof ?? []))];
}
