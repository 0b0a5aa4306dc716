import { struct } from './databases.ts';

export const KEY = struct({ id: 'int32' });
export const CHANGES = {
  'insert.mode': 'upsert',
  'primary.key.mode': 'record_key',
  'schema.evolution': 'basic',
  'delete.enabled': 'true',
  'truncate.enabled': 'true',
};
export const UNAVAILABLE = '__debezium_unavailable_value';

const NOTE = struct({ id: 'int32', name: 'string', body: { type: 'string', optional: false } });
const ENVELOPE = struct({ before: NOTE, after: NOTE, source: struct({ table: 'string' }), op: 'string' });
export const event = (op, id, name = null, body = '', headers = []) => ({
  ...(id !== null && { key: { id }, keySchema: KEY }),
  valueSchema: ENVELOPE,
  value: {
    before: null,
    after: 'dt'.includes(op) ? null : { id, name, body },
    source: { table: 'Notes' },
    op,
  },
  headers: headers.map(([key, value]) => ({ key, value, schema: null })),
});

/** The delete and the create that a change of key makes, at one time in the source. */
export function keyChange(from, to, time) {
  const halves = [
    event('d', from, null, '', [['__debezium.newkey', `{"id":${to}}`]]),
    event('c', to, 'moved', UNAVAILABLE, [['__debezium.oldkey', `{"id":${from}}`]]),
  ];
  for (const { value } of halves) Object.assign(value.source, { ts_ms: time });
  return halves;
}
