import { BadRecordError } from '../../core/sdk/index.js';
import type { Column, Row } from './database.js';

const MAX_NAMING_CHARACTERS = 100;

/** It is named by its key, or else by its place: other columns may be private. `texts` are the columns' values. */
export function badRow(
  label: string,
  columns: readonly Pick<Column, 'name' | 'keyOrdinal'>[],
  texts: readonly (string | null)[],
  place: string,
  failure: string,
): Row {
  const key = columns.flatMap(({ name, keyOrdinal }, at) =>
    keyOrdinal ? [`${name}=${texts[at]?.slice(0, MAX_NAMING_CHARACTERS)}`] : [],
  );
  const placed = place === '' ? 'a row' : `the row at ${place.replace('\t', ', ')}`;
  return {
    value: new BadRecordError(
      `In ${label}, ${key.length > 0 ? `the row with ${key.join(', ')}` : placed}, ${failure}`,
    ),
    input: JSON.stringify(Object.fromEntries(columns.map(({ name }, at) => [name, texts[at]]))),
    place,
  };
}
