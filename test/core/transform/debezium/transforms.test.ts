import { describe, expect, it } from 'vitest';
import { BadRecordError, Decimal, parseConfig } from '../../../../core/sdk/index.ts';
import {
  COMMIT,
  HEARTBEAT,
  optional,
  schemaChange,
  table,
  withoutSchemas,
} from '../../../support/change-events.ts';
import { converter } from '../../convert/converters.ts';
import { definitionOf, transform } from './chain.ts';

const orders = table('orders', { id: 'int32', note: { ...optional('string'), defaultValue: 'none' } });
const row = { id: 1, note: 'a' };
const outbox = table('outbox', {
  id: 'string',
  aggregatetype: 'string',
  aggregateid: 'string',
  payload: optional('string'),
  at: optional('string', 'io.debezium.time.ZonedTimestamp'),
});
const event = { id: 'e1', aggregatetype: 'Order', aggregateid: '7', payload: '{"a":1}' };

function frozen(value) {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

const USES = [
  [
    'ExtractNewRecordState',
    { 'delete.tombstone.handling.mode': 'rewrite', 'add.fields': 'op,lsn,id', 'add.headers': 'db' },
    orders,
  ],
  ['ToLogicalTopicRouter', { 'topic.regex': '.*orders', 'topic.replacement': 'all' }, orders],
  [
    'EventRouter',
    { 'table.fields.additional.placement': 'id:envelope', 'table.expand.json.payload': 'true' },
    outbox,
  ],
  ['ExtractChangedRecordState', { 'header.changed.name': 'changed' }, orders],
  ['HeaderToValue', { headers: 'trace', fields: 'after.trace', operation: 'move' }, orders],
  ['PartitionRouting', { 'partition.payload.fields': 'change.id', 'partition.topic.num': '7' }, orders],
];

describe.each(USES)('%s', (name, config, from) => {
  const headers = [{ key: 'trace', schema: { type: 'string' }, value: 't' }];
  const make = () => frozen({ ...from.create(from === outbox ? event : row), headers });

  it('does to an event with no schema what it does to one with, and changes nothing that it is given', () => {
    const [apply, record] = [transform(name, config), make()];
    const content = ({ topic, partition, key, value, headers }) => [
      topic,
      partition,
      key,
      value,
      headers.map((each) => each.value),
    ];
    const bare = apply(withoutSchemas(record));
    expect(content(bare)).toEqual(content(apply(record)));
    expect(content(bare)).not.toEqual(content(record));
    expect([bare.keySchema, bare.valueSchema]).toEqual([null, null]);
  });

  it('gives the same schema objects for each record', () => {
    const apply = transform(name, config);
    const [first, second] = [apply(make()), apply(make())];
    expect(second.valueSchema).toBe(first.valueSchema);
    expect(second.keySchema).toBe(first.keySchema);
  });

  it('lets heartbeats, transactions and schema changes pass', () => {
    for (const aside of [HEARTBEAT, COMMIT, schemaChange('ALTER')])
      for (const record of [aside, withoutSchemas(aside)])
        expect(transform(name, config)(record)).toBe(record);
  });
});

describe('ExtractNewRecordState', () => {
  it.each([
    ['ExtractNewRecordState', {}, [null, 'dropped']],
    ['ExtractNewRecordState', { 'drop.tombstones': 'false' }, ['dropped', null]],
    ['ExtractNewRecordState', { 'drop.tombstones': 'true' }, ['dropped', 'dropped']],
    ['ExtractNewRecordState', { 'delete.handling.mode': 'none' }, [null, 'dropped']],
    [
      'ExtractNewRecordState',
      { 'delete.handling.mode': 'rewrite', 'drop.tombstones': 'false' },
      [{ ...row, __deleted: 'true' }, null],
    ],
    [
      'ExtractNewRecordState',
      { 'delete.tombstone.handling.mode': 'drop', 'drop.tombstones': 'false' },
      ['dropped', 'dropped'],
    ],
    ['UnwrapFromEnvelope', {}, ['dropped', 'dropped']],
  ])('as %s with %j makes %j of a delete and its tombstone', (name, config, expected) => {
    const results = [orders.delete(row), orders.tombstone(row)].map(transform(name, config));
    expect(results.map((result) => (result ? result.value : 'dropped'))).toEqual(expected);
  });

  it('takes the keys that add.fields and add.headers replaced', () => {
    const config = { 'add.source.fields': 'table,ts_ms', 'operation.header': 'true' };
    expect(transform('UnwrapFromEnvelope', config)(orders.create(row))).toMatchObject({
      value: { ...row, __table: 'orders', __ts_ms: 1_700_000_000_000 },
      headers: [{ key: '__debezium-operation', value: 'c' }],
    });
  });

  it('keeps a NULL that has a default, unless asked', () => {
    const note = (config) =>
      transform('ExtractNewRecordState', { 'delete.handling.mode': 'rewrite', ...config })(
        orders.create({ id: 1 }),
      ).value.note;
    expect([note({}), note({ 'replace.null.with.default': 'true' })]).toEqual([null, 'none']);
  });

  it('passes on a delete that has a key but no old row', () => {
    const deleted = orders.delete(row);
    const record = { ...deleted, value: { ...deleted.value, before: null } };
    const rewritten = transform('ExtractNewRecordState', { 'delete.handling.mode': 'rewrite' })(record);
    expect(rewritten.value).toEqual({ id: 1, note: null, __deleted: 'true' });
    expect(transform('ExtractNewRecordState')(record)).toMatchObject({ key: { id: 1 }, value: null });
  });

  it('says that it drops a truncate', () => {
    const apply = transform('ExtractNewRecordState');
    expect([apply(orders.truncate()), apply.warnings]).toEqual([null, [expect.stringContaining('cdc.mode')]]);
  });

  it('never lets an added field replace a column', () => {
    const apply = transform('ExtractNewRecordState', { 'add.fields': 'db:note', 'add.fields.prefix': '' });
    for (const record of [orders.create(row), withoutSchemas(orders.create(row))])
      expect(() => apply(record)).toThrow(/already has a field "note"/);
  });

  it('names the setting for an event that is still inside schema and payload', () => {
    const record = withoutSchemas({
      topic: 't',
      key: null,
      value: { schema: {}, payload: orders.create(row).value },
    });
    expect(() => transform('ExtractNewRecordState')(record)).toThrow(/schemas\.enable=true/);
  });
});

describe('the outbox router', () => {
  const json = converter('JsonConverter');
  function expanded(payload, config = {}) {
    const apply = transform('EventRouter', { 'table.expand.json.payload': 'true', ...config });
    const { valueSchema, value } = apply(outbox.create({ ...event, payload }));
    return json.read(json.write(valueSchema, value)).value;
  }

  it.each([
    ['{"n":0.12345678901234567891}', { n: Decimal.parse('0.12345678901234567891') }],
    ['{"n":123456789012345678901}', { n: Decimal.parse('123456789012345678901') }],
    ['[{"o":{"a":1}},{"o":{"b":2}}]', [{ o: { a: 1, b: null } }, { o: { a: null, b: 2 } }]],
    ['{"constructor":1,"__proto__":{"x":2}}', JSON.parse('{"constructor":1,"__proto__":{"x":2}}')],
    ['{"isLosslessNumber":true,"value":"1"}', { isLosslessNumber: true, value: '1' }],
    ['{"l":[{"a":1},{"a":"x"}]}', '{"l":[{"a":1},{"a":"x"}]}'],
    ['{"l":[1,[]]}', '{"l":[1,[]]}'],
    ['{"l":[{"a":1},[]]}', '{"l":[{"a":1},[]]}'],
  ])('loses nothing of %s', (payload, expected) => {
    expect(expanded(payload)).toEqual(expected);
  });

  it('keeps the values of fields that it renames', () => {
    expect(expanded('{"order id":7}', { 'field.name.adjustment.mode': 'avro' })).toEqual({ order_id: 7 });
  });

  it('names each route’s envelope after that route', () => {
    const apply = transform('EventRouter', { 'table.fields.additional.placement': 'id:envelope' });
    const names = ['A', 'B'].map(
      (aggregatetype) => apply(outbox.create({ ...event, aggregatetype })).valueSchema.name,
    );
    expect(names).toEqual(['shop.public.outbox.A.Value', 'shop.public.outbox.B.Value']);
  });

  it('takes its timestamp from a timestamptz, and its key from the older setting', () => {
    const config = { 'table.field.event.timestamp': 'at', 'table.field.event.payload.id': 'id' };
    const record = outbox.create({ ...event, at: '1970-01-01T01:00:02.5+01:00' });
    expect(transform('EventRouter', config)(record)).toMatchObject({ timestamp: 2500, key: 'e1' });
  });

  it('names a missing column, its setting and the nearest one', () => {
    expect(() =>
      transform('EventRouter', { 'route.by.field': 'aggregate_type' })(outbox.create(event)),
    ).toThrow(/no column "aggregate_type".*aggregatetype.*route\.by\.field/);
  });
});

describe('TimezoneConverter', () => {
  const apply = transform('TimezoneConverter', { 'converted.timezone': 'Asia/Tokyo' });
  const moments = table('moments', {
    id: 'int32',
    zoned: optional('string', 'io.debezium.time.ZonedTimestamp'),
    plain: optional('int64', 'io.debezium.time.MicroTimestamp'),
  });

  it('moves timestamps, and leaves infinity alone', () => {
    const after = (given) => apply(frozen(moments.create({ id: 1, ...given }))).value.after;
    expect(after({ zoned: '2024-02-29T20:00:00.000001Z', plain: 9 * 3.6e9 + 1 })).toEqual({
      id: 1,
      zoned: '2024-03-01T05:00:00.000001+09:00',
      plain: 1,
    });
    const endless = { zoned: 'infinity', plain: 9223372036825200000n };
    expect(after(endless)).toMatchObject(endless);
  });

  it('refuses an event with no schema rather than pass it unconverted', () => {
    expect(() => apply(withoutSchemas(moments.create({ id: 1 })))).toThrow(BadRecordError);
  });
});

it.each([
  ['ExtractNewRecordState', { 'add.fields': 'a:b:c' }, 'add.fields'],
  ['ByLogicalTableRouter', { 'topic.regex': '(a)', 'topic.replacement': '$2' }, 'topic.replacement'],
  [
    'ByLogicalTableRouter',
    { 'topic.regex': 'a', 'topic.replacement': 'b', 'key.field.regex': 'a' },
    'key.field.replacement',
  ],
  [
    'EventRouter',
    { 'table.fields.additional.placement': 'type:footer' },
    'table.fields.additional.placement',
  ],
  [
    'EventRouter',
    { 'table.fields.additional.placement': 'x:envelope:payload' },
    'table.fields.additional.placement',
  ],
  ['EventRouter', { 'route.topic.regex': '(.*)' }, 'route.topic.replacement'],
  ['TimezoneConverter', { 'converted.timezone': 'Mars/Olympus' }, 'converted.timezone'],
  [
    'TimezoneConverter',
    { 'converted.timezone': 'UTC', 'include.list': 'a', 'exclude.list': 'b' },
    'exclude.list',
  ],
  ['HeaderToValue', { headers: 'a,b', fields: 'a', operation: 'copy' }, 'fields'],
])('%s refuses %j by key', (name, config, key) => {
  expect(parseConfig(definitionOf(name).config, config).errors.map((error) => error.key)).toEqual([key]);
});
