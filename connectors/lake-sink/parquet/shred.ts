import {
  BadRecordError,
  getField,
  isStruct,
  isVariableScaleDecimal,
  type ArraySchema,
  type Field,
  type MapSchema,
  type PrimitiveSchema,
  type Schema,
  type Value,
} from '../../../core/sdk/index.js';
import type { MemoryMeter } from '../format.js';
import { columnName, misfit, nameColumns, rowFields, unexpectedNull } from '../formats/columns.js';
import { isNullable } from '../schema/holds.js';
import { Column, type PageOptions, type Place } from './column.js';
import { DECIMAL_TEXT, JSON_TEXT, type LeafType } from './leaf-types.js';
import type { SchemaElement } from './metadata.js';

/** Keeps a level within a byte, and the schema within what readers accept. */
const MAX_PATH_LENGTH = 64;

/** Adds a value to the columns beneath it. `repetition` is the level of its first slot in each. */
type Write = (value: Value, repetition: number) => void;

/** The parameter of a schema that gives its column an id. */
export const FIELD_ID = 'headrace.lake.field.id';

export interface ColumnOptions extends PageOptions {
  readonly leafType: (schema: PrimitiveSchema) => LeafType;
}

export interface Shredded {
  /** The file's schema, depth first. */
  readonly elements: SchemaElement[];
  readonly columns: readonly Column[];
  /** Throws a BadRecordError, perhaps with part of the row written. */
  readonly write: (value: Value) => void;
}

/** Lays a schema out as columns, and builds the function that splits a row over them. */
export function shredRows(schema: Schema, options: ColumnOptions, memory: MemoryMeter): Shredded {
  const shredder = new Shredder(options, memory);
  const root = { path: [], definition: 0, repetition: 0 };
  const fields = rowFields(schema);
  shredder.elements.push({ name: 'schema', num_children: fields.length || 1 });
  const write =
    fields.length > 0
      ? shredder.fields(fields, root)
      : shredder.node(columnName('value', schema, []), schema, isNullable(schema), root);
  return { elements: shredder.elements, columns: shredder.columns, write: (value) => write(value, 0) };
}

class Shredder {
  readonly elements: SchemaElement[] = [];
  readonly columns: Column[] = [];
  readonly #options: ColumnOptions;
  readonly #memory: MemoryMeter;

  constructor(options: ColumnOptions, memory: MemoryMeter) {
    this.#options = options;
    this.#memory = memory;
  }

  fields(fields: readonly Field[], place: Place): Write {
    const members = nameColumns(fields).map(({ name, schema, column }) => {
      const write = this.node(column, schema, isNullable(schema), place);
      return { name, write, inherited: name in Object.prototype, whenAbsent: schema.defaultValue ?? null };
    });
    return (struct, repetition) => {
      if (!isStruct(struct)) throw misfit(place.path, 'a struct');
      for (const { name, write, inherited, whenAbsent } of members) {
        const value = inherited ? getField(struct, name) : struct[name];
        write(value === undefined ? whenAbsent : value, repetition);
      }
    };
  }

  node(name: string, schema: Schema, optional: boolean, parent: Place): Write {
    const place = {
      ...parent,
      path: [...parent.path, name],
      definition: parent.definition + Number(optional),
    };
    if (place.path.length > MAX_PATH_LENGTH) {
      throw new BadRecordError(`field "${place.path[0]}" is nested too deeply for Parquet. Flatten it.`);
    }
    const id = schema.parameters?.[FIELD_ID];
    const element = {
      name,
      repetition_type: optional ? 'OPTIONAL' : 'REQUIRED',
      field_id: id === undefined ? undefined : Number(id),
    } as const;
    switch (schema.type) {
      case 'struct':
        if (isVariableScaleDecimal(schema)) return this.#leaf(element, DECIMAL_TEXT, place);
        // Parquet has no group without members.
        if (schema.fields.length === 0) return this.#leaf(element, JSON_TEXT, place);
        this.elements.push({ ...element, num_children: schema.fields.length });
        return this.#group(optional, place, () => this.fields(schema.fields, place));
      case 'array':
        this.elements.push({
          ...element,
          num_children: 1,
          converted_type: 'LIST',
          logical_type: { type: 'LIST' },
        });
        return this.#group(optional, place, () => this.#list(schema, place));
      case 'map':
        this.elements.push({
          ...element,
          num_children: 1,
          converted_type: 'MAP',
          logical_type: { type: 'MAP' },
        });
        return this.#group(optional, place, () => this.#map(schema, place));
      default:
        return this.#leaf(element, this.#options.leafType(schema), place);
    }
  }

  #leaf(element: SchemaElement, type: LeafType, place: Place): Write {
    const column = new Column({ ...element, ...type.element }, place, this.#options, this.#memory);
    this.elements.push(column.element);
    this.columns.push(column);
    const optional = element.repetition_type === 'OPTIONAL';
    const { put } = type;
    const { values } = column;
    const { definition } = place;
    return (value, repetition) => {
      if (value === null) {
        if (!optional) throw unexpectedNull(place.path);
        column.slot(repetition, definition - 1);
      } else {
        if (!put(values, value)) throw misfit(place.path, type.expects);
        column.slot(repetition, definition);
      }
    };
  }

  #group(optional: boolean, place: Place, build: () => Write): Write {
    const first = this.columns.length;
    const write = build();
    const writeNull = this.#absence(first, place.definition - 1);
    return (value, repetition) => {
      if (value !== null) write(value, repetition);
      else if (optional) writeNull(repetition);
      else throw unexpectedNull(place.path);
    };
  }

  #list({ items }: ArraySchema, place: Place): Write {
    const first = this.columns.length;
    const inner = this.#repeated('list', 1, place);
    const writeItem = this.node('element', items, isNullable(items), inner);
    const writeEmpty = this.#absence(first, place.definition);
    return (list, repetition) => {
      if (!Array.isArray(list)) throw misfit(place.path, 'an array');
      if (list.length === 0) writeEmpty(repetition);
      for (const item of list) {
        writeItem(item, repetition);
        repetition = inner.repetition;
      }
    };
  }

  #map({ keys, values }: MapSchema, place: Place): Write {
    const first = this.columns.length;
    const inner = this.#repeated('key_value', 2, place);
    const writeKey = this.node('key', keys, false, inner);
    const writeValue = this.node('value', values, isNullable(values), inner);
    const writeEmpty = this.#absence(first, place.definition);
    return (given, repetition) => {
      const map = isStruct(given) ? new Map(Object.entries(given)) : given;
      if (!(map instanceof Map)) throw misfit(place.path, 'a map');
      if (map.size === 0) writeEmpty(repetition);
      for (const [key, value] of map) {
        writeKey(key, repetition);
        writeValue(value, repetition);
        repetition = inner.repetition;
      }
    };
  }

  #repeated(name: string, members: number, { path, definition, repetition }: Place): Place {
    this.elements.push({ name, repetition_type: 'REPEATED', num_children: members });
    return { path: [...path, name], definition: definition + 1, repetition: repetition + 1 };
  }

  /** A null or empty group takes one slot in each column from `first` on. */
  #absence(first: number, definition: number): (repetition: number) => void {
    const columns = this.columns.slice(first);
    return (repetition) => {
      for (const column of columns) column.slot(repetition, definition);
    };
  }
}
