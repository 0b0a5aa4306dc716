import type { Schema, SchemaAndValue } from '../../sdk/index.js';
import type { Encoder } from '../binary/structs.js';
import type { Place } from '../place.js';

/** The registry's names for the formats, with the converter of each. */
export const CONVERTER_CLASSES = {
  AVRO: 'io.confluent.connect.avro.AvroConverter',
  PROTOBUF: 'io.confluent.connect.protobuf.ProtobufConverter',
  JSON: 'io.confluent.connect.json.JsonSchemaConverter',
} as const;

/** A schema's text, with the text of all that it refers to, each after what it needs. */
export interface SchemaSource {
  readonly text: string;
  readonly references: readonly { readonly name: string; readonly text: string }[];
}

/** A Connect schema in the format's own language. */
export interface Translation {
  readonly text: string;
  /** What subjects are named after, where it has such a name. */
  readonly recordName: string | undefined;
}

export interface Reading {
  readonly recordName: string | undefined;
  /** `version` is the schema's in its subject. The result reads from `start` on, and may throw Malformed. */
  decoder(version: number | undefined): (bytes: Buffer, start: number) => SchemaAndValue;
}

/** What Avro, Protobuf and JSON Schema do differently. Each throws a BadRecordError for a schema that it cannot use. */
export interface Format {
  readonly type: keyof typeof CONVERTER_CLASSES;
  /** Whether a null of this schema has no bytes at all. */
  isTombstone(schema: Schema | null): boolean;
  translate(schema: Schema | null): Translation;
  /** Writes values of `schema` in the layout of `target`, which is its translation unless the config chose another. */
  encoder(schema: Schema | null, target: SchemaSource, fit: Fit): Encoder;
  read(source: SchemaSource): Reading;
}

export interface Fit {
  /** The setting that chose the target, if one did. */
  readonly chosenBy?: string;
  /** Whether a schema is refused if any of its values might not fit, rather than only the values that do not. */
  readonly strict: boolean;
}

/** A step that refuses every value that reaches it. */
export function refusal(place: Place, { chosenBy }: Fit, problem: string): () => never {
  const cure = chosenBy
    ? ` That schema was chosen by ${chosenBy}: register a version that fits the record.`
    : '';
  return () => place.fail(problem + cure);
}

/** For a part of a schema that its target cannot hold. */
export function misfit(place: Place, fit: Fit, problem: string): () => never {
  const refuse = refusal(place, fit, problem);
  return fit.strict ? refuse() : refuse;
}

/** The step for a field that the target lacks. Only a null can be left out without loss. */
export function unwritable(place: Place, fit: Fit): Encoder {
  const refuse = refusal(place, fit, 'is not in the registered schema, and would be lost.');
  return (_out, value) => (value === null ? undefined : refuse());
}

/** A schema that uses a named type many times over can spell out to any size. */
export const MAX_SCHEMA_PARTS = 100_000;

export function unusableSchema(place: Place, problem: string): never {
  return place.fail(`has a registered schema that cannot be used: ${problem}.`);
}

export function recursionNotice(place: Place): string {
  return `${place.subject} has a schema that contains itself, so it is passed on with no schema.`;
}
