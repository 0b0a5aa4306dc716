import { BadRecordError, type Schema } from '../../../core/sdk/index.js';
import { type Change, type Fields, namesIn } from '../change.js';
import type { Options } from '../config/options.js';
import type { Syntax, Table } from '../database.js';
import { type Meaning, meaningOf } from '../values/meaning.js';
import { findColumn } from './names.js';

export const TOPIC_ID_COLUMN = '__connect_topic_id';
const COORDINATE_COLUMNS = ['__connect_topic', '__connect_partition', '__connect_offset'];

/** A field of a change that is bound for a column. */
export interface BoundField {
  readonly part: 'key' | 'row';
  readonly name: string;
  /** The column's name, which a table may have in another letter case. */
  readonly column: string;
  readonly schema: Schema | undefined;
  /** Undefined where there is no schema to say. */
  readonly meaning: Meaning | undefined;
}

/** The key's fields and then the row's. `table` is undefined where it is still to be created. */
export function boundFields(
  change: Change,
  table: Table | undefined,
  options: Options,
  syntax: Syntax,
): BoundField[] {
  if (change.verb === 'truncate') return [];
  const bind = (part: 'key' | 'row', name: string, column = name): BoundField => {
    const schema = change[part].schema?.fields.find((field) => field.name === name)?.schema;
    const declared = schema && meaningOf(schema);
    const { names, unit } = options.timestampFields;
    const isTimestamp = names.includes(name) && [undefined, 'int64', 'string'].includes(declared?.kind);
    const meaning: Meaning | undefined = isTimestamp
      ? { kind: 'timestamp', unit, isInstant: true }
      : declared;
    return { part, name, column: options.keepsCase ? column : syntax.fold(column), schema, meaning };
  };
  const keys =
    options.keyMode === 'kafka'
      ? coordinates(table, options).map(([name, column]) => bind('key', name, column))
      : keyNames(change.key, options).map((name) => bind('key', name));
  const others = namesIn(change.row)
    .filter((name) => options.keepsField(change.record.topic, name))
    .map((name) => bind('row', name))
    .filter(({ column }) => !keys.some((key) => key.column === column));
  return [...keys, ...others];
}

export function hasTopicId(table: Table): boolean {
  return findColumn(table, TOPIC_ID_COLUMN)?.keyOrdinal !== undefined;
}

/** Offsets start again in each life of a topic, so its id is part of the key, in a column of its own if there is one. */
function coordinates(table: Table | undefined, { keyFields }: Options): [name: string, column: string][] {
  const [topic = '', partition = '', offset = ''] = keyFields.length > 0 ? keyFields : COORDINATE_COLUMNS;
  const place: [string, string][] = [
    ['partition', partition],
    ['offset', offset],
  ];
  if (table && !hasTopicId(table)) return [['life', topic], ...place];
  return [['topic', topic], ...place, ['topicId', TOPIC_ID_COLUMN]];
}

function keyNames(key: Fields, { keyMode, keyFields, keys }: Options): readonly string[] {
  if (keyMode === 'none') return [];
  const present = namesIn(key);
  const lacking = keyFields.find((name) => !present.includes(name));
  if (lacking !== undefined) {
    const has = present.slice(0, 20).join(', ') || 'none';
    throw new BadRecordError(
      `the key field "${lacking}" is missing; ${keyMode} has: ${has}. (${keys.keyFields})`,
    );
  }
  if (present.length === 0) throw new BadRecordError(`${keyMode} has no fields for a key. (${keys.keyMode})`);
  return keyFields.length > 0 ? keyFields : present;
}
