export const SCHEMA_TYPES = ['JSON', 'PROTOBUF', 'AVRO'] as const;
export type SchemaType = (typeof SCHEMA_TYPES)[number];

export const LEVELS = [
  'NONE',
  'BACKWARD',
  'BACKWARD_TRANSITIVE',
  'FORWARD',
  'FORWARD_TRANSITIVE',
  'FULL',
  'FULL_TRANSITIVE',
] as const;
export type Level = (typeof LEVELS)[number];

/** A schema with all that it refers to. One reached by several ways is one object. */
export interface Source {
  readonly type: SchemaType;
  readonly text: string;
  readonly references: readonly { readonly name: string; readonly source: Source }[];
}

export interface Spelling {
  /** What is stored and served. */
  readonly text: string;
  /** Equal for two schemas exactly when they are the same. */
  readonly identity: string;
}

/** One reason why a reader cannot read what a writer wrote. */
export interface Problem {
  /** The name that Avro or Confluent gives to this kind of difference. */
  readonly code: string;
  readonly path: string;
  readonly detail: string;
}

export interface Format<Parsed> {
  /** Throws what is wrong with the schema. */
  parse(source: Source): Parsed;
  spell(schema: Parsed, normalize: boolean): Spelling;
  /** The schema with its references written out in it. */
  standalone?(schema: Parsed): string;
  problems(reader: Parsed, writer: Parsed): Problem[];
}

/** No comparison lists more than this many problems. */
export const MAX_PROBLEMS = 20;

/** Every schema that this one reaches, once, each after those that it refers to. */
export function dependenciesOf(source: Source): Source[] {
  const found = new Set<Source>();
  const visit = ({ references }: Source): void => {
    for (const { source: each } of references) {
      if (found.has(each)) continue;
      visit(each);
      found.add(each);
    }
  };
  visit(source);
  return [...found];
}
