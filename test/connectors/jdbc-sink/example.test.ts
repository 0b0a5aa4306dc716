import path from 'node:path';
import Sqlite from 'libsql';
import { expect, it } from 'vitest';
import { headrace } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';

const EXAMPLE = path.resolve(import.meta.dirname, '../../../config/examples/replica');

it('runs the example, which copies new rows and a new column from one file to another', async () => {
  const cwd = tempDir();
  const shop = new Sqlite(path.join(cwd, 'shop.db'));
  for (const sql of [
    "create table orders (id integer primary key, product text); insert into orders values (1, 'flour')",
    "alter table orders add note text; insert into orders values (2, 'bran', 'urgent')",
  ]) {
    shop.exec(sql);
    const { code, stdout, stderr } = await headrace(['run', EXAMPLE, '--once'], { cwd });
    expect(code, stdout + stderr).toBe(0);
  }
  expect(new Sqlite(path.join(cwd, 'copy.db')).prepare('select * from orders').all()).toEqual([
    { id: 1, product: 'flour', note: null },
    { id: 2, product: 'bran', note: 'urgent' },
  ]);
});
