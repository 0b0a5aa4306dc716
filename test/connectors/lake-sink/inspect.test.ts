import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { parquetSink } from '../../../connectors/lake-sink/index.ts';
import { settingsFrom } from '../../../core/sdk/index.ts';
import { duck } from '../../support/duckdb.ts';
import { sinkRecord } from '../../support/task-context.ts';
import { newLake, numbered, optional, ORDERS, range, signal, struct } from './lake.ts';

const BY_SHOP = {
  'partitioner.class': 'FieldPartitioner',
  'partition.field.name': 'shop',
  'flush.size': '6',
};
const plain = (id) =>
  sinkRecord(ORDERS, id, { key: `k${id}`, value: { id, shop: id % 2, ...(id > 2 && { late: 'x' }) } });
const quiet = { connectorName: 'test', log: { warnOnce() {} } };

/** What the runtime does, with `records` for the topic. Returns the differences from before any repair. */
async function verify(lake, records, { repair = false } = {}) {
  const destination = await parquetSink.inspect(settingsFrom(parquetSink.config, lake.config));
  const found = [];
  for await (const commit of destination.commits(ORDERS)) {
    async function* read() {
      for (const record of records)
        if (record.stored.offset >= commit.from && record.stored.offset < commit.to) yield [record];
    }
    const differences = await destination.check(commit, read);
    found.push(...differences);
    if (repair)
      await destination.restore(
        commit,
        differences.map(({ file }) => file),
        read,
      );
  }
  for await (const file of destination.strays(ORDERS)) {
    found.push({ kind: 'extra', file });
    if (repair) await destination.remove(file);
  }
  await destination.close();
  return found;
}

describe('verify', () => {
  it('names a deleted, an altered and an added file, and mends them beside a running task', async () => {
    const lake = newLake(BY_SHOP);
    const records = range(0, 18).map(plain);
    const { write } = await lake.start();
    await write(records.slice(0, 12));
    const before = await lake.select('*', 'order by id');
    expect(await verify(lake, records)).toEqual([]);

    const [deleted, kept, , altered] = lake.files();
    const at = (name) => path.join(lake.dir, name);
    fs.rmSync(at(deleted));
    fs.writeFileSync(at(altered), fs.readFileSync(at(altered)).fill('!', 20, 21));
    const added = ['topics/orders/shop=0/copy.parquet', 'topics/orders/shop=0/orders+0+0000000099.parquet'];
    for (const name of [...added, 'topics/orders/_SUCCESS']) fs.copyFileSync(at(kept), at(name));
    expect(await verify(lake, records, { repair: true })).toEqual([
      { kind: 'missing', file: deleted, records: 3, offsets: [0, 2, 4] },
      {
        kind: 'different',
        file: altered,
        records: 3,
        offsets: [7, 9, 11],
        detail: expect.stringContaining('checksum'),
      },
      ...added.map((file) => ({ kind: 'extra', file })),
    ]);
    expect(await lake.select('*', 'order by id')).toEqual(before);

    await write(records.slice(12));
    expect(await verify(lake, records)).toEqual([]);
    expect(await lake.ids()).toEqual(range(0, 18));
  });

  it('writes files of keys, and files of mixed schemas, again', async () => {
    const lake = newLake({ 'store.kafka.keys': 'true', 'schema.compatibility': 'BACKWARD' });
    const old = struct({ id: 'int32' }, { version: 1 });
    const wide = struct({ id: 'int32', note: optional('string') }, { version: 2 });
    const records = [wide, old, wide].map((valueSchema, id) =>
      sinkRecord(ORDERS, id, {
        key: `k${id}`,
        value: valueSchema === old ? { id } : { id, note: 'n' },
        valueSchema,
      }),
    );
    await lake.run([records]);
    const names = lake.data();
    for (const name of names) fs.rmSync(path.join(lake.dir, name));
    expect(await verify(lake, records, { repair: true })).toHaveLength(2);
    expect(lake.data()).toEqual(names);
    expect(lake.text(names[0])).toMatch(/k0..k1..k2/s);
    expect(await duck(`select note from '${lake.dir}/${names[1]}'`)).toEqual([
      { note: 'n' },
      { note: null },
      { note: 'n' },
    ]);
    expect(await verify(lake, records)).toEqual([]);
  });

  it('writes no file that would lack records', async () => {
    const lake = newLake();
    await lake.run([numbered(0, 3)]);
    fs.rmSync(path.join(lake.dir, lake.files()[0]));
    await expect(verify(lake, numbered(1, 3), { repair: true })).rejects.toThrow(
      /had 3 records.*now gives 2/,
    );
    expect([...lake.files(), ...lake.staged()]).toEqual([]);
  });

  it('names records that no file holds, but not those that the sink skips or refuses', async () => {
    const lake = newLake({ 'behavior.on.null.values': 'ignore' });
    const records = numbered(0, 5);
    records[1] = { ...records[1], value: null };
    records[2] = { ...records[2], value: { id: 'x' } };
    await lake.run([records.toSpliced(3, 1)], { tolerate: true });
    expect(await verify(lake, records)).toMatchObject([{ kind: 'missing', records: 1, offsets: [3] }]);
  });

  it("calls no file extra that is another life's, another topic's, or from before the first commit", async () => {
    const lake = newLake();
    const others = [
      { ...ORDERS, topicId: 'B' },
      { topic: 'refunds', topicId: 'C', partition: 0 },
    ];
    for (const origin of [ORDERS, ...others]) {
      const routed = numbered(5, 7, origin).map((record) => ({ ...record, topic: 'orders' }));
      await lake.run([routed], { partitions: [origin] });
    }
    fs.writeFileSync(
      `${lake.dir}/topics/orders/partition=0/orders+0+0000000000+0000000004.parquet`,
      'theirs',
    );
    expect(lake.files()).toHaveLength(4);
    expect(await verify(lake, numbered(5, 7))).toEqual([]);
  });

  it("calls no file extra that is another partition's, under a name that the config no longer gives", async () => {
    const lake = newLake({ ...BY_SHOP, 'file.delim': '-' });
    const second = { ...ORDERS, partition: 1 };
    await lake.run([[plain(0), { ...plain(0), origin: second }]], { partitions: [ORDERS, second] });
    lake.config['file.delim'] = '+';
    expect(await verify(lake, [plain(0)])).toEqual([]);
  });

  it('leaves out a commit that is still being published', async () => {
    const lake = newLake();
    await lake.run([numbered(0, 2)]);
    const manifest = lake.manifests().at(-1);
    const [{ staged }] = JSON.parse(lake.text(manifest)).files;
    fs.renameSync(
      path.join(lake.dir, lake.files()[0]),
      path.join(lake.dir, manifest, '../../staged', staged),
    );
    expect(await verify(lake, numbered(0, 2))).toEqual([]);
  });
});

it('writes replayed dead letters to a file of their own, once, and moves no offset', async () => {
  const lake = newLake({ 'filename.offset.zero.pad.width': '0' });
  const records = numbered(0, 6);
  const { task, write, flush } = await lake.start();
  await write([0, 2, 4].map((offset) => records[offset]));
  await task.rewrite([records[3], records[1]], signal);
  await task.rewrite([records[1], records[2], records[5]], signal);
  await write([records[5]]);
  expect(await flush('stopping')).toEqual(new Map([[ORDERS, 6]]));
  expect(lake.names()).toEqual(['0+4', '1+3', '5+5'].map((ends) => `orders+0+${ends}.parquet`));
  expect(await lake.ids()).toEqual(range(0, 6));
  expect(
    await verify(
      lake,
      records.filter((_, offset) => offset !== 1 && offset !== 3),
    ),
  ).toEqual([]);
});

it('previews the files that the task then writes, and makes nothing', async () => {
  const lake = newLake({ ...BY_SHOP, 'behavior.on.null.values': 'ignore' });
  const records = [
    plain(0),
    plain(1),
    sinkRecord(ORDERS, 2, {}),
    sinkRecord(ORDERS, 3, { value: { shop: 'x'.repeat(300) } }),
  ];
  const settings = settingsFrom(parquetSink.config, lake.config);
  const { targets } = await parquetSink.preview(settings, records.slice(0, 2), quiet, signal);
  const { outcomes } = await parquetSink.preview(settings, records, quiet, signal);
  expect(fs.readdirSync(lake.dir)).toEqual([]);

  await lake.run([records], { tolerate: true });
  const names = lake.files().map((name) => path.join(lake.dir, name));
  expect(targets).toEqual(
    names.map((name) => ({ kind: 'file', name, definition: 'id: int64\nshop: int64' })),
  );
  expect(outcomes).toEqual([
    ...names.map((target, id) => ({ action: 'append', target, content: `{"id":${id},"shop":${id}}` })),
    { skipped: expect.stringContaining('tombstone') },
    { refused: expect.stringContaining('partition.field.name') },
  ]);
});
