/** Debezium's events, written out by hand. */

export const optional = (type, name?) => ({
  ...(typeof type === 'string' ? { type } : type),
  ...(name && { name }),
  optional: true,
});

export const struct = (fields, traits = {}) => ({
  type: 'struct',
  fields: Object.entries(fields).map(([name, schema]) => ({
    name,
    schema: typeof schema === 'string' ? { type: schema } : schema,
  })),
  ...traits,
});

const SHARED = { connector: 'string', name: 'string', ts_ms: 'int64', db: 'string', table: 'string' };
const SOURCES = {
  postgresql: {
    fields: {
      schema: 'string',
      snapshot: { ...optional('string'), defaultValue: 'false' },
      lsn: optional('int64'),
    },
    at: (position) => ({ db: 'main', schema: 'public', snapshot: null, lsn: position }),
  },
  mysql: {
    fields: { file: 'string', pos: 'int64', row: 'int32', gtid: optional('string') },
    at: (position) => ({
      db: 'public',
      file: 'binlog.000002',
      pos: position,
      row: 0,
      gtid: `uuid:${position}`,
    }),
  },
};
const TRANSACTION = struct(
  { id: 'string', total_order: 'int64', data_collection_order: 'int64' },
  { name: 'event.block', optional: true },
);

/** Makes the events of one table. Each has a topic, a key and a value with their schemas, and a later position. */
export function table(name, columns, { key = ['id'], connector = 'postgresql', prefix = 'shop' } = {}) {
  const topic = `${prefix}.public.${name}`;
  const row = struct(columns, { name: `${topic}.Value`, optional: true });
  const keyColumns = Object.fromEntries(key.map((column) => [column, columns[column]]));
  const keySchema = key.length > 0 ? struct(keyColumns, { name: `${topic}.Key` }) : null;
  const source = struct(
    { ...SHARED, ...SOURCES[connector].fields },
    { name: `io.debezium.connector.${connector}.Source` },
  );
  const valueSchema = struct(
    { before: row, after: row, source, transaction: TRANSACTION, op: 'string', ts_ms: optional('int64') },
    { name: `${topic}.Envelope`, version: 2 },
  );
  const whole = (given) =>
    given && Object.fromEntries(Object.keys(columns).map((column) => [column, given[column] ?? null]));
  const keyOf = (given) =>
    keySchema && given ? Object.fromEntries(key.map((column) => [column, given[column]])) : null;
  let position = 100;
  const event = (op, before, after, transaction = null) => ({
    topic,
    key: keyOf(after ?? before),
    keySchema: op === 't' ? null : keySchema,
    valueSchema,
    value: {
      before: whole(before),
      after: whole(after),
      source: {
        connector,
        name: prefix,
        ts_ms: 1_700_000_000_000,
        table: name,
        ...SOURCES[connector].at(position++),
      },
      transaction,
      op,
      ts_ms: 1_700_000_000_123,
    },
    headers: [],
  });
  const tombstone = (old) => ({
    topic,
    key: keyOf(old),
    keySchema,
    value: null,
    valueSchema: null,
    headers: [],
  });
  const naming = (header, other) => [{ key: `__debezium.${header}`, schema: keySchema, value: keyOf(other) }];
  return {
    topic,
    read: (after) => event('r', null, after),
    create: (after, transaction?) => event('c', null, after, transaction),
    update: (after, before = null) => event('u', before, after),
    delete: (before) => event('d', before, null),
    truncate: () => event('t', null, null),
    tombstone,
    changeKey: (before, after) => [
      { ...event('d', before, null), headers: naming('newkey', after) },
      { ...tombstone(before), headers: naming('newkey', after) },
      { ...event('c', null, after), headers: naming('oldkey', before) },
    ],
  };
}

const aside = (topic, name, key, fields, value) => ({
  topic,
  key,
  keySchema: struct({ [Object.keys(key)[0]]: 'string' }, { name: `${name}Key` }),
  value,
  valueSchema: struct(fields, { name }),
  headers: [],
});

export const HEARTBEAT = aside(
  '__debezium-heartbeat.shop',
  'io.debezium.connector.common.Heartbeat',
  { serverName: 'shop' },
  { ts_ms: 'int64' },
  { ts_ms: 1 },
);

export const COMMIT = aside(
  'shop.transaction',
  'io.debezium.connector.common.TransactionMetadataValue',
  { id: '7:1' },
  { status: 'string', id: 'string', event_count: optional('int64') },
  { status: 'END', id: '7:1', event_count: 2 },
);

export const schemaChange = (...types) =>
  aside(
    'shop',
    'io.debezium.connector.mysql.SchemaChangeValue',
    { databaseName: 'main' },
    {
      source: struct({ db: 'string' }),
      ddl: 'string',
      tableChanges: { type: 'array', items: struct({ type: 'string' }) },
    },
    { source: { db: 'main' }, ddl: 'alter …', tableChanges: types.map((type) => ({ type })) },
  );

export const withoutSchemas = (record) => ({ ...record, keySchema: null, valueSchema: null });
