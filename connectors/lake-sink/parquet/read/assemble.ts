import type { SchemaTree } from 'hyparquet';
import { getMaxDefinitionLevel, getMaxRepetitionLevel, isListLike, isMapLike } from 'hyparquet/src/schema.js';
import { setField, type Schema, type Struct, type Value } from '../../../../core/sdk/index.js';
import { leafReader } from './leaves.js';
import { Slots } from './slots.js';

/** `read` passes the slots of one value in each column beneath it. */
interface Reader<T = Value> {
  readonly schema: Schema;
  readonly read: () => T;
}

/** Builds the function that puts a row together from its columns, which are in the order of a row group's. */
export function assemble(root: SchemaTree): Reader & { readonly columns: readonly Slots[] } {
  const columns: Slots[] = [];

  /** Tells, and passes over, a value that is not defined down to the last node of `path`. */
  function absence(first: number, path: SchemaTree[]): () => boolean {
    const beneath = columns.slice(first);
    const level = getMaxDefinitionLevel(path);
    return () => {
      if ((beneath[0]?.definition ?? 0) >= level) return false;
      for (const column of beneath) column.next();
      return true;
    };
  }

  function repeated<T>(path: SchemaTree[], first: number, readItem: () => T): () => T[] {
    const isEmpty = absence(first, path);
    const level = getMaxRepetitionLevel(path);
    return () => {
      const items: T[] = [];
      if (isEmpty()) return items;
      do items.push(readItem());
      while (columns[first]?.repetition === level);
      return items;
    };
  }

  function field(node: SchemaTree, parents: SchemaTree[]): Reader {
    const path = [...parents, node];
    const first = columns.length;
    const { schema, read } = present(node, path);
    switch (node.element.repetition_type) {
      case 'REPEATED':
        return { schema: { type: 'array', items: schema }, read: repeated(path, first, read) };
      case 'OPTIONAL': {
        const isNull = absence(first, path);
        return {
          schema: schema.optional ? schema : { ...schema, optional: true },
          read: () => (isNull() ? null : read()),
        };
      }
      default:
        return { schema, read };
    }
  }

  function present(node: SchemaTree, path: SchemaTree[]): Reader {
    const first = columns.length;
    const [inner] = node.children;
    if (!inner) {
      const { type, schema, convert } = leafReader(node);
      const column = new Slots(path, node, type);
      columns.push(column);
      return { schema, read: () => convert(column.next()) };
    }
    const innerPath = [...path, inner];
    const [one, other] = inner.children;
    if (isMapLike(node) && one && other) {
      const [keys, values] = [field(one, innerPath), field(other, innerPath)];
      const entries = repeated(innerPath, first, () => [keys.read(), values.read()] as const);
      return {
        schema: { type: 'map', keys: keys.schema, values: values.schema },
        read: () => new Map(entries()),
      };
    }
    if (isListLike(node)) {
      // Older writers repeat the item itself, with no group around it.
      if (!one || other) return field(inner, path);
      const items = field(one, innerPath);
      return { schema: { type: 'array', items: items.schema }, read: repeated(innerPath, first, items.read) };
    }
    return struct(node, path);
  }

  function struct(node: SchemaTree, path: SchemaTree[]): Reader {
    const fields = node.children.map((child) => ({ name: child.element.name, ...field(child, path) }));
    return {
      schema: { type: 'struct', fields: fields.map(({ name, schema }) => ({ name, schema })) },
      read() {
        const row: Struct = {};
        for (const { name, read } of fields) setField(row, name, read());
        return row;
      },
    };
  }

  return { ...struct(root, [root]), columns };
}
