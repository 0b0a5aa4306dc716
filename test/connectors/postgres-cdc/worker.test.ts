import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { noPostgres } from '../../servers/postgres.ts';
import { runWorker, writeConfigs } from '../../support/headrace.ts';
import { tempDir } from '../../support/temp-dir.ts';
import { until } from '../../support/until.ts';
import { database, fill, ORDERS, usePostgres } from './harness.ts';

describe.skipIf(noPostgres)('Postgres capture in a worker', () => {
  const server = usePostgres();

  it('adds a table by one command, tells of the slot on delete, and drops it with --release', async () => {
    const db = await database(
      server,
      `${ORDERS} create table items (id int primary key, note text); ${fill(1, 1)}${fill(1, 2, 'items')}`,
      {
        'connector.class': 'io.debezium.connector.postgresql.PostgresConnector',
        'table.include.list': 'public.orders',
        'value.converter.schemas.enable': 'false',
      },
    );
    const dir = tempDir();
    const worker = await runWorker([
      writeConfigs(dir, { shop: db.config }),
      '--data-dir',
      path.join(dir, 'data'),
    ]);
    const has = (table, expected) =>
      until(`${expected} in ${table}`, async () => {
        const { stdout } = await worker.cli([
          'consume',
          `shop.public.${table}`,
          '--from-beginning',
          '--until-end',
        ]);
        const events = stdout
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line));
        return events.map(({ op, after }) => op + after.id).join() === expected;
      });
    await has('orders', 'r1');

    expect(await worker.cli(['connectors', 'snapshot', 'shop', 'itmes'])).toMatchObject({
      stderr: expect.stringContaining('Did you mean "items"?'),
    });
    expect(await worker.cli(['connectors', 'snapshot', 'shop', 'items'])).toMatchObject({ code: 0 });
    await has('items', 'r1,r2');
    await db.sql(fill(3, 3, 'items'));
    await has('items', 'r1,r2,c3');
    const config = await worker.get('/connectors/shop/config');

    const deleted = await worker.cli(['connectors', 'delete', 'shop']);
    expect(deleted.stdout + deleted.stderr).toContain(`pg_drop_replication_slot('${db.name}')`);
    await db.sql(fill(2, 2));
    await fetch(`${worker.url}/connectors/shop/config`, {
      method: 'PUT',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(config),
    });
    await has('orders', 'r1,c2');

    expect(await worker.cli(['connectors', 'delete', 'shop', '--release'])).toMatchObject({ code: 0 });
    expect([await db.slot(), await db.published()]).toEqual([undefined, []]);
  });
});
