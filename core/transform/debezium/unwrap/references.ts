import { type Schema, splitList, type Struct, type Value } from '../../../sdk/index.js';
import { schemaAt, valueAt } from '../envelope.js';

/** A field of the envelope, or of a struct in it, and the name under which it is added. */
export interface Reference {
  readonly parent: string | undefined;
  readonly field: string;
  readonly name: string;
}

const IN_ENVELOPE = ['op', 'ts_ms', 'ts_us', 'ts_ns'];
const IN_TRANSACTION = ['id', 'total_order', 'data_collection_order'];

export function parseReferences(text: string): readonly Reference[] {
  return splitList(text).map((item) => {
    const [, parent, field, alias] = /^(?:([^.:]+)\.)?([^.:]+?)\s*(?::\s*([^:]+))?$/.exec(item) ?? [];
    if (field === undefined)
      throw new Error(`"${item}" is not of the form field, struct.field or struct.field:name.`);
    if (parent !== undefined) return { parent, field, name: alias ?? `${parent}_${field}` };
    const home = IN_ENVELOPE.includes(field)
      ? undefined
      : IN_TRANSACTION.includes(field)
        ? 'transaction'
        : 'source';
    return { parent: home, field, name: alias ?? field };
  });
}

/** Undefined where the event has no such field. One that its struct lacks is looked for in the envelope. */
export function referencedValue({ parent, field }: Reference, envelope: Struct): Value | undefined {
  const holder = parent === undefined ? envelope : valueAt(envelope, parent);
  if (holder === null) return null;
  const value = valueAt(holder, field);
  return value === undefined ? valueAt(envelope, field) : value;
}

/** Optional and with no default, since not every event has a value for it. */
export function referencedSchema({ parent, field }: Reference, envelope: Schema): Schema | undefined {
  const holder = parent === undefined ? envelope : schemaAt(envelope, parent);
  const schema = schemaAt(holder, field) ?? schemaAt(envelope, field);
  if (!schema) return undefined;
  const { defaultValue, ...rest } = schema;
  return schema.optional && defaultValue === undefined ? schema : { ...rest, optional: true };
}
