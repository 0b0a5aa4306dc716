import {
  BadRecordError,
  Decimal,
  getField,
  isStruct,
  type Schema,
  type SinkRecord,
  splitList,
  TIMESTAMP_SCHEMA,
  type Value,
} from '../../core/sdk/index.js';

/** A place in a record: `topic`, `timestamp`, `key`, `key.shop`, `value.customer.id` or `header.tenant`. */
export interface FieldPath {
  readonly root: 'topic' | 'timestamp' | 'key' | 'value' | 'header';
  readonly names: readonly string[];
  /** As the user wrote it. */
  readonly text: string;
}

export function parseFieldPath(text: string): FieldPath {
  const [root, ...names] = text.split('.');
  if (!names.includes('')) {
    if ((root === 'topic' || root === 'timestamp') && names.length === 0) return { root, names, text };
    if (root === 'key' || (root === 'value' && names.length > 0)) return { root, names, text };
    if (root === 'header' && names.length > 0) return { root, names: [names.join('.')], text };
  }
  throw new Error(`"${text}" is not topic, timestamp, key, key.FIELD, value.FIELD or header.NAME.`);
}

/** What a field is called within an id. It is the same for a field of the key and its twin in the value. */
export function labelOf({ root, names }: FieldPath): string {
  return names.join('.') || root;
}

export function parseFieldPaths(text: string): readonly FieldPath[] {
  const paths = splitList(text).map(parseFieldPath);
  if (paths.length === 0) throw new Error('names no field. Write one like value.id.');
  const labels = paths.map(labelOf);
  const twice = labels.find((label, at) => labels.indexOf(label) !== at);
  if (twice !== undefined) throw new Error(`has two fields named "${twice}". Keep one.`);
  return paths;
}

/** A JSON pointer into the value. */
export function parsePointer(text: string): FieldPath {
  if (!text.startsWith('/')) throw new Error(`"${text}" is not a JSON pointer. Write it like /customer/id.`);
  const [, ...names] = text.split('/').map((name) => name.replaceAll('~1', '/').replaceAll('~0', '~'));
  return { root: 'value', names, text };
}

/** Throws a BadRecordError, which names `setting`, where the field is absent or null. */
export function valueAt(record: SinkRecord, { root, names, text }: FieldPath, setting: string): Value {
  const value =
    root === 'header'
      ? record.headers.findLast(({ key }) => key === names[0])?.value
      : names.reduce<Value | undefined>(memberOf, record[root]);
  if (value !== undefined && value !== null) return value;
  throw new BadRecordError(
    `${text} is absent or null. Give the record one, or name another field. (${setting})`,
  );
}

/** As `valueAt`, for a field that must be a string, a number or a boolean. */
export function textOf(record: SinkRecord, path: FieldPath, setting: string): string {
  const value = valueAt(record, path, setting);
  if (value !== '' && (typeof value !== 'object' || value instanceof Decimal)) return value.toString();
  throw new BadRecordError(
    `${path.text} is ${value === '' ? 'empty' : 'not a string, a number or a boolean'}. Mend the record, or name another field. (${setting})`,
  );
}

export function schemaAt(record: SinkRecord, { root, names }: FieldPath): Schema | undefined {
  if (root === 'timestamp') return TIMESTAMP_SCHEMA;
  if (root === 'topic') return undefined;
  if (root === 'header') return record.headers.findLast(({ key }) => key === names[0])?.schema ?? undefined;
  return names.reduce(memberSchemaOf, record[`${root}Schema`] ?? undefined);
}

function memberOf(value: Value | undefined, name: string): Value | undefined {
  if (isStruct(value)) return getField(value, name);
  if (value instanceof Map) return value.get(name);
  return Array.isArray(value) && /^\d+$/.test(name) ? value[Number(name)] : undefined;
}

function memberSchemaOf(schema: Schema | undefined, name: string): Schema | undefined {
  if (schema?.type === 'struct') return schema.fields.find((field) => field.name === name)?.schema;
  if (schema?.type === 'map') return schema.values;
  return schema?.type === 'array' ? schema.items : undefined;
}
