import { BadRecordError, type Struct } from '../../../core/sdk/index.js';
import type { ColumnReader } from '../../sql/column.js';
import type { CatalogColumn } from '../../sql/postgres/catalog.js';
import { unescapeField } from '../../sql/postgres/copy-text.js';
import { badRow } from '../bad-row.js';
import type { Row } from '../database.js';
import { fastDecoder } from './fast-decoder.js';

export interface ReadColumn extends CatalogColumn {
  readonly reader: ColumnReader;
}

/** Decodes a line of COPY text: the columns, then whatever gives the row's place in the cursor's order. */
export function rowDecoder(columns: readonly ReadColumn[], label: string): (line: string) => Row {
  const [fast, plain] = [fastDecoder(columns), plainDecoder(columns, label)];
  return (line) => {
    try {
      return fast(line);
    } catch {
      return plain(line);
    }
  };
}

export function plainDecoder(columns: readonly ReadColumn[], label: string): (line: string) => Row {
  // Copies of one template share a hidden class, and own every field, even one named __proto__.
  const template: Struct = Object.fromEntries(columns.map(({ name }) => [name, null]));
  const steps = columns.map(({ name, reader }) => ({ name, read: reader.read }));

  return (line) => {
    const value = { ...template };
    const escaped = line.includes('\\');
    let failure: string | undefined;
    let at = 0;
    for (const { name, read } of steps) {
      let end = line.indexOf('\t', at);
      if (end < 0) end = line.length;
      const field = line.slice(at, end);
      const text = escaped && field.includes('\\') ? unescapeField(field) : field;
      at = end + 1;
      try {
        if (text !== null) value[name] = read(text);
      } catch (error) {
        if (!(error instanceof BadRecordError)) throw error;
        failure ??= `column "${name}": ${error.message}`;
      }
    }
    const place = line.slice(at);
    if (failure === undefined) return { value, place };
    return badRow(label, columns, line.split('\t').map(unescapeField), place, failure);
  };
}
