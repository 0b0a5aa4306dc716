import type { Struct, Value } from '../../../core/sdk/index.js';
import { decimalOf, fixedLengthOf } from '../schema/types.js';
import type { PartitionField } from './metadata.js';
import type { BoundField } from './partitioning.js';
import { decimalBytes } from './values.js';

const required = (id: number, name: string, type: Value): Struct => ({ name, type, 'field-id': id });
const optional = (id: number, name: string, type: Value): Struct => ({
  ...required(id, name, ['null', type]),
  default: null,
});
const record = (name: string, fields: Struct[]): Struct => ({ type: 'record', name, fields });
const list = (id: number, items: Value): Struct => ({ type: 'array', items, 'element-id': id });

function byColumn(id: number, name: string, keyId: number, type: string): Struct {
  const pair = [required(keyId, 'key', 'int'), required(keyId + 1, 'value', type)];
  return optional(id, name, {
    type: 'array',
    logicalType: 'map',
    items: record(`k${keyId}_v${keyId + 1}`, pair),
  });
}

export const MANIFEST_LIST_SCHEMA = JSON.stringify(
  record('manifest_file', [
    required(500, 'manifest_path', 'string'),
    required(501, 'manifest_length', 'long'),
    required(502, 'partition_spec_id', 'int'),
    required(517, 'content', 'int'),
    required(515, 'sequence_number', 'long'),
    required(516, 'min_sequence_number', 'long'),
    required(503, 'added_snapshot_id', 'long'),
    required(504, 'added_files_count', 'int'),
    required(505, 'existing_files_count', 'int'),
    required(506, 'deleted_files_count', 'int'),
    required(512, 'added_rows_count', 'long'),
    required(513, 'existing_rows_count', 'long'),
    required(514, 'deleted_rows_count', 'long'),
    optional(
      507,
      'partitions',
      list(
        508,
        record('r508', [
          required(509, 'contains_null', 'boolean'),
          optional(518, 'contains_nan', 'boolean'),
          optional(510, 'lower_bound', 'bytes'),
          optional(511, 'upper_bound', 'bytes'),
        ]),
      ),
    ),
    optional(519, 'key_metadata', 'bytes'),
  ]),
);

/** Readers go by the id, so a name that Avro would refuse can be any other. */
export function avroNameOf(field: PartitionField): string {
  return /^[A-Za-z]\w*$/.test(field.name) ? field.name : `_${field['field-id']}`;
}

function partitionType({ resultType: type, field }: BoundField): Value {
  const fixed = (size: number): Struct => ({ type: 'fixed', name: `fixed_${field['field-id']}`, size });
  const [decimal, length] = [decimalOf(type), fixedLengthOf(type)];
  if (decimal) return { ...fixed(decimalBytes(decimal.precision)), logicalType: 'decimal', ...decimal };
  if (length !== undefined) return fixed(length);
  switch (type) {
    case 'date':
      return { type: 'int', logicalType: 'date' };
    case 'time':
      return { type: 'long', logicalType: 'time-micros' };
    case 'timestamp':
    case 'timestamptz':
      return { type: 'long', logicalType: 'timestamp-micros', 'adjust-to-utc': type === 'timestamptz' };
    case 'uuid':
      return { ...fixed(16), logicalType: 'uuid' };
    default:
      return type === 'binary' ? 'bytes' : type;
  }
}

export function manifestSchema(fields: readonly BoundField[]): string {
  const partition = fields.map((each) =>
    optional(each.field['field-id'], avroNameOf(each.field), partitionType(each)),
  );
  const dataFile = record('r2', [
    required(134, 'content', 'int'),
    required(100, 'file_path', 'string'),
    required(101, 'file_format', 'string'),
    required(102, 'partition', record('r102', partition)),
    required(103, 'record_count', 'long'),
    required(104, 'file_size_in_bytes', 'long'),
    byColumn(108, 'column_sizes', 117, 'long'),
    byColumn(109, 'value_counts', 119, 'long'),
    byColumn(110, 'null_value_counts', 121, 'long'),
    byColumn(137, 'nan_value_counts', 138, 'long'),
    byColumn(125, 'lower_bounds', 126, 'bytes'),
    byColumn(128, 'upper_bounds', 129, 'bytes'),
    optional(131, 'key_metadata', 'bytes'),
    optional(132, 'split_offsets', list(133, 'long')),
    optional(135, 'equality_ids', list(136, 'int')),
    optional(140, 'sort_order_id', 'int'),
  ]);
  return JSON.stringify(
    record('manifest_entry', [
      required(0, 'status', 'int'),
      optional(1, 'snapshot_id', 'long'),
      optional(3, 'sequence_number', 'long'),
      optional(4, 'file_sequence_number', 'long'),
      required(2, 'data_file', dataFile),
    ]),
  );
}
