import { expect, it } from 'vitest';
import { FatalError, settingsFrom, TransientError } from '../../../core/sdk/index.ts';
import { range } from '../../../core/testing/check.ts';
import { confluent, debezium, freshName, signal, sink, struct } from './databases.ts';
import { CHANGES, event, KEY, UNAVAILABLE } from './events.ts';

const ITEM = struct({ id: { type: 'int32', optional: false }, name: 'string' });
const CREATE = { 'auto.create': 'true' };
const BY_KEY = { ...CREATE, 'insert.mode': 'upsert', 'pk.mode': 'record_key', 'delete.enabled': 'true' };

const keyed = (id, name) => ({
  ...{ key: { id }, keySchema: KEY },
  ...(name !== undefined && { value: { id, name }, valueSchema: ITEM }),
});

/** Modes, keys, tables and offsets, which are the same in every database. */
export function writingTests(database): void {
  const all = (table, columns = '*') => database().sql(`select ${columns} from ${table} order by 1`);

  it('ends as the source did after insert, delete and insert of one key in a batch', async () => {
    const table = freshName();
    const { put } = await sink(database(), table, BY_KEY);
    await put([
      keyed(9),
      keyed(1, 'a'),
      keyed(1),
      keyed(1, 'b'),
      keyed(2, 'c'),
      keyed(2, 'd'),
      keyed(3, 'e'),
      keyed(3),
    ]);
    expect(await all(table)).toEqual([
      ['1', 'b'],
      ['2', 'd'],
    ]);
  });

  it('updates only the rows that are there, in order, by a key of two fields in the value', async () => {
    const table = freshName();
    await database().sql(`create table ${table} (a bigint, b varchar(5), n int)`);
    await database().sql(
      `insert into ${table} values (9007199254740992, 'x', 0), (9007199254740993, 'x', 0)`,
    );
    const config = { 'insert.mode': 'update', 'pk.mode': 'record_value', 'pk.fields': 'a,b' };
    const { rows } = await sink(database(), table, config);
    await rows([1, 2].map((n) => ({ a: 9007199254740993n, b: 'x', n })).concat({ a: 1, b: 'x', n: 3 }));
    expect(await all(table, 'a, n')).toEqual([
      ['9007199254740992', '0'],
      ['9007199254740993', '2'],
    ]);
  });

  it('keeps apart text keys that differ only in case or a trailing space', async () => {
    const table = freshName();
    const { put } = await sink(database(), table, { ...BY_KEY, 'pk.fields': 'code' });
    await put(['a', 'A', 'a ', 'á'].map((key, n) => ({ key, value: { n } })));
    await put([{ key: 'A' }]);
    expect((await all(table, 'n, code')).map(([, code]) => code)).toEqual(['a', 'a ', 'á']);
  });

  it.each([
    ['that it made', undefined],
    [
      "of upstream's",
      '(__connect_topic varchar(99), __connect_partition int, __connect_offset bigint, id int,',
    ],
  ])(
    "with pk.mode=kafka, takes a replay once and keeps each life's rows in a table %s",
    async (_, columns) => {
      const table = freshName();
      const key = 'primary key (__connect_topic, __connect_partition, __connect_offset))';
      if (columns) await database().sql(`create table ${table} ${columns} ${key}`);
      for (const [life, id] of [
        ['A', 1],
        ['A', 1],
        ['B', 2],
      ]) {
        const task = await sink(
          database(),
          table,
          { ...CREATE, 'pk.mode': 'kafka' },
          { topicId: life.repeat(22) },
        );
        await task.rows([{ id }]);
        expect(task.warnings()).toHaveLength(columns ? 1 : 0);
      }
      expect(await all(table, 'id, __connect_offset')).toEqual([
        ['1', '0'],
        ['2', '0'],
      ]);
    },
  );

  it("takes a key from headers, and leaves out a topic's excluded field", async () => {
    const table = freshName();
    const config = {
      ...CHANGES,
      'primary.key.mode': 'record_header',
      'field.exclude.list': `a.${table}:secret`,
    };
    const { put } = await sink(database(), `a.${table}`, config, { connector: debezium });
    const headers = [{ key: 'id', schema: null, value: 7 }];
    await put([1, 2].map((N) => ({ headers, value: { N, secret: 'x' } })));
    expect(await all(`a_${table}`)).toEqual([['7', '2']]);
    expect(await all(`a_${table}`, 'N')).toEqual([['2']]);
  });

  it("formats, normalises and filters with Aiven's keys", async () => {
    const table = freshName();
    const config = {
      'table.name.format': 'k-${topic}',
      'table.name.normalize': 'true',
      'insert.mode': 'multi',
    };
    const more = { 'fields.whitelist': 'name', 'handle.tombstone': 'true' };
    const { put } = await sink(database(), `a.${table}`, { ...CREATE, ...config, ...more });
    await put([keyed(1, 'a'), keyed(1)]);
    expect(await all(`k_a_${table}`)).toEqual([['a']]);
  });

  it('makes a dead letter of a JSON key that no column can be named, and writes the rest', async () => {
    const table = freshName();
    const config = { ...CREATE, 'auto.evolve': 'true' };
    const { rows, rejected } = await sink(database(), table, config, { tolerate: true });
    await rows([{ id: 1 }, { id: 2, 'a\0': 1 }, { id: 3, ID: 4 }, {}, { id: 5 }]);
    expect(rejected().map(([offset]) => offset)).toEqual([1, 2, 3]);
    expect(await all(table)).toEqual([['1'], ['5']]);
  });

  it('makes one dead letter of one bad row in 500, with the reason that the database gives', async () => {
    const table = freshName();
    await database().sql(
      `create table ${table} (id int primary key, constraint not_unlucky check (id <> 313))`,
    );
    const { rows, rejected } = await sink(database(), table, {}, { tolerate: true });
    await rows(range(0, 499).map((id) => ({ id })));
    expect(rejected()).toEqual([[313, expect.stringContaining('not_unlucky')]]);
    expect(await all(table, 'count(*)')).toEqual([['499']]);
  });

  it("leaves the database's reason out with trim.sensitive.log, since it may quote values", async () => {
    const table = freshName();
    await database().sql(`create table ${table} (id int primary key)`);
    const task = await sink(database(), table, { 'trim.sensitive.log': 'true' }, { tolerate: true });
    await task.rows([{ id: 98765 }, { id: 98765 }]);
    expect(task.rejected()).toEqual([[1, expect.stringMatching(/refused the row.*trim.sensitive.log/)]]);
    expect(task.rejected().join()).not.toContain('98765');
  });

  it('stops exactly at a bad row that is not tolerated, and calls the rows before it safe', async () => {
    const table = freshName();
    await database().sql(`create table ${table} (id int primary key)`);
    const { write, flush, origin } = await sink(database(), table);
    await write([1, 2, 3, 2, 4].map((id) => ({ value: { id } })));
    expect((await flush('interval')).get(origin)).toBe(3);
    await expect(flush('interval')).rejects.toThrow(/refused the row/);
    expect(await all(table)).toEqual([['1'], ['2'], ['3']]);
  });

  it('makes a table from the types of plain JSON, and adds to it', async () => {
    const table = freshName();
    const { rows } = await sink(database(), table, { ...CREATE, 'auto.evolve': 'true' });
    await rows([
      { id: 1, price: 10, later: null },
      { id: 9007199254740993n, price: 10.5, tags: ['a'] },
    ]);
    await rows([{ later: 7, id: 2 }]);
    expect(await all(table, 'id, price, tags, later + 1')).toEqual([
      ['1', '10', null, null],
      ['2', null, null, '8'],
      ['9007199254740993', '10.5', '["a"]', null],
    ]);
  });

  it('notices a column that someone adds, and until then says what to do', async () => {
    const table = freshName();
    await database().sql(`create table ${table} (id int)`);
    const { rows, rejected } = await sink(database(), table, {}, { tolerate: true });
    await rows([{ ID: 1, name: null }]);
    await rows([{ id: 2, name: 'early' }], ITEM);
    await database().sql(`alter table ${table} add name text`);
    await rows([{ id: 3, name: 'late' }], ITEM);
    expect(rejected()).toEqual([[1, expect.stringMatching(/no column "name".*auto.evolve=true/)]]);
    expect(await all(table)).toEqual([
      ['1', null],
      ['3', 'late'],
    ]);
  });

  it('stores NULL in a field that has a default, unless told otherwise', async () => {
    const table = freshName();
    const schema = struct({ id: 'int32', name: { type: 'string', defaultValue: "it's" } });
    await (await sink(database(), table, CREATE)).rows([{ id: 1, name: null }], schema);
    await (
      await sink(database(), table, { 'replace.null.with.default': 'true' })
    ).rows([{ id: 2, name: null }], schema);
    await database().sql(`insert into ${table} (id) values (3)`);
    expect((await all(table)).map(([, name]) => name)).toEqual([null, "it's", "it's"]);
  });

  it('lets several tasks race to create a table and to add its columns', async () => {
    const table = freshName();
    const config = { ...CREATE, 'auto.evolve': 'true' };
    const tasks = await Promise.all(range(1, 4).map(() => sink(database(), table, config)));
    await Promise.all(tasks.map(({ rows }, id) => rows([{ id }])));
    await Promise.all(tasks.map(({ rows }, id) => rows([{ id, shared: 1, [`own${id}`]: 1 }])));
    expect(await all(table, 'count(*), count(shared), count(own3)')).toEqual([['8', '4', '1']]);
  });

  it('fails with the cure where the table is missing', async () => {
    const { rows } = await sink(database(), 'absent', {}, { tolerate: true });
    const error = await rows([{ id: 1 }]).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(FatalError);
    expect(error.message).toMatch(/"absent" does not exist.*auto.create=true/);
  });

  it('starts again when its table is dropped under it', async () => {
    const table = freshName();
    const { rows } = await sink(database(), table, CREATE, { tolerate: true });
    await rows([{ id: 1 }]);
    await database().sql(`drop table ${table}`);
    await expect(rows([{ id: 2 }])).rejects.toBeInstanceOf(TransientError);
  });

  it.each(['insert', 'upsert'])(
    'keeps odd names as names and hostile text as text in an %s',
    async (mode) => {
      const table = `Odd "${freshName()}\`; drop table x --`;
      const names = ['select', 'a"b`c\'d\\', '__proto__', 'Größe ?', '$1'];
      const texts = [
        "'); drop table x; --",
        '\\',
        '\\.',
        '\\N',
        'a\tb\nc\r',
        '"{,}"',
        'NULL',
        '',
        '😀 ? $1',
        "\\'",
      ];
      const config = {
        'table.name.format': table,
        'insert.mode': mode,
        'pk.mode': 'record_value',
        'pk.fields': 'id',
      };
      const { rows } = await sink(database(), 'odd', { ...CREATE, ...config });
      await rows(
        texts.map((text, id) => Object.fromEntries([['id', id], ...names.map((name) => [name, text])])),
      );
      const { quote } = database();
      expect(
        await all(quote(table), ['id', ...names].map((name, at) => `${quote(name)} as c${at}`).join()),
      ).toEqual(texts.map((text, id) => [String(id), ...names.map(() => text)]));
    },
  );

  it('writes more rows and bytes at once than one statement may hold', async () => {
    const table = freshName();
    const { put } = await sink(database(), table, { ...BY_KEY, 'batch.size': '100000' });
    await put(range(1, 34_000).map((id) => keyed(id, 'é'.repeat(50))));
    await put(range(1, 4_000).map((id) => keyed(id)));
    expect(await all(table, 'count(*), min(id), min(name)')).toEqual([['30000', '4001', 'é'.repeat(50)]]);
  });

  it('applies change events: a truncate, a placeholder, and a change of key in either order', async () => {
    const table = freshName();
    const config = { ...CHANGES, 'collection.name.format': `${table}_\${source.table}` };
    const { put, warnings } = await sink(database(), 'shop.notes', config, { connector: debezium });
    const [movesTo, cameFrom] = ['newkey', 'oldkey'].map((key) => (id) => [
      [`__debezium.${key}`, `{"id":${id}}`],
    ]);
    await put([
      ...[
        event('r', 1, 'gone'),
        event('t', null),
        event('c', 2, 'a', 'long'),
        event('u', 2, 'b', UNAVAILABLE),
      ],
      ...[event('c', 3, 'c', "é'\\"), event('d', 3, null, '', movesTo(4)), keyed(3)],
      ...[event('c', 4, 'd', UNAVAILABLE, cameFrom(3)), event('c', 5, 'e', 'longer')],
      ...[event('c', 6, 'f', UNAVAILABLE, cameFrom(5)), event('d', 5, null, '', movesTo(6))],
    ]);
    expect(await all(`${table}_Notes`)).toEqual([
      ['2', 'b', 'long'],
      ['4', 'd', "é'\\"],
      ['6', 'f', 'longer'],
    ]);
    expect(warnings()).toEqual([]);
  });

  it('says so when a placeholder has no stored value to keep, or a delete is passed over', async () => {
    const table = freshName();
    await database().sql(`create table ${table} (id int primary key, name text, body text)`);
    const config = { ...CHANGES, 'delete.enabled': 'false' };
    const task = await sink(database(), table, config, { connector: debezium, tolerate: true });
    const moved = event('c', 3, 'b', UNAVAILABLE, [['__debezium.oldkey', '{"id":2}']]);
    await task.put([event('u', 1, 'a', UNAVAILABLE), moved, event('d', 1)]);
    expect(await all(table)).toEqual([['1', 'a', null]]);
    expect(task.rejected()).toEqual([[1, expect.stringContaining('REPLICA IDENTITY FULL')]]);
    expect(task.warnings().join()).toMatch(/written without that value.*delete.enabled=true/);
  });

  it('keeps offsets with the rows, for one life of a topic, and fences the task that lost the partition', async () => {
    const table = freshName();
    const config = { ...CREATE, 'exactly.once': 'true' };
    const start = (options?) => sink(database(), table, config, { name: table, tolerate: true, ...options });
    const first = await start();
    await first.rows([{ id: 1 }, { id: 2 }, 'no row']);
    const second = await start();
    expect([first.own, second.own]).toEqual([undefined, 3]);
    await expect(first.rows([{ id: 3 }])).rejects.toThrow(/Another task has taken over/);
    await second.rows([{ id: 4 }]);
    expect(await all(table)).toEqual([['1'], ['2'], ['4']]);
    expect(first.rejected()).toHaveLength(1);
    expect((await start({ topicId: 'a'.repeat(22) })).own).toBeUndefined();

    const settings = settingsFrom(confluent.config, { 'connection.url': database().url, ...config });
    for (const offset of [1, null]) {
      await confluent.alterOffsets(
        settings,
        new Map([[first.origin, offset]]),
        { connectorName: table },
        signal,
      );
      expect((await start()).own).toBe(offset ?? undefined);
    }
  });
}
