import type { Codec, Decoded, Dialect, Encodable, Schema } from './field.js';
import { ProtocolError, type Reader } from './reader.js';
import { sizeOf, Writer } from './writer.js';

interface Member {
  readonly name: string;
  readonly codec: Codec<unknown>;
  readonly absent: unknown;
}

type Values = Record<string, unknown>;

/** Decides once which fields a version has, so that a message costs one pass over those. */
export function compileStruct<S extends Schema>(
  schema: S,
  dialect: Dialect,
): Codec<Decoded<S>, Encodable<S>> {
  const plain: Member[] = [];
  const tagged = new Map<number, Member>();
  const entries = Object.entries(schema);
  const blank = Object.fromEntries(entries.map(([name, field]) => [name, field.traits.absent]));
  // Tags travel in rising order. The sort is stable, so the untagged keep theirs.
  for (const [name, field] of entries.toSorted(
    ([, a], [, b]) => (a.traits.tag ?? -1) - (b.traits.tag ?? -1),
  )) {
    if (!field.isIn(dialect)) continue;
    const { tag, absent } = field.traits;
    const member = { name, absent, codec: field.compile(dialect) };
    if (tag === undefined) plain.push(member);
    else tagged.set(tag, member);
  }

  return {
    read(reader) {
      const values = { ...blank };
      for (const { name, codec } of plain) values[name] = codec.read(reader);
      if (dialect.flexible) readTagged(reader, tagged, values);
      // Each field now holds what its codec read or its default, which is all that Decoded says.
      return values as Decoded<S>;
    },
    write(writer, values: Values) {
      for (const { name, codec, absent } of plain) {
        const value = values[name];
        codec.write(writer, value === undefined ? absent : value);
      }
      if (dialect.flexible) writeTagged(writer, tagged, values);
    },
  };
}

function readTagged(reader: Reader, tagged: ReadonlyMap<number, Member>, values: Values): void {
  for (let left = reader.admit(reader.varint()); left > 0; left--) {
    const member = tagged.get(reader.varint());
    const size = reader.varint();
    const after = reader.remaining - size;
    if (member) values[member.name] = member.codec.read(reader);
    else reader.skip(size);
    if (reader.remaining !== after) throw new ProtocolError('a tagged field is not of the size it claims');
  }
}

function writeTagged(writer: Writer, tagged: ReadonlyMap<number, Member>, values: Values): void {
  if (tagged.size === 0) return writer.varint(0);
  const given = [...tagged].filter(
    ([, { name, absent }]) => values[name] !== undefined && values[name] !== absent,
  );
  writer.varint(given.length);
  for (const [tag, { name, codec }] of given) {
    const inner = new Writer();
    codec.write(inner, values[name]);
    const chunks = inner.finish();
    writer.varint(tag);
    writer.varint(sizeOf(chunks));
    for (const chunk of chunks) writer.raw(chunk);
  }
}
