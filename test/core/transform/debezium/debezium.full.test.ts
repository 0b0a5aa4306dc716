import { spawnSync } from 'node:child_process';
import path from 'node:path';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import {
  BadRecordError,
  DATE_SCHEMA,
  Decimal,
  decimalSchema,
  int64,
  parseJson,
  TIMESTAMP_SCHEMA,
} from '../../../../core/sdk/index.ts';
import { connectClasspath, debeziumClasspath } from '../../../servers/connect.ts';
import { COMMIT, HEARTBEAT, optional, schemaChange, table } from '../../../support/change-events.ts';
import { converter } from '../../convert/converters.ts';
import { definitionOf, transform } from './chain.ts';

const json = converter('JsonConverter');
const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: 1, numRuns });
const time = (type, name) => optional(type, `io.debezium.time.${name}`);

const orders = table('orders', {
  id: 'int32',
  region: optional('string'),
  note: { ...optional('string'), defaultValue: 'none' },
  total: optional(decimalSchema(2)),
  photo: optional('bytes'),
});
const old = { id: 1, region: 'east', note: 'a', total: Decimal.parse('1.50'), photo: Buffer.of(1, 200) };
const LIFE = [
  orders.read(old),
  orders.create({ ...old, id: 2, region: null }, { id: '7:1', total_order: 1, data_collection_order: 1 }),
  orders.update({ ...old, note: 'b', region: ' ' }, old),
  orders.update({ ...old, note: 'c' }),
  orders.delete(old),
  orders.tombstone(old),
  ...orders.changeKey(old, { ...old, id: 3 }),
  orders.truncate(),
  HEARTBEAT,
  COMMIT,
  schemaChange('ALTER'),
];
const NULL_NOTE = orders.create({ id: 4 });
/** Upstream's routers put a default in place of this null. */
const withSnapshot = (record) => {
  const source = record.value?.op && { ...record.value.source, snapshot: 'false' };
  return source ? { ...record, value: { ...record.value, source } } : record;
};

const outbox = table('outbox', {
  id: { type: 'string', name: 'io.debezium.data.Uuid' },
  aggregatetype: 'string',
  aggregateid: 'string',
  type: optional('string'),
  payload: optional('string', 'io.debezium.data.Json'),
  shard: optional('int32'),
  at: time('int64', 'MicroTimestamp'),
});
const event = {
  id: 'e1',
  aggregatetype: 'Order',
  aggregateid: '7',
  type: 'Placed',
  payload: '{"a":1}',
  shard: 2,
  at: 1999,
};
const EVENTS = [
  outbox.create(event),
  outbox.read({ ...event, at: null, type: null }),
  outbox.create({ ...event, payload: null }),
  outbox.create({ ...event, payload: ' ' }),
  outbox.update(event, event),
  outbox.delete(event),
  outbox.tombstone(event),
  HEARTBEAT,
];
const PAYLOADS = [
  '{"i":1,"l":4294967296,"f":1.0,"e":1e3,"s":"x","b":true,"n":null,"none":[],"o":{"p":{"q":[1,null,2]}},"empty":{}}',
  '{"items":[{"a":1,"b":{"c":"x"}},{"a":2,"b":{"c":"y"}}],"grid":[[1.5],[2.5]],"big":9007199254740993}',
  '{"mixed":[1,"a"]}',
  '{"mixed":[1,2.5]}',
  '{"broken":',
  'plain',
].map((payload) => outbox.create({ ...event, payload }));

const moments = table('moments', {
  id: 'int32',
  zoned: time('string', 'ZonedTimestamp'),
  clock: time('string', 'ZonedTime'),
  millis: time('int64', 'Timestamp'),
  micros: time('int64', 'MicroTimestamp'),
  nanos: time('int64', 'NanoTimestamp'),
  connect: optional(TIMESTAMP_SCHEMA),
  day: time('int32', 'Date'),
});
const CHANGES_OF_OFFSET = ['2024-03-10', '2024-03-31', '2024-10-27', '2024-11-03'].flatMap((day) =>
  Array.from({ length: 24 }, (_, half) => Date.parse(day) + half * 1_800_000),
);
const MOMENTS = [...CHANGES_OF_OFFSET, ...sample(fc.integer({ min: -1e11, max: 1.7e12 }), 40)].map((ms) => {
  const zoned = new Date(ms).toISOString().replace('Z', '010Z');
  const nanos = int64(BigInt(ms) * 1_000_000n + 7n);
  const row = {
    id: 1,
    zoned,
    clock: zoned.slice(11),
    millis: ms,
    micros: ms * 1000 + 1,
    nanos,
    connect: ms,
    day: 3,
  };
  return moments.update(row, { ...row, clock: null });
});

const HASHED = {
  text: ['string', fc.string({ unit: 'grapheme', maxLength: 40, size: 'max' })],
  small: ['int16', fc.integer({ min: -32768, max: 32767 })],
  int: ['int32', fc.integer()],
  long: [
    'int64',
    fc.oneof(fc.maxSafeInteger(), fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map(int64)),
  ],
  flag: ['boolean', fc.boolean()],
  float: ['float32', fc.float({ min: 2 ** -20, max: 1.6e7, noNaN: true })],
  double: ['float64', fc.double({ min: 1e-12, max: 9e15, noNaN: true })],
  bytes: ['bytes', fc.uint8Array().map((bytes) => Buffer.from(bytes))],
  decimal: [decimalSchema(3), fc.bigInt().map((unscaled) => new Decimal(unscaled, 3))],
  day: [DATE_SCHEMA, fc.integer({ min: -50_000, max: 50_000 })],
  instant: [TIMESTAMP_SCHEMA, fc.integer({ min: -1e12, max: 1e13 })],
};
const byColumn = (pick) =>
  Object.fromEntries(Object.entries(HASHED).map(([name, each]) => [name, pick(each)]));
const mixed = table(
  'mixed',
  byColumn(([schema]) => optional(schema)),
  { key: [] },
);
const MIXED = sample(fc.record(byColumn(([, values]) => fc.option(values))), 150).map((row, at) =>
  at % 2 ? mixed.create(row) : mixed.delete(row),
);

const unwrap = (config) => ['ExtractNewRecordState', { 'replace.null.with.default': 'false', ...config }];
const changed = [
  'ExtractChangedRecordState',
  { 'header.changed.name': 'changed', 'header.unchanged.name': 'same' },
];
const route = (config) => [
  'ByLogicalTableRouter',
  { 'topic.regex': '(.*)\\.public\\.(.*)', 'topic.replacement': '1$1-all_x.$2', ...config },
];
const ADDED = 'op,table,source.ts_ms,ts_ms,lsn:position,snapshot,id,total_order,after.note,source.op,absent';

const CASES = [
  ...['tombstone', 'drop', 'rewrite', 'rewrite-with-tombstone', 'delete-to-tombstone'].flatMap((mode) =>
    [{}, { 'add.fields': ADDED, 'add.headers': ADDED, 'route.by.field': 'region' }].map((config) => [
      [unwrap({ 'delete.tombstone.handling.mode': mode, ...config })],
      [...LIFE, NULL_NOTE],
    ]),
  ),
  [
    [
      unwrap({
        'add.fields': 'op, db',
        'add.fields.prefix': '',
        'add.headers': 'op',
        'add.headers.prefix': '',
      }),
    ],
    LIFE,
  ],
  [
    [unwrap({ 'delete.tombstone.handling.mode': 'rewrite', 'replace.null.with.default': 'true' })],
    [NULL_NOTE],
  ],
  [[changed], LIFE],
  [[changed, unwrap({ 'drop.fields.header.name': 'same', 'add.fields': 'op' })], LIFE],
  [
    [
      changed,
      unwrap({
        'drop.fields.header.name': 'same',
        'drop.fields.keep.schema.compatible': 'false',
        'drop.fields.from.key': 'true',
      }),
    ],
    LIFE,
  ],
  ...[
    {},
    { 'topic.regex': '.*', 'key.enforce.uniqueness': 'false', 'topic.replacement': 'all' },
    { 'key.field.name': 'shard', 'key.field.regex': '(\\w+)\\..*', 'key.field.replacement': '$1' },
    { 'key.field.regex': 'other', 'key.field.replacement': 'x', 'schema.name.adjustment.mode': 'avro' },
    { 'schema.name.adjustment.mode': 'avro_unicode' },
  ].map((config) => [[route(config)], LIFE.map(withSnapshot)]),
  ...[
    {},
    {
      'route.tombstone.on.empty.payload': 'true',
      'table.field.event.timestamp': 'at',
      'table.field.event.key': 'shard',
    },
    { 'table.fields.additional.placement': 'type:header:eventType,shard:partition,at:header' },
    {
      'table.fields.additional.placement': 'type:envelope:kind,at:envelope',
      'table.field.event.schema.version': 'shard',
    },
    { 'table.fields.additional.placement': 'gone:header' },
    {
      'table.fields.additional.placement': 'gone:header',
      'table.fields.additional.error.on.missing': 'false',
    },
    { 'route.by.field': 'aggregateid', 'route.topic.regex': '(\\d)', 'route.topic.replacement': 'n$1' },
    { 'route.topic.regex': 'other', 'route.topic.replacement': 'x', 'table.op.invalid.behavior': 'fatal' },
  ].map((config) => [[['EventRouter', config]], EVENTS]),
  ...[
    {},
    { 'table.json.payload.null.behavior': 'optional_bytes' },
    { 'table.fields.additional.placement': 'type:envelope' },
  ].map((config) => [
    [['EventRouter', { 'table.expand.json.payload': 'true', ...config }]],
    [...EVENTS, ...PAYLOADS],
  ]),
  ...['+05:30', '-00:00', 'Europe/Berlin', 'America/New_York'].map((zone) => [
    [['TimezoneConverter', { 'converted.timezone': zone }]],
    [...MOMENTS, ...LIFE],
  ]),
  ...['include.list', 'exclude.list'].flatMap((list) =>
    [
      'source:moments',
      'source:other',
      'topic:shop.public.moments:micros,shop.public.moments:after.zoned',
      'moments:millis,moments:source.ts_ms',
      'source:moments:source.ts_us',
    ].map((rules) => [
      [['TimezoneConverter', { 'converted.timezone': '+02:00', [list]: rules }]],
      MOMENTS.slice(0, 2),
    ]),
  ),
  ...['java', 'murmur'].map((hash) => [
    [
      [
        'PartitionRouting',
        {
          'partition.payload.fields': [
            'source.table',
            'op',
            'change.gone',
            ...Object.keys(HASHED).map((name) => `change.${name}`),
          ].join(),
          'partition.topic.num': '1000003',
          'partition.hash.function': hash,
        },
      ],
    ],
    [...MIXED, ...LIFE],
  ]),
  ...['move', 'copy'].map((operation) => [
    [changed, ['HeaderToValue', { headers: 'changed,same', fields: 'changed,source.same', operation }]],
    LIFE.map(withSnapshot),
  ]),
  [
    [['SchemaChangeEventFilter', { 'schema.change.event.exclude.list': 'ALTER, DATABASE' }]],
    [...LIFE, schemaChange(), schemaChange('CREATE')],
  ],
];

const write = (schema, value) => json.write(schema, value)?.toString() ?? null;
const toWire = (record) => ({
  topic: record.topic,
  partition: record.partition ?? null,
  timestamp: record.timestamp ?? null,
  key: write(record.keySchema, record.key),
  value: write(record.valueSchema, record.value),
  headers: record.headers.map(({ key, schema, value }) => [key, write(schema, value)]),
});
const readable = (wire) =>
  wire?.topic === undefined
    ? wire
    : { ...wire, key: parseJson(wire.key ?? 'null'), value: parseJson(wire.value ?? 'null') };

describe.skipIf(!connectClasspath || !debeziumClasspath)('beside Debezium’s transforms', () => {
  let upstream;
  let failures;
  beforeAll(() => {
    const jobs = CASES.map(([chain, records]) => ({
      chain: chain.map(([name, config]) => [definitionOf(name).classes[0], config]),
      records: records.map(toWire),
    }));
    const classpath = [connectClasspath, debeziumClasspath].join(path.delimiter);
    const quiet = ['-XX:TieredStopAtLevel=1', '-Dorg.slf4j.simpleLogger.defaultLogLevel=off'];
    const { stdout, stderr, status } = spawnSync(
      'java',
      [...quiet, '-cp', classpath, path.join(import.meta.dirname, 'Apply.java')],
      {
        input: jobs.map((job) => `${JSON.stringify(job)}\n`).join(''),
        encoding: 'utf8',
        maxBuffer: 2 ** 28,
      },
    );
    expect(status, stderr).toBe(0);
    upstream = stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    failures = stderr;
  });

  it('sees upstream fail only for a missing column and a fatal update', () => {
    const failing = CASES.filter((_, at) => upstream[at].includes('failed')).map(([[[, config]]]) => config);
    expect(failing, failures).toMatchObject([
      { 'table.fields.additional.placement': 'gone:header' },
      { 'table.op.invalid.behavior': 'fatal' },
    ]);
  });

  it.each(CASES.map(([chain], at) => [JSON.stringify(chain), at]))(
    'gives the same records for %s',
    (_name, at) => {
      const [chain, records] = CASES[at];
      const steps = chain.map(([name, config]) => transform(name, config));
      const ours = records.map((record) => {
        try {
          const result = steps.reduce((passing, step) => passing && step(passing), record);
          return result && toWire(result);
        } catch (error) {
          if (error instanceof BadRecordError) return 'failed';
          throw error;
        }
      });
      expect(ours.map(readable), failures).toEqual(upstream[at].map(readable));
    },
  );
});
