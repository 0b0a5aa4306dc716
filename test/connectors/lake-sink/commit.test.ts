import fs from 'node:fs';
import fsp from 'node:fs/promises';
import path from 'node:path';
import { crc32c } from '@node-rs/crc32';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { ManifestLog } from '../../../connectors/lake-sink/commit/manifest-log.ts';
import { parquetSink as connector } from '../../../connectors/lake-sink/index.ts';
import { LocalStore } from '../../../connectors/storage/local-store.ts';
import { FatalError, settingsFrom, TransientError } from '../../../core/sdk/index.ts';
import { duck } from '../../support/duckdb.ts';
import { sinkRecord, startSink } from '../../support/task-context.ts';
import { newLake, numbered, ORDERS, range, signal } from './lake.ts';

const REMADE = { ...ORDERS, topicId: 'BBBBBBBBBBBBBBBBBBBBBB' };
const SERIES = `topics/_headrace+/orders/0/${ORDERS.topicId}`;

afterEach(() => vi.restoreAllMocks());

/** Runs `before` ahead of each call that changes or syncs the disk. */
function interceptDisk(before) {
  const wrap = (target, name, subject) => {
    const real = target[name].bind(target);
    return async (...args) => {
      await before(name, subject ?? args[1] ?? args[0]);
      return real(...args);
    };
  };
  for (const name of ['link', 'rename', 'unlink']) {
    const wrapped = wrap(fsp, name);
    vi.spyOn(fsp, name).mockImplementation(wrapped);
  }
  const open = fsp.open;
  vi.spyOn(fsp, 'open').mockImplementation(async (file, flags) => {
    const handle = await open(file, flags);
    for (const name of ['writev', 'sync', 'datasync']) handle[name] = wrap(handle, name, file);
    return handle;
  });
}

const diskFull = () => Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });

describe('committing by manifest', () => {
  // Two destinations, so that each commit has two files and can die between them.
  const records = numbered(0, 4).map((record, i) => (i % 2 ? { ...record, topic: 'odd' } : record));

  it.each(['dies', 'finds the disk full'])(
    'has each record once if the task %s at any step',
    async (fault) => {
      const lake = newLake();
      const deliver = async (config) => {
        const { task } = await startSink(connector, config);
        try {
          const resume = (await task.open([ORDERS], signal)).get(ORDERS) ?? 0;
          if (resume < records.length) await task.write(records.slice(resume), signal);
          await task.flush(new Map([[ORDERS, records.length]]), 'stopping', signal);
        } finally {
          await task.close();
        }
      };
      let step = 0;
      for (; ; step++) {
        const config = { ...lake.config, 'topics.dir': `${step}` };
        let calls = 0;
        interceptDisk(() => {
          // A dead process does not clean up: every later call fails too.
          if (fault === 'dies' ? calls++ >= step : calls++ === step) throw diskFull();
        });
        const error = await deliver({ ...config, 'flush.size': '3' }).catch((thrown) => thrown);
        vi.restoreAllMocks();
        if (calls <= step) break;
        expect(error).toBeInstanceOf(TransientError);
        expect(error.message).toContain('the disk is full');
        // The replay cuts other ranges, as rotation by the clock would.
        await deliver({ ...config, 'flush.size': '4' });
      }
      expect(step).toBeGreaterThan(25);
      const runs = await duck(
        `select list(id order by id) as ids from read_parquet('${lake.dir}/**/*.parquet', filename = true)
       group by regexp_extract(filename, '/(\\d+)/(orders|odd)/partition', 1)`,
      );
      expect(runs).toEqual(range(0, step + 1).map(() => ({ ids: [0, 1, 2, 3] })));
      expect(lake.staged()).toEqual([]);
    },
  );

  it('makes the file durable before its manifest, and the manifest before the file is seen', async () => {
    const lake = newLake({ 'flush.size': '1' });
    const { write } = await lake.start();
    await write(numbered(0, 1));
    const calls = [];
    interceptDisk((name, file) => void calls.push(`${name} ${path.extname(file) || path.basename(file)}`));
    await write(numbered(1, 2));
    expect(calls).toEqual([
      ...['writev .tmp', 'datasync .tmp', 'sync staged'],
      ...['writev .tmp', 'datasync .tmp', 'link .json', 'unlink .tmp', 'sync 0000000'],
      ...['rename .parquet', 'sync partition=0'],
    ]);
  });

  it('keeps the files of a commit that is made and yet said to exist, as NFS may after a lost answer', async () => {
    const lake = newLake({ 'flush.size': '2' });
    const { write } = await lake.start();
    const link = fsp.link;
    vi.spyOn(fsp, 'link').mockImplementation(async (from, to) => {
      await link(from, to);
      await link(from, to);
    });
    await write(numbered(0, 2)).catch(() => {});
    vi.restoreAllMocks();
    await lake.run([numbered(0, 3)]);
    expect(await lake.ids()).toEqual([0, 1, 2]);
  });

  it('skips what a replay delivers again', async () => {
    const lake = newLake();
    await lake.run([numbered(0, 5)]);
    await lake.run([numbered(0, 8)]);
    expect(await lake.ids()).toEqual(range(0, 8));
  });

  it('fences the old owner as soon as a new one opens the partition', async () => {
    const lake = newLake();
    const old = await lake.start();
    await old.write(numbered(0, 3));
    const successor = await lake.start();
    await expect(old.flush('stopping')).rejects.toThrow(TransientError);
    await successor.write(numbered(0, 5));
    await successor.flush('stopping');
    expect(await lake.ids()).toEqual(range(0, 5));
    expect(lake.staged()).toEqual([]);
  });

  it('has each record once if a new owner does all its work during any step of the old one', async () => {
    const lake = newLake();
    const partitions = range(0, 30).map((partition) => ({ ...ORDERS, partition }));
    let overtaken = 0;
    for (const origin of partitions) {
      let calls = 0;
      const run = (count) => lake.run([numbered(0, count, origin)], { partitions: [origin] });
      interceptDisk(async () => {
        if (calls++ !== origin.partition) return;
        overtaken++;
        await run(3);
      });
      await run(2).catch((error) => expect(error).toBeInstanceOf(TransientError));
      vi.restoreAllMocks();
      await run(4);
    }
    expect(overtaken).toBeGreaterThan(15);
    expect(overtaken).toBeLessThan(partitions.length);
    expect(await lake.ids()).toEqual(range(0, 4).flatMap((id) => partitions.map(() => id)));
  });

  it('commits nothing past a bad record that was not taken as a dead letter, or after an abort', async () => {
    const lake = newLake({ 'flush.size': '2' });
    const [first, second, third] = numbered(0, 3);
    await expect(lake.run([[first, { ...second, value: { id: 'x' } }, third]])).rejects.toThrow(FatalError);
    const { task, write } = await lake.start();
    await write([first]);
    await expect(task.flush(new Map(), 'stopping', AbortSignal.abort())).rejects.toThrow();
    await task.close();
    expect([...lake.files(), ...lake.staged()]).toEqual([]);
    expect((await lake.start()).resume.size).toBe(0);
  });

  it('gives a topic that was made again its own names and offsets', async () => {
    const lake = newLake();
    await lake.run([numbered(0, 2)]);
    await lake.run([numbered(0, 2, REMADE)], { partitions: [REMADE] });
    await lake.run([numbered(0, 3)]);
    expect(lake.names()).toEqual([
      `orders+0+0000000000+0000000001+${REMADE.topicId}.parquet`,
      'orders+0+0000000000+0000000001.parquet',
      'orders+0+0000000002+0000000002.parquet',
    ]);
  });

  it("publishes what the topic's earlier life had committed but not yet shown", async () => {
    const lake = newLake();
    vi.spyOn(fsp, 'rename').mockRejectedValue(diskFull());
    await expect(lake.run([numbered(0, 2)])).rejects.toThrow(TransientError);
    vi.restoreAllMocks();
    await lake.start({ partitions: [REMADE] });
    expect(await lake.ids()).toEqual([0, 1]);
  });

  it('keeps both of two topics that are routed to one name, and any name inside the folder', async () => {
    const lake = newLake();
    const other = { ...REMADE, topic: 'refunds' };
    const routed = [...numbered(0, 2), ...numbered(0, 2, other)].map((record) => ({
      ...record,
      topic: '../all',
    }));
    await lake.run([routed], { partitions: [ORDERS, other] });
    expect(await lake.ids()).toEqual([0, 0, 1, 1]);
    expect(lake.files().map(path.dirname)).toEqual(range(0, 2).map(() => 'topics/..%2Fall/partition=0'));
  });

  it('never replaces a file that something else wrote', async () => {
    const lake = newLake();
    const foreign = path.join(lake.dir, 'topics/orders/partition=0/orders+0+0000000000+0000000001.parquet');
    fs.mkdirSync(path.dirname(foreign), { recursive: true });
    fs.writeFileSync(foreign, 'theirs');
    await lake.run([numbered(0, 2)]);
    expect(fs.readFileSync(foreign, 'utf8')).toBe('theirs');
    expect(lake.files()).toHaveLength(2);
  });

  it('refuses a second connector on the same topic and folder, and leaves the first at work', async () => {
    const lake = newLake();
    const first = await lake.start({ name: 'first' });
    await expect(lake.start({ name: 'second' })).rejects.toThrow(
      /Connector "first" already writes.*topics\.dir/,
    );
    await first.write(numbered(0, 2));
    await first.flush('stopping');
    expect(await lake.ids()).toEqual([0, 1]);
  });

  it("keeps everything but data out of the topic's folder, and can lose data files to a compaction", async () => {
    const lake = newLake({ 'topics.dir': '/lake/${topic}/' });
    await lake.run([numbered(0, 2)]);
    expect(await duck(`select id from read_parquet('${lake.dir}/lake/orders/orders/**')`)).toHaveLength(2);
    fs.rmSync(path.join(lake.dir, 'lake/orders/orders'), { recursive: true });
    expect((await lake.start()).resume.get(ORDERS)).toBe(2);
  });
});

describe('stored manifests', () => {
  const version1 = { version: 1, connector: 'test', ...ORDERS, resets: 0, nextOffset: 7, files: [] };
  const plant = (lake, name, manifest) => {
    fs.mkdirSync(path.dirname(path.join(lake.dir, SERIES, name)), { recursive: true });
    fs.writeFileSync(path.join(lake.dir, SERIES, name), JSON.stringify(manifest));
  };

  it('are written as documented', async () => {
    const lake = newLake();
    await lake.run([numbered(5, 7)]);
    expect(lake.manifests()).toEqual([1, 2].map((n) => `${SERIES}/0000000/000000000${n}.json`));
    expect(JSON.parse(fs.readFileSync(path.join(lake.dir, lake.manifests()[1]), 'utf8'))).toEqual({
      ...version1,
      files: [
        {
          staged: expect.stringMatching(/^1-.*\.tmp$/),
          path: '../../../../orders/partition=0/orders+0+0000000005+0000000006.parquet',
          firstOffset: 5,
          lastOffset: 6,
          records: 2,
          bytes: fs.statSync(path.join(lake.dir, lake.files()[0])).size,
          crc32c: crc32c(fs.readFileSync(path.join(lake.dir, lake.files()[0]))),
        },
      ],
    });
  });

  it('are opened after 100,000 commits by reading only the newest', async () => {
    const lake = newLake();
    for (const shard of range(0, 100))
      plant(lake, `${shard}`.padStart(7, '0') + `/${shard}000.json`, 'unread');
    plant(lake, '0000100/0000100999.json', version1);
    fs.mkdirSync(path.join(lake.dir, SERIES, '0000101'));
    const listings = vi.spyOn(fsp, 'readdir');
    expect((await lake.start()).resume.get(ORDERS)).toBe(7);
    expect(listings.mock.calls.length).toBeLessThan(10);
    expect(lake.manifests().at(-1)).toBe(`${SERIES}/0000101/0000101000.json`);
  });

  it('are folded into one file for each thousand, which still fences a task that slept through them', async () => {
    const lake = newLake({ 'flush.size': '1' });
    const sleeper = await lake.start();
    for (const number of range(2, 1000))
      plant(lake, `0000000/${`${number}`.padStart(10, '0')}.json`, version1);
    const { write, flush } = await lake.start();
    await write(numbered(7, 8));
    await flush('interval');
    const left = [1000, 1001].map((number) => `${SERIES}/0000001/000000${number}.json`);
    expect(lake.manifests()).toEqual(left);
    expect(
      lake
        .text(`${SERIES}/0000000.jsonl`)
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).nextOffset),
    ).toEqual([null, ...range(2, 1000).map(() => 7)]);

    await expect(sleeper.write(numbered(0, 1))).rejects.toThrow(/Another task has taken over/);
    expect(lake.manifests()).toEqual(left);
    expect(await lake.ids()).toEqual([7]);
    const destination = await connector.inspect(settingsFrom(connector.config, lake.config));
    const commits = [];
    for await (const { from, to } of destination.commits(ORDERS)) commits.push([from, to]);
    expect(commits).toEqual([[7, 8]]);
  });

  it('are all found by a reader that was slow while they were folded', async () => {
    const lake = newLake();
    await lake.run([numbered(0, 7)]);
    for (const number of range(3, 1000))
      plant(lake, `0000000/${`${number}`.padStart(10, '0')}.json`, version1);
    const readdir = fsp.readdir;
    const listings = vi.spyOn(fsp, 'readdir').mockImplementation(async (folder) => {
      if (folder.endsWith('/0000000')) {
        listings.mockRestore();
        await (await lake.start()).flush('interval');
      }
      return readdir(folder);
    });
    const log = new ManifestLog(new LocalStore(lake.dir), SERIES);
    expect((await log.newest())?.number).toBe(1000);
  });

  it('stop the task if those after a folded thousand are gone', async () => {
    const lake = newLake();
    plant(lake, '0000000.jsonl', version1);
    await expect(lake.start()).rejects.toThrow(/0000001000\.json" is missing/);
  });

  it('let offsets come round again after a reset, under other names', async () => {
    const lake = newLake();
    await lake.run([numbered(0, 2)]);
    plant(lake, '0000000/0000000003.json', { ...version1, resets: 1, nextOffset: 0 });
    await lake.run([numbered(0, 2)]);
    expect(lake.names()).toEqual(['+r1', ''].map((tag) => `orders+0+0000000000+0000000001${tag}.parquet`));
  });

  const escaping = {
    staged: 'a',
    path: '../'.repeat(6) + 'x',
    firstOffset: 0,
    lastOffset: 0,
    records: 1,
    bytes: 1,
  };
  it.each([
    [{ ...version1, version: 2 }, /has version 2.*Upgrade/],
    [{ ...version1, nextOffset: '7' }, /0000000001\.json" is damaged/],
    [{ ...version1, files: [escaping] }, /outside store\.url/],
  ])('stop the task when they cannot be trusted', async (manifest, message) => {
    const lake = newLake();
    plant(lake, '0000000/0000000001.json', manifest);
    await expect(lake.start()).rejects.toThrow(message);
  });
});

describe('memory', () => {
  it('spills row groups to staged files rather than hold more than one budget over all partitions', async () => {
    const lake = newLake({ 'flush.size': '10000000', 'parquet.codec': 'none' });
    const partitions = range(0, 8).map((partition) => ({ ...ORDERS, partition }));
    const { write, flush } = await lake.start({ partitions });
    const text = 'x'.repeat(100_000);
    for (const id of range(0, 100)) {
      await write(partitions.map((origin) => ({ ...sinkRecord(origin, id, {}), value: { id, text } })));
    }
    const onDisk = lake.staged().reduce((sum, name) => sum + fs.statSync(path.join(lake.dir, name)).size, 0);
    expect(800 * text.length - onDisk).toBeLessThan(16 * 2 ** 20);
    expect(lake.files()).toEqual([]);
    await flush('stopping');
    expect(lake.files()).toHaveLength(8);
    expect(await lake.select('sum(id)::int as ids, sum(length(text))::int as text')).toEqual([
      { ids: 8 * 4950, text: 800 * text.length },
    ]);
  });

  it('commits early rather than keep a file open for each of very many schemas', async () => {
    const lake = newLake();
    const { write } = await lake.start();
    const wide = (id) => {
      const fields = range(0, 1000).map((i) => ({
        name: `c${id}_${i}`,
        schema: { type: 'int8', optional: true },
      }));
      return sinkRecord(ORDERS, id, { value: {}, valueSchema: { type: 'struct', fields } });
    };
    await write(range(0, 10).map(wide));
    expect(lake.files().length).toBeGreaterThan(5);
  });
});
