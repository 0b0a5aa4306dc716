import {
  getField,
  isStruct,
  toText,
  type Field,
  type Schema,
  type Struct,
  type StructSchema,
  type Value,
} from '../../data/index.js';
import type { Place } from '../place.js';

const STRING: Schema = { type: 'string' };
const DATA_FIELDS = ['before', 'after'];
const TRANSACTION_FIELDS = ['id', 'total_order', 'data_collection_order'];

/** The fields of `source` that make up an event's id, after the server's name. */
const ID_FIELDS = new Map([
  ['postgresql', ['lsn', 'txId', 'sequence']],
  ['mysql', ['file', 'pos']],
  ['mariadb', ['file', 'pos']],
]);

export interface EventOptions {
  readonly extensions: boolean;
  readonly dataIsAvro: boolean;
  readonly schemaName: (server: string, database: string) => string;
}

/** How the change events of one table become CloudEvents. */
export interface EventLayout {
  readonly dataSchema: Schema;
  /** The attributes, without `data`. */
  readonly fields: readonly Field[];
  readonly name: string;
  data(change: Struct): Struct;
  attributes(change: Struct, dataSchemaUrl: string | undefined): Struct;
}

export function isChangeEvent(schema: Schema): schema is StructSchema {
  return schema.type === 'struct' && schema.name?.endsWith('.Envelope') === true;
}

const extensionName = (name: string): string => `iodebezium${name.replace(/[^A-Za-z0-9]/g, '')}`;
const partOf = (value: Value | undefined, name: string): Value =>
  (isStruct(value) ? getField(value, name) : null) ?? null;

/** CloudEvents has no 64-bit integers, so those are text. */
function extensionSchema({ type, optional }: Schema): Schema {
  const own =
    type === 'boolean' ? type : type === 'int8' || type === 'int16' || type === 'int32' ? 'int32' : 'string';
  return { type: own, ...(optional && { optional }) };
}

/** `sample` gives what is the same for all events of a schema: the connector, the server and the database. */
export function eventLayout(
  schema: StructSchema,
  sample: Struct,
  options: EventOptions,
  root: Place,
): EventLayout {
  const sourceSchema = schema.fields.find(({ name }) => name === 'source')?.schema;
  const about = (name: string): string => toText(null, partOf(sample.source, name));
  const connector = about('connector');
  const idFields = ID_FIELDS.get(connector);
  if (sourceSchema?.type !== 'struct' || !idFields)
    return root.fail(
      'has no "source" from the Postgres, MySQL or MariaDB connector, so it cannot be a CloudEvent.',
    );
  const dataFields = schema.fields.filter(({ name }) => DATA_FIELDS.includes(name));
  const extensions = options.extensions
    ? [
        { name: extensionName('op'), schema: STRING, of: (change: Struct) => partOf(change, 'op') },
        ...sourceSchema.fields.map(({ name, schema }) => ({
          name: extensionName(name),
          schema: extensionSchema(schema),
          of: (change: Struct) => partOf(change.source, name) ?? schema.defaultValue ?? null,
        })),
        ...TRANSACTION_FIELDS.map((name) => ({
          name: extensionName(`tx${name}`),
          schema: { ...STRING, optional: true },
          of: (change: Struct) => partOf(change.transaction, name),
        })),
      ]
    : [];
  const core = [
    'id',
    'source',
    'specversion',
    'type',
    'time',
    'datacontenttype',
    ...(options.dataIsAvro ? ['dataschema'] : []),
  ];
  return {
    dataSchema: { type: 'struct', name: `io.debezium.connector.${connector}.Data`, fields: dataFields },
    fields: [
      ...core.map((name) => ({ name, schema: STRING })),
      ...extensions.map(({ name, schema }) => ({ name, schema })),
    ],
    name: options.schemaName(about('name'), about('db')),
    data: (change) => Object.fromEntries(dataFields.map(({ name }) => [name, partOf(change, name)])),
    attributes(change, dataSchemaUrl) {
      const source = (name: string): string => toText(null, partOf(change.source, name));
      const time = new Date(Number(source('ts_ms')));
      if (Number.isNaN(time.getTime()))
        root.field('source.ts_ms').fail('is not a time, which a CloudEvent needs.');
      const event: Struct = {
        id: ['name', ...idFields].map((name) => `${name}:${source(name)}`).join(';'),
        source: `/debezium/${connector}/${source('name')}`,
        specversion: '1.0',
        type: `io.debezium.connector.${connector}.DataChangeEvent`,
        time: time.toISOString(),
        datacontenttype: options.dataIsAvro ? 'application/avro' : 'application/json',
        ...(dataSchemaUrl !== undefined && { dataschema: dataSchemaUrl }),
      };
      for (const { name, schema, of } of extensions) {
        const value = of(change);
        event[name] = schema.type === 'string' && value !== null ? toText(null, value) : value;
      }
      return event;
    },
  };
}
