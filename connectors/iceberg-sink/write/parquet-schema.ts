import {
  DATE_SCHEMA,
  decimalSchema,
  FatalError,
  MICRO_TIME_SCHEMA,
  MICRO_TIMESTAMP_SCHEMA,
  type Schema,
  type StructSchema,
} from '../../../core/sdk/index.js';
import {
  fixedSchema,
  TIMESTAMPTZ_SCHEMA,
  UUID_SCHEMA,
  withFieldId,
} from '../../lake-sink/parquet/iceberg.js';
import {
  type Column,
  decimalOf,
  fixedLengthOf,
  membersOf,
  type StructType,
  type Type,
} from '../schema/types.js';

const PRIMITIVES = new Map<string, Schema>([
  ['boolean', { type: 'boolean' }],
  ['int', { type: 'int32' }],
  ['long', { type: 'int64' }],
  ['float', { type: 'float32' }],
  ['double', { type: 'float64' }],
  ['string', { type: 'string' }],
  ['binary', { type: 'bytes' }],
  ['uuid', UUID_SCHEMA],
  ['date', DATE_SCHEMA],
  ['time', MICRO_TIME_SCHEMA],
  ['timestamp', MICRO_TIMESTAMP_SCHEMA],
  ['timestamptz', TIMESTAMPTZ_SCHEMA],
]);

/** The schema of a table's rows, as the Parquet encoder takes it. */
export function parquetSchema({ fields }: StructType): StructSchema {
  return {
    type: 'struct',
    fields: fields.map((column) => ({ name: column.name, schema: ofColumn(column) })),
  };
}

function ofColumn({ id, required, type }: Column): Schema {
  return withFieldId({ ...ofType(type), optional: !required }, id);
}

function ofType(type: Type): Schema {
  if (typeof type === 'string') {
    const [decimal, length] = [decimalOf(type), fixedLengthOf(type)];
    if (decimal) return decimalSchema(decimal.scale, decimal.precision);
    const schema = length === undefined ? PRIMITIVES.get(type) : fixedSchema(length);
    if (schema) return schema;
  } else if (type.type === 'struct') {
    return parquetSchema(type);
  } else {
    const [first, second] = membersOf(type).map(ofColumn);
    if (first) return second ? { type: 'map', keys: first, values: second } : { type: 'array', items: first };
  }
  throw new FatalError(`Columns of type ${JSON.stringify(type)} are not supported.`);
}
