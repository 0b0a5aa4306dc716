import { expect, it } from 'vitest';
import { Decimal } from '../../../core/sdk/index.ts';
import { debezium, freshName, sink, struct } from './databases.ts';
import { CHANGES, event, keyChange } from './events.ts';

/** Keys that are equal, collide or change. */
export function keyTests(name: string, database): void {
  const all = (table, columns = '*') => database().sql(`select ${columns} from ${table} order by 1`);
  const changes = (table) => sink(database(), table, CHANGES, { connector: debezium, tolerate: true });

  it.each(['update', 'upsert'])('lets the last %s win where one key has several spellings', async (mode) => {
    const table = freshName();
    await database().sql(`create table ${table} (id decimal(9,3) primary key, n int)`);
    await database().sql(`insert into ${table} values (1.5, 0), (2.5, 0)`);
    const config = { 'insert.mode': mode, 'pk.mode': 'record_value', 'pk.fields': 'id' };
    const { rows } = await sink(database(), table, config);
    await rows(['1.5', '1.50', '2.500', '1.500', '2.5'].map((id, n) => ({ id: Decimal.parse(id), n })));
    expect(await all(table, 'n')).toEqual([['3'], ['4']]);
  });

  it("never lets an upsert overwrite another key's row that shares a unique value", async () => {
    const table = freshName();
    await database().sql(`create table ${table} (id int primary key, mail varchar(9) unique, n int)`);
    const config = { 'insert.mode': 'upsert', 'pk.mode': 'record_value', 'pk.fields': 'id' };
    const { rows, rejected } = await sink(database(), table, config, { tolerate: true });
    await rows([1, 1, 2].map((id, n) => ({ id, mail: 'a', n })).concat({ id: 3, mail: 'b', n: 3 }));
    expect(rejected()).toEqual([[2, expect.stringMatching(/unique/i)]]);
    expect(await all(table)).toEqual([
      ['1', 'a', '1'],
      ['3', 'b', '3'],
    ]);
  });

  it('moves the long value of this change of key, and not that of an earlier one from the same key', async () => {
    const table = freshName();
    const { put } = await changes(table);
    await put([event('c', 1, 'a', 'first'), ...keyChange(1, 2, 100).reverse()]);
    await put([event('c', 1, 'b', 'second'), ...keyChange(1, 3, 200).reverse()]);
    expect(await all(table, 'id, body')).toEqual([
      ['2', 'first'],
      ['3', 'second'],
    ]);
  });

  it('keeps the moved value when a change of key is replayed after the old key was used again', async () => {
    const table = freshName();
    const replayed = [...keyChange(1, 2, 100), event('c', 1, 'b', 'second')];
    await (await changes(table)).put([event('c', 1, 'a', 'first'), ...replayed]);
    await (await changes(table)).put(replayed);
    expect(await all(table, 'id, body')).toEqual([
      ['1', 'second'],
      ['2', 'first'],
    ]);
  });

  it('needs no former key where the new row is whole', async () => {
    const table = freshName();
    const { put, rejected } = await changes(table);
    await put([event('c', 2, 'a', 'whole', [['__debezium.oldkey', '{"id":"AQ=="}']])]);
    expect(rejected()).toEqual([]);
    expect(await all(table, 'id, body')).toEqual([['2', 'whole']]);
  });

  if (name !== 'sqlite') return;

  it('moves text as text and bytes as bytes in a column of no type', async () => {
    const table = freshName();
    await database().sql(`create table ${table} (id int primary key, name text, body)`);
    await database().sql(`insert into ${table} values (1, 'a', 'text'), (2, 'b', x'00ff')`);
    await (await changes(table)).put([...keyChange(1, 3, 100), ...keyChange(2, 4, 100)]);
    expect(await all(table, 'id, body')).toEqual([
      ['3', 'text'],
      ['4', '\\x00ff'],
    ]);
  });

  it('makes a column whose default holds a NUL', async () => {
    const table = freshName();
    const { rows } = await sink(database(), table, { 'auto.create': 'true' });
    await rows(
      [{ id: 1, mark: 'x' }],
      struct({ id: 'int32', mark: { type: 'string', defaultValue: 'a\0' } }),
    );
    await database().sql(`insert into ${table} (id) values (2)`);
    expect(await all(table, 'id, hex(mark)')).toEqual([
      ['1', '78'],
      ['2', '6100'],
    ]);
  });
}
