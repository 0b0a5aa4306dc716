import { expect, it } from 'vitest';
import { parseConfig } from '../../../core/sdk/index.ts';
import { confluent, debezium } from './databases.ts';

const CLASSES = { confluent, debezium };

it.each([
  ['confluent', { 'insert.mode': 'UPDATE' }, ['pk.mode']],
  ['confluent', { 'delete.enabled': 'true', 'pk.mode': 'record_value' }, ['delete.enabled']],
  ['confluent', { 'pk.mode': 'kafka', 'pk.fields': 'a,b' }, ['pk.fields']],
  ['confluent', { 'topics.to.tables.mapping': 'orders' }, ['topics.to.tables.mapping']],
  ['confluent', { 'max.retries': '3', 'table.types': 'VIEW', 'quote.sql.identifiers': 'NEVER' }, []],
  ['confluent', { 'connection.url': 'jdbc:sqlite:a.db?password=hunter2' }, ['connection.url']],
  ['confluent', { 'connection.url': 'jdbc:sqlite:a.db?user=&password=' }, []],
  ['confluent', { 'connection.password': 'hunter2' }, ['connection.password']],
  ['debezium', { 'insert.mode': 'upsert' }, ['primary.key.mode']],
  ['debezium', { 'field.include.list': 'a', 'field.exclude.list': 'b' }, ['field.exclude.list']],
  ['debezium', { 'column.naming.strategy': 'com.example.Names' }, ['column.naming.strategy']],
  ['debezium', { 'connection.username': 'u', 'database.time_zone': 'UTC', 'table.name.format': 't' }, []],
])("knows the keys of %s's %j, and refuses %j", (name, config, refused) => {
  const { errors, unknown } = parseConfig(CLASSES[name].config, {
    'connection.url': 'jdbc:sqlite:a.db',
    ...config,
  });
  expect(errors.map(({ key }) => key)).toEqual(refused);
  expect(unknown).toEqual([]);
});
