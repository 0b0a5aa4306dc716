import {
  BadRecordError,
  FatalError,
  getField,
  isStruct,
  type Struct,
  type Value,
} from '../../../core/sdk/index.js';
import { columnsOf, type StructType } from '../schema/types.js';
import type { PartitionField } from './metadata.js';
import type { PartitionTerm } from './partition-by.js';
import { type Transform, transformOf } from './transforms.js';
import { type Stored, toStored } from './values.js';

/** Folder names are only for people: readers take partition values from the manifests. */
const MAX_FOLDER_NAME = 120;

export interface BoundField extends Transform {
  readonly field: PartitionField;
  readonly path: readonly string[];
}

/** A partition spec, applied to the rows of one schema. */
export class Partitioning {
  readonly fields: readonly BoundField[];

  constructor(table: string, schema: StructType, fields: readonly PartitionField[]) {
    const columns = columnsOf(schema);
    this.fields = fields.map((field) => {
      const { path = [], type = 'int' } = columns.find(({ id }) => id === field['source-id']) ?? {};
      const transform = typeof type === 'string' ? transformOf(field.transform, type) : undefined;
      if (transform) return { ...transform, field, path };
      throw new FatalError(
        `Table "${table}" is partitioned by ${field.transform} of "${path.join('.')}", which is not supported.`,
      );
    });
  }

  /** The same text for exactly the rows of one partition. */
  keyOf(row: Struct): string {
    let key = '';
    for (const field of this.fields) {
      const value = valueOf(field, row);
      if (typeof value === 'number' || typeof value === 'bigint') {
        checkRange(field, value);
        key += Object.is(value, -0) ? '-0,' : `${value},`;
      } else if (value === null) key += ',';
      else {
        const text = field.show(value);
        key += `${text.length}:${text}`;
      }
    }
    return key;
  }

  valuesOf(row: Struct): Stored[] {
    return this.fields.map((field) => toStored(field.resultType, valueOf(field, row)));
  }

  /** Empty, or with a slash at its end. */
  folderOf(row: Struct): string {
    const folders = this.fields.map((field) => {
      const value = valueOf(field, row);
      const name = new URLSearchParams([[field.field.name, value === null ? 'null' : field.show(value)]]);
      return `${name.toString().replaceAll('*', '%2A').slice(0, MAX_FOLDER_NAME).replace(/%.?$/, '')}/`;
    });
    return folders.join('');
  }
}

function valueOf({ path, apply }: BoundField, row: Struct): Value {
  let value: Value = path.length > 0 ? row : null;
  for (const name of path) value = isStruct(value) ? (getField(value, name) ?? null) : null;
  return value === null ? null : apply(value);
}

function checkRange({ resultType, field }: BoundField, value: number | bigint): void {
  if (resultType === 'int' ? value !== (Number(value) | 0) : resultType === 'long' && value < -(2 ** 63))
    throw new BadRecordError(`its value for the partition field "${field.name}" is out of range.`);
}

/** The partition fields of a new table, under the names that Iceberg gives them. */
export function partitionFields(
  table: string,
  schema: StructType,
  terms: readonly PartitionTerm[],
): PartitionField[] {
  const columns = columnsOf(schema).filter(({ isRepeated }) => !isRepeated);
  const taken = new Set<string>();
  return terms.map(({ column, transform }, at) => {
    const source = columns.find(({ path }) => path.join('.') === column);
    const refuse = (why: string): FatalError =>
      new FatalError(
        `Table "${table}" cannot be partitioned by ${transform} of "${column}": ${why}. Change partition-by, or create the table first.`,
      );
    if (!source) throw refuse('its first records have no value for such a field');
    if (typeof source.type !== 'string' || !transformOf(transform, source.type))
      throw refuse(`it is a ${typeof source.type === 'string' ? source.type : source.type.type}`);
    const suffix = transform.replace(/\[.*/, '').replace('truncate', 'trunc');
    const name = transform === 'identity' ? column : `${column}_${suffix}`;
    if (taken.has(name) || (name !== column && columns.some(({ path }) => path.join('.') === name)))
      throw refuse(`the name "${name}" is taken`);
    taken.add(name);
    return { name, transform, 'source-id': source.id, 'field-id': 1000 + at };
  });
}
