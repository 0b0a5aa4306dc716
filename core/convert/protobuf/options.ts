import { scrubbed } from '../registry/names.js';

const CONFLUENT = 'io.confluent.connect.protobuf';

/** Parameters, and the start of a name, by which a Connect schema remembers its Protobuf form. */
export const TAG = `${CONFLUENT}.Tag`;
export const WIRE_TYPE = `${CONFLUENT}.Type`;
export const ENUM = `${CONFLUENT}.Enum`;
export const UNION = `${CONFLUENT}.Union.`;

export interface ProtobufOptions {
  /** Optional fields are written with the label `optional`. */
  readonly markOptional: boolean;
  /** Every field is read as optional, whatever its label. */
  readonly allOptional: boolean;
  readonly wrappers: boolean;
  readonly unwrapRoot: boolean;
  readonly proto2Nulls: boolean;
  readonly enhanced: boolean;
  readonly enumNumbers: boolean;
  readonly indexUnions: boolean;
  readonly scrubNames: boolean;
}

export function protoName(name: string, { scrubNames }: ProtobufOptions): string {
  return scrubNames ? scrubbed(name, /^[\d_]/) : name;
}
