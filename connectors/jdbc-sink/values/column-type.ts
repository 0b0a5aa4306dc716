/** A value as it goes to a database. A string for a column of numbers has been checked to be a number. */
export type Cell = null | string | number | bigint | Buffer;

/** Says why a column would store this text as something else. */
export type Objection = (text: string) => string | undefined;

export interface NumberType {
  readonly family: 'integer' | 'decimal' | 'float';
  /** The digits that it keeps after the point, where that is fixed. */
  readonly scale?: number;
  readonly single?: boolean;
  /** Whether it holds NaN and the infinities, or only the latter. */
  readonly beyond?: 'nan' | 'infinity';
  /** SQLite holds any number as a 64-bit integer or a double. */
  readonly binary?: boolean;
  readonly objection?: Objection;
}

export interface TextType {
  readonly family: 'text' | 'json' | 'hstore' | 'interval' | 'point';
  /** In characters. The server cuts trailing spaces down to it without a word. */
  readonly length?: number;
  /** Matches text of which the column may keep only part. */
  readonly tooFine?: RegExp;
  readonly objection?: Objection;
}

export interface TemporalType {
  readonly family: 'date' | 'time' | 'timestamp';
  /** Of a second. */
  readonly digits: number;
  /** How a column that holds an instant takes one: with an offset, or in the session's zone, which is UTC. */
  readonly zone?: 'offset' | 'utc';
  /** Whether it has infinities, and years before 1 and after 9999. */
  readonly wide?: boolean;
  /** For a column that stores any other text or number as it is. */
  readonly otherwise?: ColumnType;
}

/** What a column can hold exactly, in the terms that all the databases share. */
export type ColumnType =
  | NumberType
  | TextType
  | TemporalType
  | { readonly family: 'boolean' | 'any' }
  | { readonly family: 'bytes'; readonly length?: number }
  | { readonly family: 'bits'; readonly length: number | undefined }
  | { readonly family: 'geometry'; readonly form: 'text' | 'internal' }
  | { readonly family: 'array'; readonly element: ColumnType };

export function holdsNumbers(type: ColumnType): type is NumberType {
  return type.family === 'integer' || type.family === 'decimal' || type.family === 'float';
}

export function holdsTimes(type: ColumnType): type is TemporalType {
  return type.family === 'date' || type.family === 'time' || type.family === 'timestamp';
}

/** The numbers in a declared type's parentheses. */
export function modifiersOf(typeName: string): (number | undefined)[] {
  const [, ...modifiers] = /\(\s*(\d+)\s*(?:,\s*(-?\d+)\s*)?\)/.exec(typeName) ?? [];
  return modifiers.map((text) => (text ? Number(text) : undefined));
}
