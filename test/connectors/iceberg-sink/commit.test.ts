import fs from 'node:fs';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { HadoopCatalog } from '../../../connectors/iceberg-sink/catalog/hadoop.ts';
import connector from '../../../connectors/iceberg-sink/index.ts';
import { settingsFrom, TransientError } from '../../../core/sdk/index.ts';
import { sinkChecks } from '../../../core/testing/index.ts';
import { sinkRecord } from '../../support/task-context.ts';
import { until } from '../../support/until.ts';
import { avroRecords, dataFilesOf, origin, range, signal, sinkOn, warehouse, withIds } from './iceberg.ts';

afterEach(() => vi.restoreAllMocks());
const realCommit = HadoopCatalog.prototype.commit;
const onCommit = (instead) => vi.spyOn(HadoopCatalog.prototype, 'commit').mockImplementationOnce(instead);

const ROUTED = {
  'iceberg.tables': 'shop.even,shop.odd',
  'iceberg.tables.route-field': 'kind.name',
  'iceberg.table.shop.even.route-regex': 'e.*',
  'iceberg.table.shop.odd.route-regex': 'odd',
};
const DYNAMIC = {
  'iceberg.tables': '',
  'iceberg.tables.dynamic-enabled': 'true',
  'iceberg.tables.route-field': 'to',
};
const kinds = (from, to) => range(from, to).map((id) => ({ id, kind: { name: id % 2 ? 'odd' : 'even' } }));

describe('the acceptance suite', () => {
  const checks = sinkChecks({
    connector,
    idempotent: true,
    badValues: { 'iceberg.control.commit.interval-ms': 'soon', 'iceberg.catalog.type': 'hive' },
    recordOf: (id) => ({ value: { id } }),
    setUp() {
      const { config, ids } = warehouse();
      return { config, read: ids };
    },
  });
  for (const { name, run } of checks) it(name, run);
});

describe('a commit', () => {
  it('waits for its interval, and puts the offsets and the id of the topic in the summary', async () => {
    const lake = warehouse({ 'iceberg.control.commit.interval-ms': '3600000' });
    const patient = await sinkOn(lake.config);
    await patient.write(withIds(0, 3));
    expect(await patient.flush('interval')).toBeUndefined();
    expect(await lake.ids()).toEqual([]);

    const sink = await sinkOn({ ...lake.config, 'iceberg.control.commit.interval-ms': '20' });
    await sink.write(withIds(0, 3));
    await until(
      'the commit',
      async () => sink.seen.flushRequests > 0 && (await sink.flush('interval')) === 3,
    );
    const [{ summary }] = lake.metadata().snapshots;
    expect(JSON.parse(summary['headrace.offsets'])).toEqual([
      { ...origin(), from: 0, to: 3, rows: 3, latest: 1_700_000_000_000 },
    ]);
    expect(summary).toMatchObject({ operation: 'append', 'added-records': '3', 'total-data-files': '1' });
  });

  it('lands once from each of several tasks that create, change and write one table together', async () => {
    const lake = warehouse();
    const sinks = await Promise.all(range(0, 4).map((at) => sinkOn(lake.config, { partition: origin(at) })));
    await Promise.all(
      sinks.map(async (sink, at) => {
        for (const round of range(0, 3)) await sink.commit([{ id: round * 4 + at, [`own${at}`]: at }]);
      }),
    );
    expect(await lake.ids()).toEqual(range(0, 12));
    expect(lake.columns().sort()).toEqual(['id long', ...range(0, 4).map((at) => `own${at} long`)]);
  });

  it('is refused to a task whose partition another has written since, and its files are removed', async () => {
    const lake = warehouse();
    const old = await sinkOn(lake.config);
    await old.write(withIds(0, 5));
    await (await sinkOn(lake.config)).commit(withIds(0, 3));
    await expect(old.flush()).rejects.toThrow(TransientError);
    expect(fs.readdirSync(`${lake.dir}/shop/orders/data`)).toHaveLength(1);

    const next = await sinkOn(lake.config);
    expect(next.resume).toBe(3);
    await next.commit(withIds(3, 5));
    expect(await lake.ids()).toEqual(range(0, 5));
  });

  it('is refused to a task that slept until the version it would write had been cleared away', async () => {
    const lake = warehouse({ 'iceberg.tables.auto-create-props.write.metadata.previous-versions-max': '1' });
    const [sleeper, other] = [await sinkOn(lake.config), await sinkOn(lake.config, { partition: origin(1) })];
    await sleeper.write(withIds(0, 1));
    onCommit(async function (...args) {
      for (const id of range(1, 5)) await other.commit([{ id }]);
      return realCommit.apply(this, args);
    });
    expect(await sleeper.flush()).toBe(1);
    expect(await lake.ids()).toEqual(range(0, 5));
  });

  it('is recognised when its answer was lost', async () => {
    const lake = warehouse();
    const sink = await sinkOn(lake.config);
    await sink.write(withIds(0, 3));
    onCommit(async function (...args) {
      await realCommit.apply(this, args);
      throw new TransientError('reset');
    });
    expect(await sink.flush()).toBe(3);
    expect(await lake.ids()).toEqual(range(0, 3));
  });

  it('doubles nothing when it lands after the task has started again', async () => {
    const lake = warehouse();
    const first = await sinkOn(lake.config);
    await first.write(withIds(0, 3));
    let land;
    onCommit(async function (...args) {
      land = () => realCommit.apply(this, args);
      throw new TransientError('timed out');
    });
    await expect(first.flush()).rejects.toThrow('timed out');
    await first.task.close();

    const second = await sinkOn(lake.config);
    await second.write(withIds(0, 5));
    await land();
    await expect(second.flush()).rejects.toThrow(/Another task/);
    await (await sinkOn(lake.config)).commit(withIds(3, 5));
    expect(await lake.ids()).toEqual(range(0, 5));
  });

  it('is remembered after its snapshot has expired, and after its property was removed', async () => {
    const lake = warehouse();
    await (await sinkOn(lake.config)).commit(withIds(0, 3));
    await (await sinkOn(lake.config, { name: 'other' })).commit(withIds(3, 4));
    lake.alter((metadata) => {
      metadata.snapshots.shift();
      delete metadata.properties['headrace.offsets.other'];
    });
    expect((await sinkOn(lake.config)).resume).toBe(3);
    expect((await sinkOn(lake.config, { name: 'other' })).resume).toBe(1);
  });

  it('starts afresh for a topic that was made again, and forgets its oldest lives', async () => {
    const lake = warehouse();
    for (const id of range(0, 18))
      await (await sinkOn(lake.config, { partition: origin(0, `life${id}`) })).commit([{ id }]);
    expect(await lake.ids()).toEqual(range(0, 18));
    const lives = JSON.parse(lake.metadata().properties['headrace.offsets.test']);
    expect(lives.map(({ topicId }) => topicId)).toEqual(range(2, 18).map((id) => `life${id}`));
  });

  it('passes tombstones and dead letters, so that a restart does not meet them again', async () => {
    const lake = warehouse();
    const sink = await sinkOn(lake.config, { tolerate: true });
    await sink.commit(withIds(0, 1));
    expect(await sink.commit([null, 'text'])).toBe(3);
    expect(sink.seen.counters['tombstones skipped']).toBe(1);
    expect((await sinkOn(lake.config)).resume).toBe(3);
  });

  it('goes to a branch, which starts from main and leaves it alone', async () => {
    const lake = warehouse();
    await (await sinkOn(lake.config)).commit(withIds(0, 2));
    const audit = await sinkOn({ ...lake.config, 'iceberg.table.shop.orders.commit-branch': 'audit' });
    await audit.commit(withIds(2, 3), { from: 2 });
    await audit.commit(withIds(3, 4));
    expect([await lake.ids(), await lake.ids(undefined, 'audit')]).toEqual([range(0, 2), range(0, 4)]);
  });

  it('keeps the metadata of a long-running sink within bounds', async () => {
    const lake = warehouse({
      'iceberg.tables.auto-create-props.headrace.history.max-snapshots': '3',
      'iceberg.tables.auto-create-props.commit.manifest.min-count-to-merge': '4',
      'iceberg.tables.auto-create-props.write.metadata.previous-versions-max': '2',
    });
    const sink = await sinkOn(lake.config);
    for (const id of range(0, 25)) await sink.commit([{ id }]);
    const { snapshots, 'snapshot-log': log, 'metadata-log': versions } = lake.metadata();
    expect([snapshots.length, log.length, versions.length]).toEqual([3, 3, 2]);
    const lists = snapshots.map((snapshot) => snapshot['manifest-list']);
    const manifests = (await Promise.all(lists.map(avroRecords))).flat().map((each) => each.manifest_path);
    const needed = [...new Set([...lists, ...manifests])].map((file) => file.split('/').at(-1));
    const present = fs.readdirSync(`${lake.dir}/shop/orders/metadata`);
    expect(present.filter((name) => name.endsWith('.avro')).sort()).toEqual(needed.sort());
    expect(present.length).toBeLessThan(15);
    expect(await lake.ids()).toEqual(range(0, 25));
  });

  it('expires no tagged snapshot, and none in a table that does not ask for it', async () => {
    const lake = warehouse({ 'iceberg.tables.auto-create-props.headrace.history.max-snapshots': '2' });
    const sink = await sinkOn(lake.config);
    await sink.commit([{ id: 0 }]);
    lake.alter(({ refs }) => (refs.first = { ...refs.main, type: 'tag' }));
    for (const id of range(1, 5)) await sink.commit([{ id }]);
    expect(await lake.ids(undefined, 'first')).toEqual([0]);
    const before = lake.metadata().snapshots.length;
    lake.alter(({ properties }) => delete properties['headrace.history.max-snapshots']);
    for (const id of range(5, 8)) await sink.commit([{ id }]);
    expect(lake.metadata().snapshots).toHaveLength(before + 3);
  });

  it('ends a file at the target size', async () => {
    const lake = warehouse({ 'iceberg.tables.write-props.write.target-file-size-bytes': '100' });
    const sink = await sinkOn(lake.config);
    for (const at of range(0, 3)) await sink.write(withIds(at * 300, at * 300 + 300));
    await sink.flush();
    expect(await dataFilesOf(lake.metadata())).toHaveLength(3);
    expect(await lake.ids()).toEqual(range(0, 900));
  });

  it('has the rows that outgrew the memory budget and were written early', async () => {
    const lake = warehouse({ 'iceberg.tables.default-partition-by': 'bucket(id, 10)' });
    const sink = await sinkOn(lake.config);
    await sink.write(range(0, 300).map((id) => ({ id, text: 'x'.repeat(50_000) })));
    expect(fs.readdirSync(`${lake.dir}/shop/orders/data`).length).toBeGreaterThan(0);
    expect(await lake.ids()).toEqual([]);
    await sink.flush();
    expect(await lake.ids()).toEqual(range(0, 300));
  });

  it('of a replayed dead letter moves no offset', async () => {
    const lake = warehouse();
    const sink = await sinkOn(lake.config);
    await sink.commit([{ id: 0 }, null, { id: 2 }]);
    await sink.task.rewrite([sinkRecord(sink.partition, 1, { value: { id: 1 } })], signal);
    expect(await lake.ids()).toEqual(range(0, 3));
    expect((await sinkOn(lake.config)).resume).toBe(3);
  });
});

describe('one partition that feeds several tables', () => {
  it('has each row once after a crash between their commits', async () => {
    const lake = warehouse(ROUTED);
    const first = await sinkOn(lake.config);
    await first.write([...kinds(0, 6), { id: 6, kind: { name: 'none' } }, { id: 7 }]);
    expect(first.seen.counters['records with no table skipped']).toBe(2);
    onCommit(realCommit).mockRejectedValueOnce(new TransientError('killed'));
    await expect(first.flush()).rejects.toThrow('killed');
    expect([await lake.ids('shop.even'), await lake.ids('shop.odd')]).toEqual([[0, 2, 4], []]);

    const second = await sinkOn(lake.config);
    expect(second.resume).toBeUndefined();
    await second.commit([...kinds(0, 6), { id: 6 }, { id: 7 }, ...kinds(8, 10)]);
    expect([await lake.ids('shop.even'), await lake.ids('shop.odd')]).toEqual([
      [0, 2, 4, 8],
      [1, 3, 5, 9],
    ]);
  });

  it.each([ROUTED, { ...DYNAMIC, 'iceberg.tables.route-field': 'kind.name' }])(
    'fails at new records with offsets that a table holds, until its offsets are set',
    async (routing) => {
      const lake = warehouse(routing);
      await (await sinkOn(lake.config)).commit(kinds(0, 6), { timestamp: 1000 });
      const [afterRestore, how] = [kinds(10, 16), { from: 2, timestamp: 2000 }];
      await expect((await sinkOn(lake.config)).write(afterRestore, how)).rejects.toThrow(
        /holds orders-0 up to offset 6, but the record at 2 is newer.*--set FILE/,
      );
      const settings = settingsFrom(connector.config, lake.config);
      await connector.alterOffsets(settings, new Map([[origin(), 2]]), { connectorName: 'test' }, signal);
      await (await sinkOn(lake.config)).commit(afterRestore, how);
      expect(await lake.ids(routing === ROUTED ? 'shop.odd' : 'odd')).toEqual([1, 3, 5, 11, 13, 15]);
    },
  );

  it('skips what it has after a crash, whatever the order of timestamps', async () => {
    const lake = warehouse(ROUTED);
    for (const end of [3, 4]) {
      const sink = await sinkOn(lake.config);
      for (const [at, timestamp] of [5, 9, 1, 2].slice(0, end).entries())
        await sink.commit(kinds(2 * at, 2 * at + 2), { timestamp });
    }
    expect(await lake.ids('shop.odd')).toEqual([1, 3, 5, 7]);
  });

  it('takes the names of tables from records, and refuses those that are no names', async () => {
    const lake = warehouse(DYNAMIC);
    const sink = await sinkOn(lake.config, { tolerate: true });
    await sink.commit(['Shop.A', '../up', 'shop..b', 'shop.b', 'shop.a'].map((to, id) => ({ id, to })));
    expect([await lake.ids('shop.a'), await lake.ids('shop.b')]).toEqual([[0, 4], [3]]);
    expect(sink.reasons()).toEqual(Array(2).fill(expect.stringContaining('is not a table name')));

    const strict = await sinkOn({ ...lake.config, 'iceberg.tables.auto-create-enabled': 'false' });
    await expect(strict.write([{ id: 5, to: 'shop.c' }], { from: 5 })).rejects.toThrow(
      '"shop.c" does not exist',
    );
  });

  it('is written again to all of them after its offsets are reset', async () => {
    const lake = warehouse(DYNAMIC);
    const values = [
      { id: 0, to: 'a.b.c' },
      { id: 1, to: 'shop.b' },
    ];
    await (await sinkOn(lake.config)).commit(values);
    const settings = settingsFrom(connector.config, lake.config);
    await connector.alterOffsets(settings, new Map([[origin(), null]]), { connectorName: 'test' }, signal);
    await (await sinkOn(lake.config)).commit(values);
    expect([await lake.ids('a.b.c'), await lake.ids('shop.b')]).toEqual([
      [0, 0],
      [1, 1],
    ]);
  });
});
