import { logicalType, type Schema } from '../../../core/sdk/index.js';
import { InferredSchema } from '../../lake-sink/schema/inference.js';
import { MAX_PRECISION, ONLY_NULL } from '../../lake-sink/schema/untyped.js';
import { columnNamed, type Need, type Rules } from './rows.js';
import { type Column, columnsOf, type StructType, type Type } from './types.js';

/** Past these, an object's keys are taken for data rather than for names of columns. */
const MAX_FIELDS = { top: 1000, nested: 200, all: 5000 };
/** What lies deeper is kept as JSON text, since Parquet's readers stop at some depth. */
const MAX_DEPTH = 24;

const PRIMITIVES = {
  int8: 'int',
  int16: 'int',
  int32: 'int',
  int64: 'long',
  float32: 'float',
  float64: 'double',
  boolean: 'boolean',
  string: 'string',
  bytes: 'binary',
};
const TEMPORAL = { date: 'date', time: 'time', timestamp: 'timestamptz' };

export interface DraftOptions extends Pick<Rules, 'ignoresCase' | 'aliases'> {
  /** A table with no rows yet can get required columns. */
  readonly isNew: boolean;
  readonly allOptional: boolean;
  /** Columns to make timestamps of, if they would be text or numbers. */
  readonly timeColumns: readonly string[];
  /** The names of partition fields. */
  readonly reserved: readonly string[];
}

/** A copy of a table's schema that is changed, in place, to meet the needs of rows. */
export class Draft<S extends StructType = StructType> {
  readonly schema: S;
  lastId: number;
  isChanged = false;
  readonly #options: DraftOptions;
  /** Iceberg refuses a schema in which `a.b` is both a name and a path. */
  readonly #names: Set<string>;

  constructor(schema: S, lastId: number, options: DraftOptions) {
    this.schema = structuredClone(schema);
    this.lastId = lastId;
    this.#options = options;
    this.#names = new Set([...options.reserved, ...columnsOf(schema).map(({ path }) => path.join('.'))]);
  }

  canAdd(to: StructType, path: readonly string[]): boolean {
    const most = path.length > 1 ? MAX_FIELDS.nested : MAX_FIELDS.top;
    return to.fields.length < most && this.#names.size < MAX_FIELDS.all && !this.#names.has(path.join('.'));
  }

  /** A field with no schema gets the type that holds all of its values here. False if nothing could be done. */
  meet(needs: readonly Need[]): boolean {
    const before = this.lastId;
    const additions = new Map<string, { need: Extract<Need, { kind: 'add' }>; values: InferredSchema }>();
    for (const need of needs) {
      if (need.kind === 'relax') need.column.required = false;
      else if (need.kind === 'widen') need.column.type = need.type;
      else {
        const key = need.path.join('\0');
        const addition = additions.get(key) ?? { need, values: new InferredSchema(() => undefined) };
        additions.set(key, addition);
        // Inside an object, so that inference treats it as a field and not as the row.
        if (!need.schema) addition.values.observe({ value: need.value });
      }
    }
    for (const { need, values } of additions.values()) {
      const inferred = values.schema.type === 'struct' ? values.schema.fields[0]?.schema : undefined;
      const column = this.#add(need.to, need.path, need.schema ?? inferred ?? ONLY_NULL, !need.schema);
      if (column && !this.#options.isNew) column.required = false;
    }
    const changed = this.lastId > before || needs.some(({ kind }) => kind !== 'add');
    this.isChanged ||= changed;
    return changed;
  }

  #add(to: StructType, path: readonly string[], schema: Schema, isInferred: boolean): Column | undefined {
    const name = path.at(-1) ?? '';
    if (name === '' || (isInferred && !hasType(schema))) return undefined;
    if (!this.canAdd(to, path) || columnNamed(to, name, this.#options)) return undefined;
    const id = this.#newId(path);
    const column = {
      id,
      name,
      required: this.#isRequired(schema),
      type: this.#typeOf(schema, path, isInferred),
    };
    to.fields.push(column);
    return column;
  }

  #newId(path: readonly string[]): number {
    this.#names.add(path.join('.'));
    return ++this.lastId;
  }

  #isRequired(schema: Schema): boolean {
    return !this.#options.allOptional && !schema.optional;
  }

  #typeOf(schema: Schema, path: readonly string[], isInferred: boolean): Type {
    const inner = (name: string): string[] => [...path, name];
    const isFree = (...names: string[]): boolean =>
      path.length < MAX_DEPTH && names.every((name) => !this.#names.has(inner(name).join('.')));
    switch (schema.type) {
      case 'struct': {
        const struct: StructType = { type: 'struct', fields: [] };
        if (isFree())
          for (const field of schema.fields) this.#add(struct, inner(field.name), field.schema, isInferred);
        return struct.fields.length > 0 ? struct : 'string';
      }
      case 'array':
        if (!isFree('element')) return 'string';
        return {
          type: 'list',
          'element-id': this.#newId(inner('element')),
          element: this.#typeOf(schema.items, inner('element'), isInferred),
          'element-required': this.#isRequired(schema.items),
        };
      case 'map':
        if (!isFree('key', 'value')) return 'string';
        return {
          type: 'map',
          'key-id': this.#newId(inner('key')),
          'value-id': this.#newId(inner('value')),
          key: this.#typeOf(schema.keys, inner('key'), isInferred),
          value: this.#typeOf(schema.values, inner('value'), isInferred),
          'value-required': this.#isRequired(schema.values),
        };
      default:
        return primitiveOf(
          schema,
          PRIMITIVES[schema.type],
          this.#options.timeColumns.includes(path.join('.')),
        );
    }
  }
}

/** As upstream, only Connect's own dates and times get Iceberg's types, unless a partition needs one. */
function primitiveOf(schema: Schema, physical: string, isTime: boolean): string {
  const logical = logicalType(schema);
  if (logical?.kind === 'decimal')
    return logical.scale > MAX_PRECISION
      ? 'string'
      : `decimal(${MAX_PRECISION}, ${Math.max(logical.scale, 0)})`;
  if (logical && (isTime || schema.name?.startsWith('org.apache.kafka.'))) return TEMPORAL[logical.kind];
  return isTime && (physical === 'string' || physical === 'long') ? 'timestamptz' : physical;
}

function hasType(schema: Schema): boolean {
  if (schema.type === 'struct') return schema.fields.some((field) => hasType(field.schema));
  return schema.type === 'array' ? hasType(schema.items) : schema !== ONLY_NULL;
}
