import fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  COMMIT,
  HEARTBEAT,
  optional,
  schemaChange,
  struct,
  table,
  withoutSchemas,
} from '../../support/change-events.ts';
import { duck } from '../../support/duckdb.ts';
import { sinkRecord } from '../../support/task-context.ts';
import { newLake, ORDERS } from './lake.ts';

const GONE = '__debezium_unavailable_value';
const APPLY = { 'cdc.mode': 'apply' };
const COLUMNS = { id: 'int32', n: 'int32', body: { ...optional('string'), defaultValue: 'none' } };
const orders = table('orders', COLUMNS);
const numbered = (events, origin = ORDERS) =>
  events.map((event, offset) => sinkRecord(origin, offset, event));

/** The manual's own query, pointed at a test's folder. */
function rebuild(lake) {
  const manual = fs.readFileSync(new URL('../../../docs/change-events.md', import.meta.url), 'utf8');
  const query = /```sql\n([^`]+);\n```/
    .exec(manual)[1]
    .replace(/'\/data\/lake[^']*'/, `'${lake.dir}/**/*.parquet'`);
  return duck(`select id::int as id, n::int as n, body from (${query}) order by id`);
}

function history(t, seed) {
  const rows = new Map();
  const id = fc.integer({ min: 1, max: 25 });
  const steps = fc.sample(fc.tuple(fc.integer({ min: 0, max: 39 }), id, id), {
    seed,
    numRuns: 300,
    unbiased: true,
  });
  const events = steps.flatMap(([choice, id, other], n) => {
    const old = rows.get(id);
    if (n === 100 || n === 240) return (rows.clear(), [t.truncate()]);
    if (!old || choice < 8) {
      rows.set(id, { id, n, body: choice % 3 ? `body ${n}` : null });
      return [old ? t.update(rows.get(id)) : t.create(rows.get(id))];
    }
    // Compaction may have left only the tombstone.
    if (choice < 16) return (rows.delete(id), [t.delete({ id }), t.tombstone({ id })].slice(choice % 2));
    if (choice < 20 && !rows.has(other)) {
      rows.delete(id);
      rows.set(other, { ...old, id: other });
      return t.changeKey({ id }, rows.get(other));
    }
    rows.set(id, { ...old, n });
    return [t.update({ id, n, body: GONE })];
  });
  return { events, rows: [...rows.values()].sort((a, b) => a.id - b.id) };
}

describe('cdc.mode=apply', () => {
  it.each([
    ['postgresql', 'with', 1],
    ['postgresql', 'without', 3],
    ['mysql', 'with', 3],
  ])(
    'writes rows from %s, %s schemas, in %i partitions, that rebuild the table',
    async (connector, schemas, count) => {
      const { events, rows } = history(table('orders', COLUMNS, { connector }), count);
      const partitions = Array.from({ length: count }, (_, partition) => ({ ...ORDERS, partition }));
      const batches = partitions.map((origin) => {
        const own = events.filter(({ key }) => (key?.id ?? 0) % count === origin.partition);
        return numbered(schemas === 'with' ? own : own.map(withoutSchemas), origin);
      });
      const lake = newLake({ ...APPLY, 'flush.size': '40' });
      await lake.run(
        batches.map((batch) => batch.slice(0, 50)),
        { partitions },
      );
      await lake.run(batches, { partitions });
      expect(rows.length).toBeGreaterThan(10);
      expect(await rebuild(lake)).toEqual(rows);
      expect(await lake.select('count(*)::int as n', `where body = '${GONE}'`)).toEqual([{ n: 0 }]);
    },
  );

  it('adds the operation and position, and writes one row for a delete and its tombstone', async () => {
    const t = table('orders', COLUMNS, { connector: 'mysql' });
    const lake = newLake(APPLY);
    const events = [
      HEARTBEAT,
      t.update({ id: 1, n: 2, body: GONE }),
      t.delete({ id: 1 }),
      t.tombstone({ id: 1 }),
      COMMIT,
      schemaChange(),
    ];
    const { write, flush, seen } = await lake.start();
    await write(numbered(events));
    expect(await flush('stopping', [[ORDERS, 6]])).toEqual(new Map([[ORDERS, 6]]));
    const shared = {
      id: 1,
      body: null,
      __key: '{"id":1}',
      __table: 'public.orders',
      __source_ts: '2023-11-14 22:13:20+00',
      __lsn: null,
      __file: 'binlog.000002',
      __row: '0',
      __partition: 0,
    };
    expect(await lake.select('* replace (__source_ts::varchar as __source_ts)')).toEqual([
      {
        ...shared,
        n: 2,
        __op: 'u',
        __deleted: false,
        __pos: '100',
        __gtid: 'uuid:100',
        __offset: '1',
        __unavailable: ['body'],
      },
      {
        ...shared,
        n: null,
        __op: 'd',
        __deleted: true,
        __pos: '101',
        __gtid: 'uuid:101',
        __offset: '2',
        __unavailable: [],
      },
    ]);
    expect(seen.counters['events with no row skipped']).toBe(4);
  });

  it('writes the changes of a table with no key, and rejects what is no event or has a column of ours', async () => {
    const lake = newLake(APPLY);
    const log = table('log', { id: 'int32' }, { key: [] });
    const clashing = table('other', { id: 'int32', __op: 'string' }).create({ id: 3, __op: 'x' });
    const events = [log.create({ id: 1 }), log.create({ id: 1 }), { value: { id: 2 } }, clashing];
    const seen = await lake.run([numbered(events)], { tolerate: true });
    expect(await lake.ids()).toEqual([1, 1]);
    expect(seen.rejected.map(({ error }) => error.message)).toEqual([
      expect.stringContaining('not a change event'),
      expect.stringContaining('column "__op"'),
    ]);
  });

  it('shows the key of a delete that has no old row', async () => {
    const lake = newLake(APPLY);
    const deleted = orders.delete({ id: 4 });
    await lake.run([numbered([{ ...deleted, value: { ...deleted.value, before: null } }])]);
    expect(await lake.select('id, body, __deleted')).toEqual([{ id: 4, body: null, __deleted: true }]);
  });

  it('keeps a MySQL TIME that is no time of day', async () => {
    const t = table(
      'laps',
      { id: 'int32', took: optional('int64', 'io.debezium.time.MicroTime') },
      { connector: 'mysql' },
    );
    const lake = newLake(APPLY);
    await lake.run([numbered([t.create({ id: 1, took: -3020399000000 })])]);
    expect(await lake.select('to_microseconds(took)::varchar as took')).toEqual([{ took: '-838:59:59' }]);
  });
});

describe('Debezium’s types', () => {
  const named = (type, name) => optional(type, `io.debezium.${name}`);
  const zoned = named('string', 'time.ZonedTimestamp');

  it('are stored as what they mean, infinities included', async () => {
    const same = (text) => [text, text];
    const endless = [
      [9223372036825200000n, 'infinity'],
      [-9223372036832400000n, '-infinity'],
    ];
    const types = [
      [
        zoned,
        'TIMESTAMP WITH TIME ZONE',
        ['2024-02-29T12:00:00.000001+01:00', '2024-02-29 11:00:00.000001+00'],
        same('infinity'),
        same('-infinity'),
      ],
      [
        zoned,
        'TIMESTAMP WITH TIME ZONE',
        ['+12024-02-29T00:00:00.000001Z', '12024-02-29 00:00:00.000001+00'],
        ['-0043-03-15T00:00:00Z', '0044-03-15 (BC) 00:00:00+00'],
      ],
      [
        named('string', 'time.ZonedTime'),
        'TIME WITH TIME ZONE',
        ['00:30:00.5+01:00', '23:30:00.5+00'],
        ['24:00:00Z', '24:00:00+00'],
      ],
      [
        named('string', 'time.IsoTimestamp'),
        'TIMESTAMP',
        ['1969-12-31T23:59:59.5Z', '1969-12-31 23:59:59.5'],
        ['+294247-01-10T04:00:25.2Z', 'infinity'],
      ],
      [
        named('string', 'time.IsoDate'),
        'DATE',
        ['2024-02-29Z', '2024-02-29'],
        ['-5877611-06-21Z', 'infinity'],
      ],
      [named('string', 'time.IsoTime'), 'TIME', ['10:00:00.000001Z', '10:00:00.000001']],
      [named('int32', 'time.Date'), 'DATE', [-2147472692, 'infinity'], [-2147472691, '-infinity']],
      [named('int64', 'time.MicroTimestamp'), 'TIMESTAMP', ...endless],
      [named('int64', 'time.Timestamp'), 'TIMESTAMP', ...endless, [-9223372036832400n, '-infinity']],
      [named('int64', 'time.MicroDuration'), 'BIGINT', [-1, '-1']],
      [named('string', 'time.Interval'), 'VARCHAR', same('P1Y2M3DT4H5M6.78S')],
      [named('int32', 'time.Year'), 'INTEGER', [2024, '2024']],
      [
        named(struct({ scale: 'int32', value: 'bytes' }), 'data.VariableScaleDecimal'),
        'VARCHAR',
        [{ scale: 40, value: Buffer.of(255) }, `-0.${'0'.repeat(39)}1`],
      ],
      [named('string', 'data.Json'), 'VARCHAR', same('{"a": 1.0}')],
      [named('string', 'data.Uuid'), 'VARCHAR', same('0e4c1b2a-0000-4000-8000-000000000001')],
      [named('string', 'data.Enum'), 'VARCHAR', same('small')],
      [named('bytes', 'data.Bits'), 'BLOB', [Buffer.of(5), '\\x05']],
      [
        named(struct({ wkb: 'bytes', srid: optional('int32') }), 'data.geometry.Geometry'),
        'STRUCT(wkb BLOB, srid INTEGER)',
        [{ wkb: Buffer.from('a'), srid: null }, "{'wkb': a, 'srid': NULL}"],
      ],
    ];
    const byColumn = (pick) => Object.fromEntries(types.map((each, at) => [`c${at}`, pick(each)]));
    const rows = (side) => [0, 1, 2].map((at) => byColumn((each) => each[2 + at]?.[side] ?? null));
    const lake = newLake();
    await lake.store(struct(byColumn(([schema]) => schema)), rows(0));
    expect(await lake.types()).toEqual(byColumn(([, type]) => type));
    expect(await lake.select('columns(*)::varchar')).toEqual(rows(1));
  });

  it('are refused rather than rounded or guessed', async () => {
    const values = ['2024-02-29T00:00:00.0000001Z', '2023-02-29T00:00:00Z', 'soon'].map((at) => ({ at }));
    const seen = await newLake().store(struct({ at: zoned }), values, { tolerate: true });
    expect(seen.rejected.map(({ error }) => error.message)).toEqual(
      values.map(() => expect.stringMatching(/"at" is not an ISO 8601 timestamp/)),
    );
  });
});
