import {
  BadRecordError,
  isStruct,
  type PassingRecord,
  perSchema,
  type Schema,
  type StructSchema,
  type Value,
} from '../../../sdk/index.js';
import { schemaAt } from '../envelope.js';
import { SchemaMemo } from '../schema-memo.js';
import type { Settings } from './config.js';

/** Leaves out the columns that a header lists, as ExtractChangedRecordState writes it. */
export function fieldDropper(settings: Settings): (record: PassingRecord) => PassingRecord {
  const header = settings['drop.fields.header.name'];
  if (header === undefined) return (record) => record;
  const narrowed = perSchema<StructSchema, SchemaMemo>(() => new SchemaMemo());

  function without(listed: readonly Value[], schema: Schema | null, value: Value): [Schema | null, Value] {
    if (!isStruct(value)) return [schema, value];
    const onlyOptional = settings['drop.fields.keep.schema.compatible'] && schema !== null;
    const names = listed.filter(
      (name) => typeof name === 'string' && (!onlyOptional || schemaAt(schema, name)?.optional),
    );
    if (names.length === 0) return [schema, value];
    const rest = Object.fromEntries(Object.entries(value).filter(([name]) => !names.includes(name)));
    if (schema?.type !== 'struct') return [schema, rest];
    const narrow = (): StructSchema => ({
      ...schema,
      optional: false,
      fields: schema.fields.filter(({ name }) => !names.includes(name)),
    });
    return [narrowed(schema).get(JSON.stringify(names), narrow), rest];
  }

  return (record) => {
    const listed = record.headers?.find(({ key }) => key === header)?.value ?? null;
    if (listed === null) return record;
    if (!Array.isArray(listed))
      throw new BadRecordError(`header "${header}" is not a list of column names. (drop.fields.header.name)`);
    const [valueSchema, value] = without(listed, record.valueSchema, record.value);
    const [keySchema, key] = without(
      settings['drop.fields.from.key'] ? listed : [],
      record.keySchema,
      record.key,
    );
    return { ...record, key, keySchema, value, valueSchema };
  };
}
