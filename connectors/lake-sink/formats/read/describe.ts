import { isoType, isVariableScaleDecimal, logicalType, type Schema } from '../../../../core/sdk/index.js';
import { ANY_JSON, ONLY_NULL } from '../../schema/untyped.js';
import { rowFields } from '../columns.js';

export interface ColumnDescription {
  readonly name: string;
  /** Such as `decimal(10,2)` or `list<struct<sku: string, note: string?>>`, where `?` marks what may be NULL. */
  readonly type: string;
  readonly nullable: boolean;
}

export function describeColumns(schema: Schema): ColumnDescription[] {
  const fields = rowFields(schema);
  return (fields.length > 0 ? fields : [{ name: 'value', schema }]).map(({ name, schema }) => ({
    name,
    type: typeName(schema),
    nullable: schema.optional === true,
  }));
}

function typeName(schema: Schema): string {
  if (schema === ANY_JSON) return 'any';
  if (schema === ONLY_NULL) return 'null';
  if (isVariableScaleDecimal(schema)) return 'decimal';
  const inner = (part: Schema): string => typeName(part) + (part.optional ? '?' : '');
  switch (schema.type) {
    case 'array':
      return `list<${inner(schema.items)}>`;
    case 'map':
      return `map<${inner(schema.keys)}, ${inner(schema.values)}>`;
    case 'struct': {
      const label = (name: string): string => (/^\w+$/.test(name) ? name : JSON.stringify(name));
      return `struct<${schema.fields.map(({ name, schema }) => `${label(name)}: ${inner(schema)}`).join(', ')}>`;
    }
    default:
      return logicalName(schema) ?? schema.type;
  }
}

function logicalName(schema: Schema): string | undefined {
  const iso = isoType(schema);
  if (iso) return iso.zoned ? `${iso.kind} with zone` : iso.kind;
  const logical = logicalType(schema);
  switch (logical?.kind) {
    case 'decimal':
      return `decimal(${logical.precision ?? '*'},${logical.scale})`;
    case 'time':
      return `time(${logical.unit})`;
    case 'timestamp':
      return `timestamp(${logical.unit})${schema.name?.startsWith('io.debezium.') ? '' : ' with zone'}`;
    default:
      return logical?.kind;
  }
}
