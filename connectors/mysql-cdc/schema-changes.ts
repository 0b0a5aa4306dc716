import type { Schema, Struct, StructSchema } from '../../core/sdk/index.js';
import type { ChangeEvents } from '../cdc/events.js';
import { fields, INT64, OPTIONAL_STRING, STRING } from '../cdc/source-block.js';
import type { TableId } from '../cdc/table.js';
import type { Settings } from './config.js';
import {
  BLOB_TYPES,
  type ColumnDefinition,
  keyColumns,
  type TableDefinition,
  TEXT_TYPES,
} from './ddl/definition.js';
import { declaredType } from './layouts.js';
import type { Provenance, Sources } from './sources.js';

export interface TableChange {
  readonly type: 'CREATE' | 'ALTER' | 'DROP';
  readonly definition: TableDefinition | undefined;
}

const OPTIONAL_INT32: Schema = { type: 'int32', optional: true };
const OPTIONAL_BOOLEAN: Schema = { type: 'boolean', optional: true };
const OPTIONAL_STRINGS: Schema = { type: 'array', items: STRING, optional: true };

function struct(name: string, members: Readonly<Record<string, Schema>>): StructSchema {
  return { type: 'struct', name: `io.debezium.connector.${name}`, version: 1, fields: fields(members) };
}

const COLUMN = struct('schema.Column', {
  name: STRING,
  jdbcType: { type: 'int32' },
  nativeType: OPTIONAL_INT32,
  typeName: STRING,
  typeExpression: OPTIONAL_STRING,
  charsetName: OPTIONAL_STRING,
  length: OPTIONAL_INT32,
  scale: OPTIONAL_INT32,
  position: { type: 'int32' },
  optional: OPTIONAL_BOOLEAN,
  autoIncremented: OPTIONAL_BOOLEAN,
  generated: OPTIONAL_BOOLEAN,
  comment: OPTIONAL_STRING,
  defaultValueExpression: OPTIONAL_STRING,
  enumValues: OPTIONAL_STRINGS,
});

const TABLE = struct('schema.Table', {
  defaultCharsetName: OPTIONAL_STRING,
  primaryKeyColumnNames: OPTIONAL_STRINGS,
  columns: { type: 'array', items: COLUMN },
  comment: OPTIONAL_STRING,
});

const CHANGE = struct('schema.Change', { type: STRING, id: STRING, table: { ...TABLE, optional: true } });

/** The numbers of java.sql.Types. */
const JDBC_OTHER = 1111;
const JDBC_TYPES = new Map<string, number>([
  ...Object.entries({
    tinyint: 5,
    smallint: 5,
    mediumint: 4,
    int: 4,
    year: 4,
    bigint: -5,
    decimal: 3,
    float: 6,
    double: 8,
  }),
  ...Object.entries({ bit: -7, date: 91, time: 92, datetime: 93, timestamp: 2014 }),
  ...Object.entries({ char: 1, enum: 1, set: 1, varchar: 12, binary: -2, varbinary: -3 }),
  ...TEXT_TYPES.map((type) => [type, 12] as const),
  ...BLOB_TYPES.map((type) => [type, 2004] as const),
]);

/** Writes Debezium's schema change events, to the topic that the prefix names. */
export class SchemaChanges {
  readonly #settings: Settings;
  readonly #events: ChangeEvents;
  readonly #sources: Sources;
  readonly #keySchema: StructSchema;
  readonly #valueSchema: StructSchema;

  constructor(settings: Settings, events: ChangeEvents, sources: Sources) {
    this.#settings = settings;
    this.#events = events;
    this.#sources = sources;
    this.#keySchema = struct(`${sources.flavour}.SchemaChangeKey`, { databaseName: STRING });
    this.#valueSchema = struct(`${sources.flavour}.SchemaChangeValue`, {
      source: sources.schema,
      ts_ms: INT64,
      databaseName: OPTIONAL_STRING,
      schemaName: OPTIONAL_STRING,
      ddl: OPTIONAL_STRING,
      tableChanges: { type: 'array', items: CHANGE },
    });
  }

  /** A statement about a database has a table with no name, and no change. */
  announce(id: TableId, ddl: string, from: Provenance, change?: TableChange): void {
    if (!this.#settings['include.schema.changes']) return;
    const quoted = [id.namespace, id.name].map((name) => `"${name.replaceAll('"', '""')}"`).join('.');
    const tableChanges = change
      ? [
          {
            type: change.type,
            id: quoted,
            table: change.definition ? this.#describe(change.definition) : null,
          },
        ]
      : [];
    const databaseName = id.namespace;
    this.#events.add({
      topic: this.#settings['topic.prefix'],
      partition: 0,
      keySchema: this.#keySchema,
      key: { databaseName },
      valueSchema: this.#valueSchema,
      value: {
        source: this.#sources.of(id, from),
        ts_ms: Date.now(),
        databaseName,
        schemaName: null,
        ddl,
        tableChanges,
      },
      headers: this.#events.headers,
    });
  }

  #describe(table: TableDefinition): Struct {
    const commentOf = ({ comment }: { comment?: string }): string | null =>
      this.#settings['include.schema.comments'] ? (comment ?? null) : null;
    return {
      defaultCharsetName: table.charset,
      primaryKeyColumnNames: [...keyColumns(table)],
      columns: table.columns.map((column, at) => describeColumn(column, at + 1, commentOf(column))),
      comment: commentOf(table),
    };
  }
}

function describeColumn(column: ColumnDefinition, position: number, comment: string | null): Struct {
  const { type, length = null, scale = null } = declaredType(column);
  const { autoIncrement = false, default: given } = column;
  return {
    name: column.name,
    jdbcType: JDBC_TYPES.get(column.type) ?? JDBC_OTHER,
    nativeType: null,
    typeName: type,
    typeExpression: type,
    charsetName: column.charset ?? null,
    length,
    scale,
    position,
    optional: column.nullable,
    autoIncremented: autoIncrement,
    generated: autoIncrement,
    comment,
    defaultValueExpression:
      given?.form === 'now' ? '1970-01-01 00:00:00' : given?.form === 'hex' ? null : (given?.text ?? null),
    enumValues: column.labels?.map((label) => `'${label.replaceAll("'", "''")}'`) ?? null,
  };
}
