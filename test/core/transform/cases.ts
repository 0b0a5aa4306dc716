import {
  DATE_SCHEMA,
  Decimal,
  decimalSchema,
  TIME_SCHEMA,
  TIMESTAMP_SCHEMA,
} from '../../../core/data/index.ts';
import { struct } from './steps.ts';

const of = (type, traits = {}) => ({ type, ...traits });
const each = (schema, ...values) =>
  values.map((value) => [typeof schema === 'string' ? of(schema) : schema, value]);
const NOON = 1_700_049_600_123;

const SCALARS = [
  ...each('int8', 0, -128),
  ...each('int16', 300),
  ...each(of('int32', { name: 'count', version: 2, doc: 'd', parameters: { p: 'q' } }), 1, -70_000),
  ...each(of('int32', { optional: true, defaultValue: 7 }), null, 8),
  ...each('int64', 5, NOON, -1000, 9007199254740993n),
  ...each('float32', Math.fround(1.1), -2),
  ...each('float64', 0.5, -127.9, 1e10, 1e300),
  ...each('boolean', true, false),
  ...each(
    'string',
    '',
    'x',
    '12',
    '+12',
    '-129',
    ' 1',
    '1.5',
    '1e3',
    '2.5f',
    'NaN',
    '1e999',
    'TRUE',
    'false',
  ),
  ...each('string', '9223372036854775807', '9223372036854775808', '2023-11-15 12:00:00.123'),
  ...each('bytes', Buffer.from('ab')),
  ...each(decimalSchema(2), new Decimal(-1250n, 2)),
  ...each(decimalSchema(0), new Decimal(10n ** 30n, 0)),
  ...each(DATE_SCHEMA, 19_000, -3),
  ...each(TIME_SCHEMA, 3_723_004),
  ...each(TIMESTAMP_SCHEMA, NOON, 86_400_000 * 19_000, -5),
  ...each(of('int64', { name: 'io.debezium.time.MicroTimestamp' }), NOON * 1000),
  ...each(of('int32', { name: 'io.debezium.time.Date' }), 19_000),
  ...each(of('array', { items: of('int32') }), [1, 2]),
  ...each(of('map', { keys: of('string'), values: of('int32') }), new Map([['x', 1]])),
  ...each(struct({ x: 'int32' }), { x: 1 }),
  ...each(null, null, true, 5, 300, NOON, 9007199254740993n, 1.1, 'x', '12', '2023-11-15 12:00:00.123', [1], {
    x: 1,
  }),
];

/** Each scalar alone, and as the field `a`. */
const EVERY_TYPE = SCALARS.flatMap(([schema, value]) => [
  [schema, value],
  [schema && struct({ z: 'string', a: schema }, { name: 'row' }), { z: 'z', a: value }],
]);

const inner = struct(
  { x: 'int32', 'y.z': of('string', { optional: true, defaultValue: 'dz' }) },
  { optional: true },
);
const row = struct(
  {
    a: 'int64',
    b: of('string', { optional: true, defaultValue: 'db' }),
    n: inner,
    list: of('array', { items: of('int8') }),
  },
  { name: 'row', version: 3, doc: 'A row.', parameters: { p: 'q' }, optional: true },
);
const ROWS = [
  { a: NOON, b: 'b', n: { x: 1, 'y.z': 'z' }, list: [1] },
  { a: 2, b: null, n: { x: 1, 'y.z': null }, list: [] },
  { a: 3, b: 'b', n: null, list: [] },
  null,
];
const SHAPES = [
  ...each(row, ...ROWS),
  ...each(null, ...ROWS, {}, 'text', [1], { a: 1, e: {}, '': { x: 1 } }, { n: { x: 1 }, 'n.x': 2, n_x: 3 }),
  ...each(null, JSON.parse('{"__proto__":{"x":1},"constructor":2,"a":3}'), {
    n: { 'a`.b': 1, 'c`d': 2, '': 3 },
  }),
  ...each(struct({ ['__proto__']: 'int32', a: 'int64' }), { ['__proto__']: 1, a: 2 }),
  ...each(struct({ n: struct({ x: 'int32' }), 'n.x': 'int32' }), { n: { x: 1 }, 'n.x': 2 }),
  ...each(struct({ m: of('map', { keys: of('string'), values: of('int8') }) }), { m: new Map() }),
  ...each('string', 'text'),
];

const headers = [
  { key: 'h', schema: of('string'), value: 'one' },
  { key: 'g', schema: null, value: null },
  { key: 'h', schema: of('int32'), value: 2 },
];
const SOURCE = {
  topic: 'shop.public.orders',
  key: 'k',
  keySchema: of('string'),
  value: 'v',
  valueSchema: null,
  headers: [],
};
const SINK = { ...SOURCE, partition: 3, offset: 42, timestamp: NOON, headers };
const RECORDS = [SOURCE, SINK, { ...SINK, topic: 'a', value: null, timestamp: 1_703_980_800_000 }];

const withDefaults = (configs) =>
  configs.flatMap((config) =>
    ['true', 'false'].map((flag) => ({ ...config, 'replace.null.with.default': flag })),
  );
const plain = (name, configs, records = RECORDS) =>
  configs.flatMap((config) => records.map((record) => ({ name, config, record })));
const on = (side, data, base = SINK) =>
  data.map(([schema, value]) => ({ ...base, [side]: value, [`${side}Schema`]: schema }));
const sided = (name, configs, data = SHAPES, base = SINK) => [
  ...plain(`${name}$Key`, configs, on('key', data, base)),
  ...plain(`${name}$Value`, configs, on('value', data, base)),
];
const settings = (key, ...values) => values.map((value) => ({ [key]: value }));
const FIELDS = ['a', 'b', 'a,b', 'n', 'n.x', 'absent', '__proto__', 'constructor', ''];
const TYPES = ['int8', 'int16', 'int32', 'int64', 'float32', 'float64', 'boolean', 'string'];
const KEEP_NULL = { 'replace.null.with.default': 'false' };
const FORMAT = 'yyyy-MM-dd HH:mm:ss.SSS';
const CONVERSIONS = ['string', 'unix', 'Date', 'Time', 'Timestamp'].flatMap((type) =>
  ['seconds', 'milliseconds', 'microseconds', 'nanoseconds'].flatMap((precision) =>
    ['', 'a'].map((field) => ({
      field,
      'target.type': type,
      format: FORMAT,
      'unix.precision': precision,
      ...KEEP_NULL,
    })),
  ),
);
const INSERTS = [
  {
    'topic.field': 't',
    'partition.field': 'p?',
    'timestamp.field': 'ts',
    'static.field': 's!',
    'static.value': 'v',
  },
  ...settings('offset.field', 'o', 'o!'),
  ...settings('topic.field', 'a', '__proto__', 'n.t'),
  { 'static.field': 's', 'static.value': '' },
  { 'static.field': 's' },
  {},
];

/** Every case has a transform or predicate, a config and a record. */
export const CASES = [
  ...sided(
    'Cast',
    TYPES.flatMap((type) => [type, `a:${type}`]).map((spec) => ({ spec, ...KEEP_NULL })),
    EVERY_TYPE,
  ),
  ...sided(
    'Cast',
    withDefaults(
      settings(
        'spec',
        'a:string, b : STRING',
        'absent:int8',
        '__proto__:string',
        'a:bytes',
        'int8,a:int8',
        'a:b:c',
      ),
    ),
  ),
  ...plain('DropHeaders', settings('headers', 'h', 'g, x', '')),
  ...sided('ExtractField', withDefaults(settings('field', ...FIELDS.filter(Boolean)))),
  ...sided(
    'ExtractField',
    withDefaults(
      [
        'n.x',
        'n.`y.z`',
        '`n`.x',
        '`n.x`',
        'n.y.z',
        'a.b',
        'n.`a\\`.b`',
        'n.`c`d`',
        'n.c`d',
        'n.',
        '`n',
        '`n\\`',
      ].map((field) => ({
        field,
        'field.syntax.version': 'v2',
      })),
    ),
  ),
  ...plain('transforms.Filter', [{}]),
  ...sided('Flatten', [{}, ...settings('delimiter', '_', '')]),
  ...sided(
    'HeaderFrom',
    withDefaults(
      FIELDS.flatMap((fields) =>
        ['move', 'copy'].map((operation) => ({ fields, headers: fields === 'a,b' ? 'h,i' : 'h', operation })),
      ),
    ),
  ),
  ...sided('HoistField', settings('field', 'f', 'f.g', '__proto__')),
  ...sided('InsertField', withDefaults(INSERTS)),
  ...sided('InsertField', withDefaults(INSERTS), SHAPES, SOURCE),
  ...plain(
    'InsertHeader',
    [
      ...[
        '',
        'text',
        'null',
        'true',
        'True',
        '1',
        '-129',
        '70000',
        '9007199254740993',
        '99999999999999999999',
        '1.5',
      ],
      ...[
        '2023-11-15',
        '01:02:03.004Z',
        '2023-11-15T01:02:03.004Z',
        '[1,300]',
        '[1, 2.5]',
        '["a","b"]',
        '{"a":1}',
        '"q"',
        '[1',
        'a,b',
      ],
      ...['007', '1.10', '1e3', '10:30', '3.141592653589793'],
    ].map((literal) => ({ header: 'h', 'value.literal': literal })),
  ),
  ...sided('MaskField', withDefaults(settings('fields', ...FIELDS, 'list'))),
  ...sided(
    'MaskField',
    [{}, ...settings('replacement', '***', '7', '1.25', '300')].map((config) => ({
      fields: 'a',
      ...config,
      ...KEEP_NULL,
    })),
    EVERY_TYPE,
  ),
  ...plain(
    'RegexRouter',
    [
      ['([^.]+)\\.([^.]+)\\.([^.]+)', '$3'],
      ['(?<db>\\w+)\\..*', '${db}-$0\\$'],
      ['(.*?)', '$1-x'],
      ['public', 'x'],
      ['.*', ''],
      ['(.*)', '$2'],
      ['(', 'x'],
    ].map(([regex, replacement]) => ({ regex, replacement })),
  ),
  ...sided(
    'ReplaceField',
    withDefaults([
      {},
      ...settings('exclude', 'a', 'n.x', '__proto__'),
      ...settings('include', 'b,a', 'absent'),
      ...settings('renames', 'a:c,b:d', 'a:__proto__', 'n:a', 'a', 'a:b:c'),
      { include: 'a,b', exclude: 'b', renames: 'a:b' },
    ]),
  ),
  ...sided(
    'SetSchemaMetadata',
    withDefaults([{}, { 'schema.name': 'new' }, { 'schema.version': '9' }]),
    SHAPES.filter(([schema]) => schema?.type !== 'string'),
  ),
  ...sided('TimestampConverter', CONVERSIONS, EVERY_TYPE).filter(
    ({ name, config }) => name.endsWith('Value') || config['unix.precision'] === 'seconds',
  ),
  ...sided(
    'TimestampConverter',
    withDefaults([
      { field: 'a', 'target.type': 'Timestamp' },
      { field: 'absent', 'target.type': 'unix' },
      { field: 'a', 'target.type': 'string' },
      { field: 'a', 'target.type': 'string', format: 'qq' },
    ]),
  ),
  ...plain('TimestampRouter', [
    {},
    { 'topic.format': '${timestamp}_${topic}$1${topic}', 'timestamp.format': 'YYYY-MM-dd.HH' },
    { 'timestamp.format': 'q' },
  ]),
  ...plain('ValueToKey', withDefaults(settings('fields', ...FIELDS, 'b,a', 'a,a')), on('value', SHAPES)),
  ...plain('HasHeaderKey', settings('name', 'h', 'g', 'H', '')),
  ...plain('RecordIsTombstone', [{}]),
  ...plain('TopicNameMatches', settings('pattern', 'shop\\..*', 'public', '(?i)A', '[', '')),
];
