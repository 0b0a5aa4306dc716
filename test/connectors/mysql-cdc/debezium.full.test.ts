import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { noMysql, startMysql } from '../../servers/mysql.ts';
import { type Departure, differences, noDebezium, startPeers, unexplained } from '../../support/debezium.ts';
import { until } from '../../support/until.ts';
import { createTable, DEFAULTS, insertRows, SHARED_TYPES } from './every-type.ts';

const MODES = {
  plain: {
    'provide.transaction.metadata': 'true',
    'skipped.operations': 'none',
    'column.propagate.source.type': '.*',
  },
  text: {
    'decimal.handling.mode': 'string',
    'binary.handling.mode': 'hex',
    'time.precision.mode': 'isostring',
    'bigint.unsigned.handling.mode': 'precise',
  },
  connect: {
    'decimal.handling.mode': 'double',
    'binary.handling.mode': 'base64',
    'time.precision.mode': 'connect',
  },
  nanos: {
    'binary.handling.mode': 'base64-url-safe',
    'time.precision.mode': 'nanoseconds',
    'include.schema.changes': 'false',
  },
};

const SETUP = `create database shop; use shop;
  ${createTable('every', SHARED_TYPES)}; ${insertRows('every', SHARED_TYPES, 1)};
  create table defaults (${DEFAULTS}); insert into defaults (id) values (1);
  create table keyless (a int, b varchar(5)); insert into keyless values (1, 'x')`;

const CHANGES = `use shop;
  ${insertRows('every', SHARED_TYPES, 11)};
  begin; update every set whole = 5 where id = 1; update every set id = 21 where id = 2; delete from every where id = 3; update keyless set a = 2; commit;
  ${createTable('later', SHARED_TYPES)}; ${insertRows('later', SHARED_TYPES, 1)};
  alter table defaults add extra varchar(5) not null default 'new' after id, drop nothing, change whole renamed bigint not null default 7;
  insert into defaults (id) values (2);
  flush binary logs;
  rename table keyless to moved; insert into moved values (3, 'y'); truncate moved; drop table moved;
  create table finish (id int primary key); insert into finish values (1)`;

const isSnapshot = ({ record }) => (record?.value?.payload.source?.snapshot ?? 'false') !== 'false';
const isSchemaChange = ({ record }) => record?.value?.payload.ddl !== undefined;
const alike = ({ debezium, headrace }, normal) =>
  normal(JSON.parse(debezium)) === normal(JSON.parse(headrace));

const DEPARTURES: Departure[] = [
  {
    why: "Debezium's snapshot writes JSON with spaces, and its stream does not",
    covers: (each) =>
      isSnapshot(each) && each.path.endsWith('after.js') && alike(each, (text) => text.replaceAll(' ', '')),
  },
  {
    why: "Debezium's snapshot trims the zeros that end a TIMESTAMP, and its stream does not",
    covers: (each) =>
      isSnapshot(each) &&
      each.path.endsWith('after.ts_4') &&
      alike(each, (text) => text.replace(/(\.\d*?)0*Z/, '$1Z').replace('.Z', 'Z')),
  },
  {
    why: "A schema change has Debezium's row number of the change before it, and its clock is cut to milliseconds",
    covers: (each) => isSchemaChange(each) && /source\.(row|ts_[un]s)$/.test(each.path),
  },
  {
    why: "Debezium's stream leaves source.snapshot to its default, which is what we write",
    covers: ({ path, debezium, headrace }) =>
      path.endsWith('source.snapshot') && debezium === 'null' && headrace === '"false"',
  },
  {
    why: "A transaction's tables are in the order of a Java hash map",
    covers: (each) =>
      each.path.endsWith('data_collections') &&
      alike(each, (list) =>
        list
          .map((item) => JSON.stringify(item))
          .sort()
          .join(),
      ),
  },
];

describe.skipIf(noDebezium || noMysql)('MySQL changes beside Debezium', () => {
  let server;
  let peers;
  beforeAll(async () => {
    server = await startMysql('mysql', ['--gtid-mode=ON', '--enforce-gtid-consistency=ON']);
    peers = await startPeers();
  });
  afterAll(() => Promise.all([peers?.stop(), server?.stop()]));

  it('gives the same keys, values and schemas, by snapshot and stream, in each mode and across DDL', async () => {
    await server.query(SETUP);
    let id = 100;
    for (const peer of peers.both) {
      for (const [prefix, mode] of Object.entries(MODES)) {
        await peer.put(prefix, {
          'connector.class': 'io.debezium.connector.mysql.MySqlConnector',
          'database.hostname': '127.0.0.1',
          'database.port': server.port,
          'database.user': 'root',
          'database.server.id': id++,
          'database.include.list': 'shop',
          'topic.prefix': prefix,
          'schema.history.internal': 'io.debezium.relational.history.MemorySchemaHistory',
          ...mode,
        });
      }
    }
    const each = (wait) =>
      Promise.all(peers.both.flatMap((peer) => Object.keys(MODES).map((prefix) => wait(peer, prefix))));
    await each((peer, prefix) => peer.waitFor(`${prefix}.shop.keyless`));
    await until(
      'every stream',
      async () =>
        (await server.query('show processlist')).filter(({ Command }) => /Binlog Dump/.test(Command))
          .length >=
        id - 100,
      300_000,
    );
    await server.query(CHANGES);
    await each((peer, prefix) => peer.waitFor(`${prefix}.shop.finish`));
    await Promise.all(peers.both.map((peer) => peer.waitFor('plain.transaction', 12)));

    const [theirs, ours] = [await peers.debezium.read(), await peers.headrace.read()];
    expect(theirs['plain.shop.every']).toHaveLength(14);
    const commitTimes = (topics) =>
      topics['plain.shop.later'].map(({ value }) => String(value.payload.source.ts_us));
    expect(commitTimes(ours)).toEqual(commitTimes(theirs));
    expect(unexplained(differences(theirs, ours), DEPARTURES)).toEqual({ differences: [], unused: [] });
  }, 900_000);
});
