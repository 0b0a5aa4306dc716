import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import connector from '../../../connectors/iceberg-sink/index.ts';
import { settingsFrom } from '../../../core/sdk/index.ts';
import { noHdfs, startHdfs } from '../../servers/hdfs.ts';
import { noIcebergRest, startIcebergRest } from '../../servers/iceberg-rest.ts';
import { noPython } from '../../servers/python.ts';
import { noS3, startS3 } from '../../servers/s3.ts';
import { duck } from '../../support/duckdb.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { EVOLVING, idsOf, origin, pyiceberg, range, signal, sinkOn, warehouse, withIds } from './iceberg.ts';

describe.skipIf(noIcebergRest || noPython)("Apache Iceberg's REST catalog", () => {
  let server;
  beforeAll(async () => void (server = await startIcebergRest()), 300_000);
  afterAll(() => server?.stop());

  const configOf = (table, more = {}) => ({
    ...EVOLVING,
    'iceberg.catalog.type': 'rest',
    'iceberg.catalog.uri': server.url,
    'iceberg.tables': `shop.${table}`,
    ...more,
  });
  const metadataOf = async (table) =>
    (await (await fetch(`${server.url}/v1/namespaces/shop/tables/${table}`)).json()).metadata;
  const withTable = (table, code) =>
    pyiceberg(
      `table = load_catalog('c', type='rest', uri=sys.argv[1]).load_table('shop.${table}')\n${code}`,
      server.url,
    );

  it("takes a new table and a new column, and Iceberg's library prunes its files", async () => {
    const more = {
      'iceberg.tables.default-partition-by': 'day(at), place.city, bucket(id, 4)',
      'iceberg.tables.auto-create-props.commit.manifest.min-count-to-merge': '3',
      'iceberg.tables.auto-create-props.headrace.history.max-snapshots': '2',
    };
    const lake = warehouse(more, `${server.dir}/plain`);
    for (const config of [configOf('made', more), lake.config]) {
      const sink = await sinkOn(config);
      for (const id of range(1, 5))
        await sink.commit([
          { place: { city: 'Köln' }, id, at: `2024-03-0${id}`, ...(id > 2 && { note: `n${id}` }) },
        ]);
    }
    for (const table of ['shop.made', `file:${lake.file()}`]) {
      expect(await server.plan(table)).toHaveLength(4);
      const filters = [
        ['eq', 'id', 3],
        ['eq', 'note', 'n3'],
        ['eq', 'at', '2024-03-03T00:00:00+00:00'],
      ];
      const [byId, byNote, byTime] = await Promise.all(
        filters.map(([type, term, value]) => server.plan(table, { type, term, value })),
      );
      const third = 'at_day=2024-03-03/place.city=K%C3%B6ln/id_bucket=3 1';
      expect([byId, byTime]).toEqual([[third], [third]]);
      // Files from before the column have no bounds for it.
      expect(byNote).toHaveLength(3);
    }
    expect((await metadataOf('made')).snapshots).toHaveLength(2);
    const read = await withTable(
      'made',
      `show([[row['id'], row['place']['city'], row['note']] for row in rows(table)])`,
    );
    expect(read).toEqual([
      [1, 'Köln', null],
      [2, 'Köln', null],
      [3, 'Köln', 'n3'],
      [4, 'Köln', 'n4'],
    ]);
  }, 120_000);

  it('goes on exactly after another writer has appended, deleted, repartitioned and expired snapshots', async () => {
    const sink = await sinkOn(configOf('shared'));
    await sink.commit(withIds(0, 3));
    await sink.write(withIds(3, 5));
    await withTable(
      'shared',
      `
import pyarrow
table.append(pyarrow.table({'id': [100]}))
table.delete('id = 1')
table.update_spec().add_identity('id').commit()
table.maintenance.expire_snapshots().by_ids([each.snapshot_id for each in table.snapshots() if each != table.current_snapshot()]).commit()
show(None)`,
    );
    expect((await metadataOf('shared')).snapshots).toHaveLength(1);
    expect((await sinkOn(configOf('shared'))).resume).toBe(3);
    await sink.flush();
    await sink.commit(withIds(5, 6));
    expect(await withTable('shared', `show([row['id'] for row in rows(table)])`)).toEqual([
      0, 2, 3, 4, 5, 100,
    ]);
    expect(await server.plan('shop.shared')).toContain('id=5 1');
  }, 120_000);

  it('takes the commits of rival tasks, on two branches, and fences an old owner', async () => {
    const config = (at) =>
      configOf('rivals', at === 3 ? { 'iceberg.tables.default-commit-branch': 'audit' } : {});
    const old = await sinkOn(config(0));
    await old.write([{ id: 0 }]);
    const sinks = await Promise.all(range(0, 4).map((at) => sinkOn(config(at), { partition: origin(at) })));
    await Promise.all(
      sinks.map(async (sink, at) => {
        for (const round of range(0, 4)) await sink.commit([{ id: at * 4 + round, [`own${at}`]: round }]);
      }),
    );
    await expect(old.flush()).rejects.toThrow(/Another task/);
    const metadata = await metadataOf('rivals');
    expect(await idsOf(metadata)).toEqual(range(0, 12));
    expect((await idsOf(metadata, 'audit')).slice(-4)).toEqual(range(12, 16));
  }, 120_000);

  it('has a commit once whose answer was cut off', async () => {
    let cuts = 0;
    const proxy = http.createServer(async (request, response) => {
      const body = request.method === 'POST' ? await buffer(request) : undefined;
      const answer = await fetch(server.url + request.url, { method: request.method, body });
      const text = await answer.text();
      if (body?.includes('add-snapshot') && cuts++ === 0) response.destroy();
      else response.writeHead(answer.status).end(text);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    const sink = await sinkOn(
      configOf('cut', { 'iceberg.catalog.uri': `http://127.0.0.1:${proxy.address().port}` }),
    );
    expect(await sink.commit(withIds(0, 3))).toBe(3);
    expect([cuts, await idsOf(await metadataOf('cut'))]).toEqual([1, range(0, 3)]);
  });

  it('has the offsets of dynamic tables reset', async () => {
    const config = configOf('', {
      'iceberg.tables': '',
      'iceberg.tables.dynamic-enabled': 'true',
      'iceberg.tables.route-field': 'to',
    });
    const write = async () =>
      (await sinkOn(config, { name: 'dynamic' })).commit([{ id: 0, to: 'deep.er.table' }]);
    await write();
    await write();
    expect(await server.plan('deep.er.table')).toHaveLength(1);
    await connector.alterOffsets(
      settingsFrom(connector.config, config),
      new Map([[origin(), 0]]),
      { connectorName: 'dynamic' },
      signal,
    );
    await write();
    expect(await server.plan('deep.er.table')).toHaveLength(2);
  });
});

it.skipIf(noS3 || noPython)(
  'takes the commits of rival tasks in a warehouse on S3',
  async () => {
    const s3 = await startS3();
    onTestFinished(() => s3.stop());
    const { name } = await s3.bucket();
    const reach = {
      's3.endpoint': s3.url,
      's3.access-key-id': s3.credentials.accessKeyId,
      's3.secret-access-key': s3.credentials.secretAccessKey,
    };
    const catalog = {
      ...reach,
      type: 'hadoop',
      warehouse: `s3://${name}/`,
      'client.region': 'us-east-1',
      's3.path-style-access': 'true',
    };
    const config = {
      ...EVOLVING,
      ...Object.fromEntries(Object.entries(catalog).map(([key, value]) => [`iceberg.catalog.${key}`, value])),
      'iceberg.tables.default-partition-by': 'city',
    };
    await connector.check(settingsFrom(connector.config, config));
    await Promise.all(
      range(0, 2).map(async (at) => {
        const sink = await sinkOn(config, { partition: origin(at) });
        for (const round of range(0, 2)) await sink.commit([{ id: at * 2 + round, city: 'São Paulo' }]);
      }),
    );
    const read = await pyiceberg(
      `show([row['id'] for row in rows(StaticTable.from_metadata(sys.argv[1], json.loads(sys.argv[2])))])`,
      `s3://${name}/shop/orders/metadata/v5.metadata.json`,
      JSON.stringify({ ...reach, 's3.region': 'us-east-1' }),
    );
    expect(read).toEqual(range(0, 4));
  },
  300_000,
);

it.skipIf(noHdfs)(
  'resumes in a warehouse on HDFS',
  async () => {
    const hdfs = await startHdfs();
    onTestFinished(() => hdfs.stop());
    const folder = await hdfs.folder();
    const { 'store.url': url, ...reach } = folder.config;
    const config = {
      ...EVOLVING,
      ...reach,
      'iceberg.catalog.type': 'hadoop',
      'iceberg.catalog.warehouse': url,
      'iceberg.tables.default-partition-by': 'at',
    };
    for (const id of range(0, 2)) {
      const sink = await sinkOn(config);
      expect(sink.resume ?? 0).toBe(id);
      await sink.commit([{ id, at: '10:00' }]);
    }
    const dir = tempDir();
    for (const [at, key] of (await folder.keys()).filter((name) => name.endsWith('.parquet')).entries())
      fs.writeFileSync(`${dir}/${at}.parquet`, await folder.read(key));
    expect((await duck(`select id from '${dir}/*.parquet' order by id`)).map(({ id }) => Number(id))).toEqual(
      [0, 1],
    );
  },
  300_000,
);
