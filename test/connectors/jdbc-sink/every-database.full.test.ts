import { afterAll, beforeAll, describe, it } from 'vitest';
import { sinkChecks } from '../../../core/testing/index.ts';
import { commandTests } from './commands.ts';
import { confluent, DATABASES, debezium, freshName } from './databases.ts';
import { inspectingTests } from './inspecting.ts';
import { keyTests } from './keys.ts';
import { outageTests } from './outages.ts';
import { valueTests } from './values.ts';
import { writingTests } from './writing.ts';

const ACCEPTED = {
  'plain inserts': { connector: confluent, idempotent: false, config: {} },
  'exactly once': { connector: confluent, idempotent: true, config: { 'exactly.once': 'true' } },
  "Debezium's upserts": {
    connector: debezium,
    idempotent: true,
    config: { 'insert.mode': 'upsert', 'primary.key.mode': 'record_value' },
  },
};

for (const { name, start, absent } of DATABASES) {
  describe.skipIf(absent)(`the JDBC sink on ${name}`, () => {
    let database;
    beforeAll(async () => void (database = await start()));
    afterAll(() => database?.stop());

    describe('rows', () => writingTests(() => database));
    describe('keys', () => keyTests(name, () => database));
    describe('values', () => valueTests(name, () => database));
    describe('outages', () => outageTests(name, () => database));
    describe('command', () => commandTests(name, () => database));
    describe('inspecting', () => inspectingTests(() => database));

    describe.each(Object.keys(ACCEPTED))('acceptance of %s', (kind) => {
      const { connector, idempotent, config } = ACCEPTED[kind];
      const checks = sinkChecks({
        connector,
        idempotent,
        badValues: {
          'insert.mode': 'sideways',
          'connection.url': 'jdbc:oracle:thin:@host',
          'batch.size': '-1',
        },
        recordOf: (id) => ({ value: { id } }),
        async setUp() {
          const topic = freshName();
          await database.sql(`create table ${topic} (id int ${connector === debezium ? 'primary key' : ''})`);
          const read = async () => (await database.sql(`select id from ${topic}`)).map(Number);
          return { topic, read, config: { 'connection.url': database.url, ...config } };
        },
      });
      for (const { name: check, run } of checks) it(check, run);
    });
  });
}
