import { createHash } from 'node:crypto';
import type { Schema, Value } from '../../../core/sdk/index.js';
import type { PostgresType } from './catalog.js';

/** What stands for a large value that cannot be had, in the form that Debezium gives its type. Null where none fits. */
export function placeholderFor(setting: string, type: PostgresType, schema: Schema): Value {
  const bytes = setting.startsWith('hex:') ? Buffer.from(setting.slice(4), 'hex') : Buffer.from(setting);
  const text = bytes.toString();
  switch (schema.type) {
    case 'string':
      if (type.name === 'uuid') return nameBasedUuid(bytes);
      return type.name === 'hstore' ? JSON.stringify({ [text]: text }) : text;
    case 'bytes':
      return schema.name === undefined ? bytes : null;
    case 'map':
      return new Map([[text, text]]);
    case 'array': {
      const { items } = schema;
      if (items.name === undefined && (items.type === 'int32' || items.type === 'int64'))
        return [...new Int8Array(bytes)];
      const item = type.element ? placeholderFor(setting, type.element, items) : null;
      return item === null ? null : [item];
    }
    default:
      return null;
  }
}

/** Version 3, with no namespace. */
function nameBasedUuid(name: Buffer): string {
  const hash = createHash('md5').update(name).digest();
  hash.writeUInt8((hash.readUInt8(6) & 0x0f) | 0x30, 6);
  hash.writeUInt8((hash.readUInt8(8) & 0x3f) | 0x80, 8);
  return hash.toString('hex').replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
