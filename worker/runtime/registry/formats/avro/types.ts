import type { Struct, Value } from '../../../../../core/data/index.js';

export const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'] as const;

interface Annotated {
  /** Attributes that Avro gives no meaning, such as `logicalType` and `connect.name`. */
  readonly properties: Struct;
}

export interface Name extends Annotated {
  readonly name: string;
  readonly namespace: string;
  readonly fullName: string;
  /** Full names. */
  readonly aliases: readonly string[];
  readonly doc: string | undefined;
}

export interface Field extends Annotated {
  readonly name: string;
  readonly type: AvroType;
  readonly doc: string | undefined;
  readonly default: Value | undefined;
  readonly order: string;
  readonly aliases: readonly string[];
}

export interface RecordType extends Name {
  readonly kind: 'record';
  readonly isError: boolean;
  readonly fields: Map<string, Field>;
}

export interface EnumType extends Name {
  readonly kind: 'enum';
  readonly symbols: ReadonlySet<string>;
  readonly default: string | undefined;
}

export type NamedType = RecordType | EnumType | (Name & { readonly kind: 'fixed'; readonly size: number });

export type AvroType =
  | NamedType
  | (Annotated & { readonly kind: (typeof PRIMITIVES)[number] })
  | (Annotated & { readonly kind: 'array' | 'map'; readonly element: AvroType })
  | { readonly kind: 'union'; readonly branches: readonly AvroType[] };

export interface AvroSchema {
  readonly root: AvroType;
  /** The types that its references define. */
  readonly imported: ReadonlySet<NamedType>;
}

export const labelOf = (type: AvroType): string => ('fullName' in type ? type.fullName : type.kind);
