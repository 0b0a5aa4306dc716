import {
  BadRecordError,
  defineTransform,
  isStruct,
  type Logger,
  type PassingRecord,
  perSchema,
  rowSchemasOf,
  type Schema,
  type Struct,
  type Transform,
  type TypedHeader,
} from '../../../sdk/index.js';
import { envelopeOf, isDeletion, schemaAt, valueAt } from '../envelope.js';
import { type Deletes, deletesOf, type Settings, spec } from './config.js';
import { fieldDropper } from './drop-fields.js';
import { FlatRows } from './flat-row.js';
import { type Reference, referencedSchema, referencedValue } from './references.js';

export const extractNewRecordState = defineTransform({
  classes: ['io.debezium.transforms.ExtractNewRecordState'],
  config: spec,
  create: (settings, { log }) => new Unwrap(settings, deletesOf(settings, 'tombstone'), '__op', log),
});

/** Configs that use the old name rely on the defaults of its time. */
export const unwrapFromEnvelope = defineTransform({
  classes: ['io.debezium.transforms.UnwrapFromEnvelope'],
  config: spec,
  create: (settings, { log }) =>
    new Unwrap(settings, deletesOf(settings, 'drop'), '__debezium-operation', log),
});

const STRING: Schema = { type: 'string' };

class Unwrap implements Transform {
  readonly #deletes: Deletes;
  readonly #log: Logger;
  readonly #routeBy: string | undefined;
  readonly #rows: FlatRows;
  readonly #dropFields: (record: PassingRecord) => PassingRecord;
  readonly #headers: readonly Reference[];
  readonly #headerSchemas = perSchema((envelope: Schema) =>
    this.#headers.map((reference) => referencedSchema(reference, envelope)),
  );

  constructor(settings: Settings, deletes: Deletes, operationHeader: string, log: Logger) {
    const prefixed = (prefix: string, references: readonly Reference[] = []): Reference[] =>
      references.map((reference) => ({ ...reference, name: prefix + reference.name }));
    this.#deletes = deletes;
    this.#log = log;
    this.#routeBy = settings['route.by.field'];
    this.#dropFields = fieldDropper(settings);
    this.#headers = [
      ...(settings['operation.header'] ? [{ parent: undefined, field: 'op', name: operationHeader }] : []),
      ...prefixed(settings['add.headers.prefix'], settings['add.headers']),
    ];
    this.#rows = new FlatRows({
      added: [
        ...settings['add.source.fields'].map((field) => ({ parent: 'source', field, name: `__${field}` })),
        ...prefixed(settings['add.fields.prefix'], settings['add.fields']),
      ],
      marksDeletes: deletes.become === 'rewritten',
      replacesNulls: settings['replace.null.with.default'],
    });
  }

  apply(record: PassingRecord): PassingRecord | null {
    if (record.value === null) return this.#deletes.keepTombstones ? this.#tombstone(record) : null;
    const envelope = envelopeOf(record);
    if (!envelope) return record;
    if (envelope.op === 't') {
      this.#log.warnOnce(
        'truncate unwrapped',
        `a truncate on topic "${record.topic}" was dropped, since it has no row to unwrap. To apply truncates, use a sink's cdc.mode in place of this transform.`,
      );
      return null;
    }

    const isDelete = isDeletion(envelope);
    const become = isDelete ? this.#deletes.become : 'rewritten';
    if (become === 'nothing') return null;
    const row = isDelete ? (envelope.before ?? this.#keyAsRow(record, become)) : envelope.after;
    if (!isStruct(row)) {
      throw new BadRecordError('the change event holds no row. Only changes to tables can be unwrapped.');
    }
    const topic = this.#topic(row) ?? record.topic;
    const headers = this.#headersOf(record, envelope);
    if (become !== 'rewritten') {
      const valueSchema = become === 'null' ? schemaAt(record.valueSchema, 'after') : null;
      return this.#dropFields({ ...record, topic, headers, value: null, valueSchema });
    }
    const layout = this.#rows.layout(record.valueSchema, isDelete);
    const value = this.#rows.flatten(row, envelope, isDelete, layout);
    return this.#dropFields({ ...record, topic, headers, value, valueSchema: layout.schema });
  }

  /** A delete with no old row still names its key. */
  #keyAsRow({ key, valueSchema }: PassingRecord, become: Deletes['become']): Struct {
    const schema = valueSchema && rowSchemasOf(valueSchema).before;
    if (!schema || become !== 'rewritten') return isStruct(key) ? key : {};
    return Object.fromEntries(schema.fields.map(({ name }) => [name, valueAt(key, name) ?? null]));
  }

  #tombstone(record: PassingRecord): PassingRecord {
    const added = this.#headers
      .filter(({ field }) => field === 'op')
      .map(({ name }) => ({ key: name, schema: STRING, value: 'd' }));
    return added.length === 0 ? record : { ...record, headers: [...(record.headers ?? []), ...added] };
  }

  #headersOf({ headers, valueSchema }: PassingRecord, envelope: Struct): readonly TypedHeader[] | undefined {
    if (this.#headers.length === 0) return headers;
    const schemas = valueSchema && this.#headerSchemas(valueSchema);
    const all = [...(headers ?? [])];
    this.#headers.forEach((reference, at) => {
      const value = referencedValue(reference, envelope);
      const schema = schemas ? schemas[at] : value === undefined ? undefined : null;
      if (schema !== undefined) all.push({ key: reference.name, schema, value: value ?? null });
    });
    return all;
  }

  #topic(row: Struct): string | undefined {
    if (this.#routeBy === undefined) return undefined;
    const topic = valueAt(row, this.#routeBy);
    if (topic === null) return undefined;
    if (typeof topic === 'string') return topic.trim() === '' ? undefined : topic;
    throw new BadRecordError(
      `the row has no text column "${this.#routeBy}" to name its topic. (route.by.field)`,
    );
  }
}
