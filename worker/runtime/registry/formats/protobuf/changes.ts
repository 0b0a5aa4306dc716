import protobufjs, { type Field, type Type } from 'protobufjs';
import type { Problem } from '../format.js';
import { problem, under } from '../pairs.js';
import type { ProtoFile } from './files.js';

/** Scalars in one group have the same form on the wire. */
const GROUPS = [
  ['int32', 'int64', 'uint32', 'uint64', 'bool', 'enum'],
  ['sint32', 'sint64'],
  ['string', 'bytes'],
  ['fixed32', 'sfixed32'],
  ['fixed64', 'sfixed64'],
  ['float'],
  ['double'],
];

const groupOf = (scalar: string): string[] | undefined => GROUPS.find((group) => group.includes(scalar));
const localName = (file: ProtoFile, { fullName }: Type): string =>
  fullName.startsWith(`.${file.package}.`) ? fullName.slice(file.package.length + 2) : fullName.slice(1);

function messagesOf(file: ProtoFile): Map<string, Type> {
  const messages = file.declared.filter((each) => each instanceof protobufjs.Type);
  return new Map(messages.map((each) => [localName(file, each), each]));
}

/** The changes from writer to reader that Confluent's registry counts as breaking. Messages pair by name, fields by number. */
export function breakingChanges(reader: ProtoFile, writer: ProtoFile): Problem[] {
  const problems: Problem[] = [];
  if (reader.package !== writer.package) {
    problems.push(
      problem('PACKAGE_CHANGED', `"${writer.package}" is "${reader.package}" in the reader`, 'package'),
    );
  }
  const readable = messagesOf(reader);
  const pairs = new Map<Type, Type>();
  for (const [name, written] of messagesOf(writer)) {
    const read = readable.get(name);
    if (read) pairs.set(written, read);
    else problems.push(problem('MESSAGE_REMOVED', 'the reader lacks this message', name));
  }

  const fieldChanges = (read: Field, written: Field): Problem[] => {
    const [readType, writtenType] = [read.resolvedType, written.resolvedType];
    const change = `${typeText(written)} cannot be read as ${typeText(read)}`;
    const isMessage = readType instanceof protobufjs.Type;
    if (read.map !== written.map || isMessage !== writtenType instanceof protobufjs.Type) {
      return [problem('FIELD_KIND_CHANGED', change)];
    }
    if (groupOf(keyOf(read)) !== groupOf(keyOf(written)))
      return [problem('FIELD_SCALAR_KIND_CHANGED', change)];
    if (readType instanceof protobufjs.Type && writtenType instanceof protobufjs.Type) {
      const isSame =
        readType.fullName === writtenType.fullName ||
        localName(reader, readType) === localName(writer, writtenType);
      if (!isSame || read.delimited !== written.delimited)
        return [problem('FIELD_NAMED_TYPE_CHANGED', change)];
      // An imported message joins the queue, since the two files may import different versions of it.
      const isBuiltIn = reader.builtIn.has(readType.fullName) || writer.builtIn.has(writtenType.fullName);
      if (!isBuiltIn && !pairs.has(writtenType)) pairs.set(writtenType, readType);
      return [];
    }
    const group = groupOf(readType ? 'enum' : read.type);
    if (group !== groupOf(writtenType ? 'enum' : written.type))
      return [problem('FIELD_SCALAR_KIND_CHANGED', change)];
    const isRelabelled = read.repeated !== written.repeated && !group?.includes('string');
    return isRelabelled ? [problem('FIELD_NUMERIC_LABEL_CHANGED', change)] : [];
  };

  for (const [written, read] of pairs) {
    const found = messageChanges(read, written, fieldChanges);
    for (const each of under(localName(writer, written), found)) problems.push(each);
  }
  return problems;
}

const keyOf = (field: Field): string => (field instanceof protobufjs.MapField ? field.keyType : '');

function typeText(field: Field): string {
  return field.map
    ? `map<${keyOf(field)}, ${field.type}>`
    : `${field.repeated ? 'repeated ' : ''}${field.type}`;
}

/** The oneof that proto3 makes for an optional field is none of the author's. */
const oneofOf = ({ partOf }: Field): string | undefined =>
  partOf && !partOf.isProto3Optional ? partOf.name : undefined;

function messageChanges(
  reader: Type,
  writer: Type,
  compare: (read: Field, written: Field) => Problem[],
): Problem[] {
  const [reads, writes] = [byNumber(reader), byNumber(writer)];
  const oneofs = new Map(reader.oneofsArray.map((each) => [each.name, each]));
  const ofWritten = writer.fieldsArray.flatMap((written) => {
    const read = reads.get(written.id);
    const oneof = oneofOf(written);
    const found = read ? compare(read, written) : [];
    if (written.required && !read) {
      found.push(problem('REQUIRED_FIELD_REMOVED', `the reader lacks the required field ${written.id}`));
    }
    if (oneof && oneofs.has(oneof) && (!read || oneofOf(read) !== oneof)) {
      found.push(problem('ONEOF_FIELD_REMOVED', `the reader's oneof ${oneof} lacks field ${written.id}`));
    }
    return under(`.${written.name}`, found);
  });
  const required = reader.fieldsArray
    .filter((read) => read.required && !writes.get(read.id)?.required)
    .map(({ id, name }) =>
      problem('REQUIRED_FIELD_ADDED', `the writer may leave out field ${id}`, `.${name}`),
    );
  const gathered = reader.oneofsArray.flatMap(({ name, fieldsArray }) => {
    const before = fieldsArray.flatMap(({ id }) => writes.get(id) ?? []);
    const moved = before.filter((field) => !oneofOf(field)).length;
    if (new Set(before.map((field) => oneofOf(field) ?? field.id)).size < 2) return [];
    const code = moved === 1 ? 'FIELD_MOVED_TO_EXISTING_ONEOF' : 'MULTIPLE_FIELDS_MOVED_TO_ONEOF';
    return problem(code, 'the writer may set several of its fields, and the reader keeps one', `.${name}`);
  });
  return [...ofWritten, ...required, ...gathered];
}

const byNumber = (message: Type): Map<number, Field> =>
  new Map(message.fieldsArray.map((each) => [each.id, each]));
