import { afterAll, expect, it, onTestFinished } from 'vitest';
import { sqlite } from '../../../connectors/jdbc-sink/databases.ts';
import { sharedKafka } from '../../../servers/kafka.ts';
import { kafkaClient, workerGroup } from '../../../support/group.ts';
import { headrace } from '../../../support/headrace.ts';
import { until } from '../../../support/until.ts';
import { named, rows } from './checking.ts';

const kafka = await sharedKafka();
afterAll(() => kafka?.stop());

it.skipIf(!kafka)(
  'verifies on Kafka from any worker, and repairs through the tasks of both',
  { timeout: 300_000 },
  async () => {
    const [db, group] = [
      await sqlite(),
      workerGroup(kafka.address, { 'scheduled.rebalance.max.delay.ms': 0 }),
    ];
    onTestFinished(db.stop);
    await db.sql(
      'pragma journal_mode = wal; create table items (id integer primary key, name text, n integer)',
    );
    const [senior, junior] = [await group.start(), await group.start()];
    const topic = `${group.id}.items`;
    await senior.call('POST', '/topics', { name: topic, partitions: 4 });
    const producer = kafkaClient(kafka.address).producer();
    await producer.connect();
    const messages = rows(1, 200).map((row) => ({ key: String(row.id), value: JSON.stringify(row) }));
    await producer.send({ topic, messages }).finally(() => producer.disconnect());
    await junior.call('PUT', `/connectors/${group.id}/config`, {
      ...{
        'connector.class': 'JdbcSink',
        'connection.url': db.url,
        topics: topic,
        'tasks.max': 2,
        'table.name.format': 'items',
      },
      ...{ 'value.converter': 'JsonConverter', 'value.converter.schemas.enable': false },
      ...{ 'insert.mode': 'upsert', 'pk.mode': 'record_value', 'pk.fields': 'id' },
    });
    await until(
      'a busy task on each worker',
      async () => {
        const busy = (await junior.tasks(group.id)).filter(({ partitions }) => partitions?.length === 2);
        return new Set(busy.map(({ worker_id }) => worker_id)).size === 2;
      },
      120_000,
    );
    const verify = async (...flags) => {
      const { stdout, stderr } = await headrace([
        'verify',
        group.id,
        '--json',
        '--url',
        junior.url,
        ...flags,
      ]);
      expect(stderr).toBe('');
      return JSON.parse(stdout);
    };
    await until('the commits', async () => (await verify()).compared.records === 200);
    const sound = await db.sql('select * from items order by id');

    await db.sql('delete from items where id <= 20');
    const { repair, matches } = await verify('--repair');
    expect(named(repair.found)).toEqual(rows(1, 20).map(({ id }) => `missing ${id}`));
    expect(new Set(repair.found.listed.map(({ partition }) => partition)).size).toBe(4);
    expect([matches, await db.sql('select * from items order by id')]).toEqual([true, sound]);
  },
);
