import {
  BadRecordError,
  isStruct,
  type Logger,
  perSchema,
  type Schema,
  type SinkRecord,
  stringifyJson,
  toText,
  type TypedHeader,
  type Value,
} from '../../../core/sdk/index.js';
import { withFixedTypes } from '../changes/columns.js';
import type { Settings } from '../config.js';
import { FileSchemas } from '../schema/file-schemas.js';
import { fingerprint } from '../schema/fingerprint.js';
import type { PartFormat, PartFormats } from './part-formats.js';

const HEADERS: Schema = {
  type: 'array',
  items: {
    type: 'struct',
    fields: [
      { name: 'key', schema: { type: 'string' } },
      { name: 'value', schema: { type: 'string', optional: true } },
    ],
  },
};

/** One of the files that a record has a row in. */
export interface Part extends PartFormat {
  readonly schema: Schema;
}

/** Records whose shapes have the same key can share files. */
export interface Shape {
  readonly key: string;
  readonly parts: readonly Part[];
}

/** Decides what is written of each record, and under which schemas. */
export class Contents {
  readonly #formats: PartFormats;
  readonly #values: FileSchemas;
  readonly #keys: FileSchemas | undefined;
  readonly #holdsChanges: boolean;
  #recent: { readonly values?: Schema; readonly keys?: Schema; readonly shape: Shape } | undefined;

  constructor(formats: PartFormats, settings: Settings, log: Logger) {
    this.#formats = formats;
    this.#values = new FileSchemas(settings['schema.compatibility'], formats.values.format, log);
    this.#keys = formats.keys && new FileSchemas('NONE', formats.keys.format, log);
    this.#holdsChanges = settings['cdc.mode'] === 'apply';
  }

  /** Must see a batch before `shapeOf` sees its records. */
  observe(records: readonly SinkRecord[]): void {
    this.#values.observe(records);
    this.#keys?.observe(records.map(keyOf));
  }

  /** A tombstone has no part for values. Throws a BadRecordError. */
  shapeOf(record: SinkRecord): Shape {
    if (this.#keys && record.key === null) {
      throw new BadRecordError('the key is null, and keys are being written (store.kafka.keys).');
    }
    let values = record.value === null ? undefined : this.#values.of(record);
    if (values && this.#holdsChanges && !record.valueSchema) values = withFixedTypes(values);
    const keys = this.#keys?.of(keyOf(record));
    if (!this.#recent || this.#recent.values !== values || this.#recent.keys !== keys)
      this.#recent = { values, keys, shape: this.#shape(values, keys) };
    return this.#recent.shape;
  }

  #shape(values: Schema | undefined, keys: Schema | undefined): Shape {
    const formats = this.#formats;
    const parts: Part[] = [];
    if (values) parts.push({ ...formats.values, schema: values });
    if (keys && formats.keys)
      parts.push({ ...formats.keys, schema: formats.keys.wraps ? wrapKey(keys) : keys });
    if (formats.headers)
      parts.push({ ...formats.headers, schema: formats.headers.wraps ? WRAPPED_HEADERS : HEADERS });
    const names = JSON.stringify(parts.map(({ format, schema }) => format.keepsName && schema.name));
    return { key: `${values ? fingerprint(values) : ''} ${keys ? fingerprint(keys) : ''} ${names}`, parts };
  }
}

/** The row that a record has in one of its parts. */
export function rowOf(record: SinkRecord, { name, wraps }: PartFormat): Value {
  if (name === 'values') return record.value;
  if (name === 'keys') return wraps ? { key: record.key } : record.key;
  const headers = record.headers.map((header) => ({ key: header.key, value: headerText(header) }));
  return wraps ? { headers } : headers;
}

/** A record's row in each part. Throws a BadRecordError unless every part can hold its own. */
export function checkedRows(record: SinkRecord, { parts }: Shape): Value[] {
  return parts.map((part) => {
    const row = rowOf(record, part);
    part.check(part.schema, row);
    return row;
  });
}

function headerText({ schema, value }: TypedHeader): string | null {
  if (value === null) return null;
  const isNested = Array.isArray(value) || value instanceof Map || isStruct(value);
  return isNested ? stringifyJson(value) : toText(schema, value);
}

function keyOf({ topic, key, keySchema }: SinkRecord): Pick<SinkRecord, 'topic' | 'value' | 'valueSchema'> {
  return { topic, value: key, valueSchema: keySchema };
}

const wrapKey = perSchema((schema: Schema): Schema => ({
  type: 'struct',
  name: 'RecordKey',
  fields: [{ name: 'key', schema }],
}));

const WRAPPED_HEADERS: Schema = {
  type: 'struct',
  name: 'RecordHeaders',
  fields: [{ name: 'headers', schema: HEADERS }],
};
