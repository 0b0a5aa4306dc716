import path from 'node:path';
import {
  getField,
  isStruct,
  type Schema,
  type SourceRecord,
  TIMESTAMP_SCHEMA,
  type TypedHeader,
} from '../../core/sdk/index.js';
import type { Row } from '../file-source/format/format.js';
import type { InputFile } from './inbox.js';
import type { FolderSettings } from './settings.js';

const TEXT: Schema = { type: 'string' };
const INT64: Schema = { type: 'int64' };

/** Makes one file's records, with upstream's headers in upstream's order. */
export function recordMaker(
  file: InputFile,
  settings: FolderSettings,
): (row: Row, offset: number, now: number) => SourceRecord {
  const { topic, 'timestamp.mode': mode, 'timestamp.field': field = '' } = settings;
  const { dir, base, name } = path.parse(file.path);
  const modified = Math.floor(file.modified / 1000);
  const text = (key: string, value: string): TypedHeader => ({ key, schema: TEXT, value });
  const before = [
    text('file.name', base),
    text('file.name.without.extension', name),
    text('file.path', file.path),
    text('file.parent.dir.name', path.basename(dir)),
    { key: 'file.length', schema: INT64, value: file.size },
  ];
  const after = [
    { key: 'file.last.modified', schema: TIMESTAMP_SCHEMA, value: modified },
    text('file.relative.path', file.name),
  ];
  return ({ key, keySchema, value, valueSchema }, offset, now) => {
    const own = mode === 'FIELD' && isStruct(value) ? getField(value, field) : undefined;
    const timestamp = typeof own === 'number' ? own : mode === 'FILE_TIME' ? modified : now;
    const headers = [...before, { key: 'file.offset', schema: INT64, value: offset }, ...after];
    return { topic, key, keySchema, value, valueSchema, timestamp, headers };
  };
}
