import type { Reader } from './reader.js';
import type { Writer } from './writer.js';

export interface Dialect {
  readonly version: number;
  /** Lengths are varints, and every struct ends with tagged fields. */
  readonly flexible: boolean;
}

export interface Codec<Read, Written = Read> {
  read(reader: Reader): Read;
  write(writer: Writer, value: Written): void;
}

interface Traits<Read, Written> {
  compile(dialect: Dialect, nullable: boolean): Codec<Read, Written>;
  /** What the field holds in a version that lacks it, and what is written when it is left out. */
  readonly absent: Read;
  readonly since?: number;
  readonly until?: number;
  readonly nullableSince?: number;
  readonly tag?: number;
}

/**
 * One field of a message, such as `string.since(1).nullable()`. `Read` is what decoding gives, `Written` is what
 * encoding takes, and `Optional` says whether a writer may leave it out.
 */
export class Field<Read = unknown, Written = Read, Optional extends boolean = false> {
  declare readonly optional: Optional;

  constructor(readonly traits: Traits<Read, Written>) {}

  /** The first version that has it. In the others it reads as its default, or else as 0, false or empty. */
  since(version: number): Field<Read, Written, Optional> {
    return new Field({ ...this.traits, since: version });
  }

  /** The last version that has it. */
  until(version: number): Field<Read, Written, Optional> {
    return new Field({ ...this.traits, until: version });
  }

  default(value: Read): Field<Read, Written, true> {
    return new Field({ ...this.traits, absent: value });
  }

  /** For strings, bytes and arrays. The default becomes null; a version before `since` writes null as empty. */
  nullable(since = 0): Field<Read | null, Written | null, true> {
    return new Field<Read | null, Written | null, true>({
      ...this.traits,
      absent: null,
      nullableSince: since,
    });
  }

  /** Travels among the tagged fields of flexible versions, and only when it is not its default. */
  tagged(tag: number): Field<Read, Written, true> {
    return new Field({ ...this.traits, tag });
  }

  isIn({ version, flexible }: Dialect): boolean {
    const { since = 0, until = Infinity, tag } = this.traits;
    return version >= since && version <= until && (flexible || tag === undefined);
  }

  compile(dialect: Dialect): Codec<Read, Written> {
    return this.traits.compile(dialect, dialect.version >= (this.traits.nullableSince ?? Infinity));
  }
}

export type AnyField = Field<unknown, unknown, boolean>;

/** A message or a struct: its fields, in the order in which they travel. */
export type Schema = Readonly<Record<string, AnyField>>;

type ReadOf<F> = F extends { traits: { absent: infer Read } } ? Read : never;
type WrittenOf<F> = F extends { compile(dialect: Dialect): Codec<unknown, infer Written> } ? Written : never;

/** What decoding gives: every field, whatever the version. */
export type Decoded<S extends Schema> = { readonly [K in keyof S]: ReadOf<S[K]> };

/** What encoding takes: fields that are nullable or have a default may be left out. */
export type Encodable<S extends Schema> = {
  readonly [K in keyof S as S[K]['optional'] extends true ? never : K]: WrittenOf<S[K]>;
} & {
  readonly [K in keyof S as S[K]['optional'] extends true ? K : never]?: WrittenOf<S[K]>;
};
