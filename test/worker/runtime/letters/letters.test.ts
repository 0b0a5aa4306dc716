import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ownRedis, queueOf, waiting } from '../../../connectors/bullmq/fixture.ts';
import { sqlite } from '../../../connectors/jdbc-sink/databases.ts';
import { noRedis } from '../../../servers/redis.ts';
import { duck } from '../../../support/duckdb.ts';
import { headrace } from '../../../support/headrace.ts';
import { until } from '../../../support/until.ts';
import { serving } from '../../rest/serving.ts';
import { checking, PLAIN_JSON, QUICK_RETENTION } from '../verify/checking.ts';

const DEAD = { 'errors.tolerance': 'all', 'errors.deadletterqueue.topic.name': 'dead' };
const WITH_CONTEXT = { ...DEAD, 'errors.deadletterqueue.context.headers.enable': 'true' };
const LETTERS = '/connectors/sql/dead-letters';
const NOTHING = { written: 0, superseded: 0, filtered: 0, stillOpen: 0, left: [] };

/** A table that takes no row whose name is not in `names`. */
async function picky(own = WITH_CONTEXT, mode = 'upsert') {
  const [db, w] = [await sqlite(), await checking(QUICK_RETENTION)];
  onTestFinished(async () => (await w.stop(), db.stop()));
  await db.sql(`pragma journal_mode = wal; create table names (name text); insert into names values ('ok'), ('new');
    create table items (id integer ${mode === 'upsert' ? 'primary key' : ''}, name text);
    create trigger known before insert on items when new.name not in (select name from names)
    begin select raise(abort, 'CHECK constraint failed: known'); end`);
  const config = {
    ...{ 'connector.class': 'JdbcSink', 'connection.url': db.url, topics: 'items', 'insert.mode': mode },
    ...(mode === 'upsert' && { 'pk.mode': 'record_value', 'pk.fields': 'id' }),
    ...{ ...PLAIN_JSON, ...own },
  };
  await w.add('sql', config);
  return {
    ...w,
    config,
    db,
    fill: async (...rows) => (await w.send('items', rows), w.drained('sql', 'items')),
    mend: () => db.sql('drop trigger known'),
    rows: async () =>
      (await db.sql('select id, name from items order by id')).map((row) => Object.values(row).join(' ')),
    list: async (query = '') => (await w.call('GET', LETTERS + query)).body,
    replay: async (body = {}) => (await w.call('POST', `${LETTERS}/replay`, body)).body,
  };
}

describe('dead letters', () => {
  it('are grouped by cause, replayed to one sink without overwriting a newer value, and stay settled', async () => {
    const w = await picky();
    await w.sink('other', { topics: 'items', ...PLAIN_JSON, ...WITH_CONTEXT });
    await w.produce('items', { value: Buffer.from('{"id": 9007199254740993, oops') });
    await w.fill(
      { id: 1, name: 'odd' },
      { id: 2, name: 'old' },
      { id: 3, name: 'ok' },
      { id: 2, name: 'new' },
    );
    await w.drained('other', 'items');

    const { causes, letters, open } = await w.list();
    expect([open, causes.map(({ stage, open }) => `${stage} ${open}`)]).toEqual([
      3,
      ['TASK_PUT 2', 'VALUE_CONVERTER 1'],
    ]);
    const page = await w.list(`?cause=${causes[0].id}&limit=1`);
    expect(page.letters).toMatchObject([
      {
        origin: { topic: 'items', offset: 1 },
        value: { format: 'json', text: '{"id":1,"name":"odd"}' },
        headers: [],
      },
    ]);
    const rest = await w.list(`?cause=${causes[0].id}&after=${page.next}`);
    expect([rest.letters.map(({ origin }) => origin.offset), rest.next]).toEqual([[2], undefined]);

    expect(await w.replay()).toMatchObject({ written: 0, superseded: 1, stillOpen: 2 });
    await w.mend();
    const others = w.flushed('other').length;
    const replayed = await headrace(['dlq', 'replay', 'sql', '--url', w.url, '--json']);
    const left = [{ id: letters[0].id, reason: expect.stringContaining('JSON') }];
    expect([replayed.code, JSON.parse(replayed.stdout)]).toEqual([
      1,
      { ...NOTHING, written: 1, stillOpen: 1, left },
    ]);
    expect(await w.rows()).toEqual(['1 odd', '2 new', '3 ok']);
    expect([
      w.flushed('other').length,
      (await w.read('items')).length,
      (await w.read('dead')).length,
    ]).toEqual([others, 5, 4]);

    await w.stop();
    const listed = await headrace(['dlq', 'list', 'sql', '--data-dir', path.join(w.dir, 'data')]);
    expect(listed.stdout).toMatch(/^dead: 1 open, 2 settled\.[^]*items-0 offset 0 .*9007199254740993/);
    const again = await serving({}, { dir: w.dir });
    expect((await again.call('POST', `${LETTERS}/dismiss`, { ids: [letters[0].id] })).body).toEqual({
      dismissed: 1,
    });
    const states = (await again.call('GET', `${LETTERS}?state=all`)).body.letters.map(({ state }) => state);
    expect(states).toEqual(['dismissed', 'written', 'superseded']);
    expect((await again.call('POST', `${LETTERS}/replay`, {})).body).toEqual(NOTHING);
    expect((await again.call('GET', '/connectors/other/dead-letters')).body.open).toBe(1);
  });

  it('are found in the topic when they have no context headers', async () => {
    const w = await picky(DEAD);
    await w.fill({ id: 1, name: 'odd' }, { id: 2, name: 'old' }, { id: 2, name: 'new' });
    expect((await w.list()).notes).toEqual([expect.stringContaining('context.headers.enable')]);
    expect((await w.replay()).left).toEqual([{ id: '0:0', reason: expect.stringContaining('known') }]);
    await w.mend();
    await w.sink('other', DEAD);
    expect((await w.replay()).left).toEqual([
      { id: '0:0', reason: expect.stringContaining('may belong to other') },
    ]);
    expect(await w.replay({ force: true })).toEqual({ ...NOTHING, written: 1 });
    expect(await w.rows()).toEqual(['1 odd', '2 new']);
  });

  it('are not settled by an equal record of another topic, when they have no context headers', async () => {
    const w = await picky({ ...DEAD, topics: 'items,more' });
    await w.db.sql('create table more (id integer primary key, name text)');
    await w.fill({ id: 1, name: 'odd' });
    await w.produce('more', ...(await w.read('items')));
    await w.drained('sql', 'more');
    await w.mend();
    expect((await w.replay()).left).toEqual([{ id: '0:0', reason: expect.stringContaining('2 records') }]);
    expect((await w.list()).open).toBe(1);
  });

  it("are the sink's own though their records were another connector's dead letters", async () => {
    const w = await picky(DEAD);
    const headers = [{ key: '__connect.errors.connector.name', value: Buffer.from('earlier') }];
    await w.fill({ id: 1, name: 'ok' });
    const value = Buffer.from('{"id":2,"name":"odd"}');
    await w.produce('items', { value, headers });
    await w.drained('sql', 'items');
    await w.mend();
    expect(await w.replay()).toEqual({ ...NOTHING, written: 1 });
    expect(await w.rows()).toEqual(['1 ok', '2 odd']);
  });

  it('are written once though a crash left two, or two people replay them', async () => {
    const w = await picky(WITH_CONTEXT, 'insert');
    await w.fill({ id: 1, name: 'odd' });
    await w.produce('dead', ...(await w.read('dead')));
    await w.mend();
    const answers = await Promise.all([w.replay(), w.replay()]);
    expect(answers.flatMap(({ left = [] }) => left)).toEqual([]);
    expect(answers.filter(({ error_code = 409 }) => error_code !== 409)).toEqual([]);
    expect([await w.rows(), (await w.list()).open]).toEqual([['1 odd'], 0]);
  });

  it('stay open when a newer value has expired, or cannot be read with the mended config', async () => {
    const w = await picky();
    await w.fill({ id: 1, name: 'odd' }, { id: 1, name: 'new' });
    await w.mend();
    await w.expire('items');
    const doubted = {
      ...NOTHING,
      stillOpen: 1,
      left: [{ id: '0:0', reason: expect.stringContaining('Force') }],
    };
    expect([await w.replay(), await w.rows()]).toEqual([doubted, ['1 new']]);
    expect([await w.replay({ force: true }), await w.rows()]).toEqual([
      { ...NOTHING, written: 1 },
      ['1 odd'],
    ]);

    const fields = [
      { field: 'id', type: 'int32' },
      { field: 'name', type: 'string' },
    ];
    const enveloped = JSON.stringify({ schema: { type: 'struct', fields }, payload: { id: 2, name: 'old' } });
    await w.produce('items', { key: Buffer.from('2'), value: Buffer.from(enveloped) });
    await w.fill({ id: 2, name: 'new' });
    await w.add('sql', { ...w.config, 'value.converter.schemas.enable': 'true' });
    expect(await w.replay()).toMatchObject({
      stillOpen: 1,
      left: [{ reason: expect.stringContaining('Force') }],
    });
    expect(await w.rows()).toEqual(['1 odd', '2 new']);
  });

  it('do not undo a later update of a row whose records have no key', async () => {
    const w = await picky();
    await w.fill({ id: 1, name: 'ok' });
    await w.add('sql', { ...w.config, 'insert.mode': 'update' });
    await w.db.sql(
      "create trigger fussy before update on items when new.name = 'odd' begin select raise(abort, 'no'); end",
    );
    await w.produce(
      'items',
      ...['odd', 'new'].map((name) => ({ value: Buffer.from(JSON.stringify({ id: 1, name })) })),
    );
    await w.drained('sql', 'items');
    await w.db.sql('drop trigger fussy');
    expect([await w.replay(), await w.rows()]).toEqual([{ ...NOTHING, superseded: 1 }, ['1 new']]);
    expect((await w.finish('sql', 'verify', {})).error).toContain('insert.mode=update');
  });

  it('are not replayed into a topic that was made again', async () => {
    const w = await picky();
    await w.fill({ id: 1, name: 'odd' });
    await w.mend();
    await w.cluster.deleteTopic('items');
    await w.send('items', [{ id: 1, name: 'new' }]);
    await until('the new row', async () => (await w.rows()).length === 1);
    expect((await w.replay({ force: true })).left).toEqual([
      { id: '0:0', reason: expect.stringContaining('made again') },
    ]);
    expect(await w.rows()).toEqual(['1 new']);
  });

  const OWN_OFFSETS = {
    async lake({ dir }) {
      const store = { 'store.url': pathToFileURL(`${dir}/lake`).href, 'flush.size': '1' };
      const format = { 'format.class': 'io.confluent.connect.hdfs.parquet.ParquetFormat' };
      return {
        config: { 'connector.class': 'HdfsSinkConnector', ...store, ...format },
        ids: async () =>
          (await duck(`select id::int as id from '${dir}/lake/**/*.parquet'`)).map(({ id }) => id),
      };
    },
    async queue() {
      const redis = await ownRedis();
      const queue = queueOf(redis, 'q');
      return {
        config: { 'connector.class': 'BullMqSink', 'redis.url': redis.url, 'queue.name': 'q' },
        ids: async () => (await waiting(queue)).map(({ data }) => data.id),
      };
    },
  };
  for (const [name, open] of Object.entries(OWN_OFFSETS)) {
    it.skipIf(name === 'queue' && noRedis)(
      `reach a ${name} from behind the offsets that it keeps`,
      async () => {
        const w = await checking();
        const { config, ids } = await open(w);
        const base = { ...config, topics: 'items', ...PLAIN_JSON, ...WITH_CONTEXT };
        const cast = {
          'transforms.c.type': 'org.apache.kafka.connect.transforms.Cast$Value',
          'transforms.c.spec': 'n:int32',
        };
        await w.add('sql', { ...base, transforms: 'c', ...cast });
        await w.send('items', [
          { id: 1, n: '1' },
          { id: 2, n: 'two' },
          { id: 3, n: '3' },
        ]);
        await w.drained('sql', 'items');
        await w.add('sql', base);
        expect((await w.call('POST', `${LETTERS}/replay`, {})).body).toEqual({ ...NOTHING, written: 1 });
        expect((await ids()).sort()).toEqual([1, 2, 3]);
        await w.worker.restartTask('sql', 0);
        await w.send('items', [{ id: 4, n: '4' }]);
        await w.drained('sql', 'items');
        expect((await ids()).sort()).toEqual([1, 2, 3, 4]);
      },
    );
  }

  it('of a source can be read and dismissed, and bad requests are refused', async () => {
    const w = await checking();
    const file = path.join(w.dir, 'in.jsonl');
    fs.writeFileSync(file, '{"a":1}\n{nope\n{"a":\n{no\n');
    await w.add('src', { 'connector.class': 'FileStreamSource', file, format: 'json', topic: 't', ...DEAD });
    const at = (rest) => `/connectors/src/dead-letters${rest}`;
    await until('the letters', async () => (await w.call('GET', at(''))).body.open === 3);
    expect((await w.call('GET', at('/0:0'))).body).toMatchObject({
      stage: 'TASK_POLL',
      value: { format: 'text', text: '{nope' },
    });
    const statuses = [
      await w.call('POST', at('/replay'), {}),
      await w.call('POST', at('/dismiss'), { ids: [] }),
      await w.call('POST', at('/dismiss'), { id: '0:0' }),
      await w.call('GET', at('/first')),
      await w.call('POST', at('/dismiss'), { ids: ['0:0', '0:9'] }),
    ].map(({ status }) => status);
    expect(statuses).toEqual([400, 400, 400, 400, 404]);
    expect((await w.call('POST', at('/dismiss'), {})).body).toEqual({ dismissed: 3 });
  });

  it('are counted and settled across pages of the ledger', async () => {
    const w = await picky();
    const letter = (message) => ({
      value: Buffer.from('{}'),
      headers: Object.entries({ stage: 'TASK_PUT', 'exception.message': message }).map(([key, text]) => ({
        key: `__connect.errors.${key}`,
        value: Buffer.from(text),
      })),
    });
    await w.produce('dead', letter('null in column "b"'));
    await w.cluster.skipTo('dead', 0, 65_000);
    const messages = Array.from({ length: 1_000 }, (_, at) =>
      at % 2 ? `Key (id)=(x${at}y) of "row${at}" exists at line ${at}` : 'null in column "a"',
    );
    await w.produce('dead', ...messages.map(letter));
    const { causes } = await w.list();
    expect(causes.map(({ open }) => open)).toEqual([500, 500, 1]);
    await w.call('POST', `${LETTERS}/dismiss`, { cause: causes[0].id });
    const after = await w.list('?after=0:65533&limit=3');
    expect([after.open, after.letters.map(({ id }) => id)]).toEqual([501, ['0:65535', '0:65537', '0:65539']]);
  });
});
