import pg from 'pg';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import connector from '../../../connectors/postgres-cdc/index.ts';
import { settingsFrom, stringifyJson } from '../../../core/sdk/index.ts';
import { startPostgres } from '../../servers/postgres.ts';
import { startSource } from '../../support/task-context.ts';
import { until } from '../../support/until.ts';

export const LOGICAL = ['wal_level=logical', 'max_replication_slots=100', 'autovacuum=off'];

/** One server for the enclosing suite. The object is filled in before its first test. */
export function usePostgres(settings = [], binDir = undefined) {
  const server = {};
  beforeAll(async () => void Object.assign(server, await startPostgres([...LOGICAL, ...settings], binDir)));
  afterAll(() => server.stop());
  return server;
}

/** A server for the running test alone. */
export async function ownServer(starting) {
  const server = await starting;
  onTestFinished(server.stop);
  return server;
}

let databases = 0;

/** A new database, and a connector's config and stored positions, which last from one run of it to the next. */
export async function database(server, schema: string, own = {}) {
  const name = `db${++databases}`;
  await server.query(`create database ${name}`);
  const db = {
    name,
    server,
    positions: [],
    /** Every record that any run has delivered. */
    records: [],
    hookWarnings: [],
    config: {
      'topic.prefix': 'shop',
      'database.hostname': '127.0.0.1',
      'database.port': String(server.port),
      'database.user': 'postgres',
      'database.dbname': name,
      'slot.name': name,
      'table.poll.interval.ms': '100',
      ...own,
    },
    sql: (text, values?) => db.server.query(text, values, name),
    async session() {
      const client = new pg.Client(db.server.url(name)).on('error', () => {});
      await client.connect();
      onTestFinished(() => client.end());
      return client;
    },
    slot: async () =>
      (
        await db.sql(
          "select *, (confirmed_flush_lsn - '0/0')::float8 as confirmed from pg_replication_slots where slot_name = $1",
          [name],
        )
      )[0],
    walEnd: async () => (await db.sql("select (pg_current_wal_flush_lsn() - '0/0')::float8 as lsn"))[0].lsn,
    published: async () =>
      (await db.sql('select tablename from pg_publication_tables order by 1')).map((row) => row.tablename),
    offset: () => db.positions.findLast(({ partition }) => Object.keys(partition).length === 1)?.offset,
    handBackProblem() {
      const latest = new Map(db.positions.map((each) => [stringifyJson(each.partition), each]));
      return connector.handBackProblem(settingsFrom(connector.config, db.config), [...latest.values()]);
    },
    moveTo(other) {
      db.server = other;
      db.config['database.port'] = String(other.port);
    },
    follow: (options = {}) => run(db, { once: false, ...options }),
    async once(options = {}) {
      const got = await run(db, options);
      await got.done;
      return got;
    },
    /** The error that a run ends with. */
    failure: (options = {}) =>
      db.once(options).then(
        () => undefined,
        (error) => error,
      ),
    /** Calls one of the connector's hooks that take settings, a context and a signal. */
    hook(method, ...args) {
      const warn = (...texts) => void db.hookWarnings.push(texts.at(-1));
      const log = { debug() {}, info() {}, warn, warnOnce: warn };
      return connector[method](
        settingsFrom(connector.config, db.config),
        ...args,
        { connectorName: 'test', log },
        new AbortController().signal,
      );
    },
  };
  await db.sql(schema);
  return db;
}

/** Runs a task as the runtime does. `stopAt` ends it as a kill would, and `beforeStore` may hold a batch up. */
async function run(db, { config = {}, stopAt = () => false, beforeStore = undefined, ...options }) {
  await until('the slot to be free', async () => !(await db.slot())?.active);
  const { task, seen } = await startSource(
    connector,
    { ...db.config, ...config },
    { positions: [...db.positions], ...options },
  );
  const abort = new AbortController();
  const got = { records: [], batches: [], seen, error: undefined };
  const done = (async () => {
    try {
      for await (const { records, positions } of task.read(abort.signal)) {
        await beforeStore?.(records, got);
        got.batches.push(records.length);
        for (const all of [got.records, db.records]) all.push(...records);
        db.positions.push(...positions);
        await task.acknowledge(positions);
        if (stopAt(got)) break;
      }
    } catch (error) {
      if (!abort.signal.aborted) throw (got.error = error);
    } finally {
      await task.close();
    }
  })();
  const stop = async () => {
    abort.abort();
    await done.catch(() => undefined);
  };
  done.catch(() => undefined);
  onTestFinished(stop);
  const waitFor = (what, condition) =>
    until(what, () => {
      if (got.error) throw got.error;
      return condition();
    });
  return Object.assign(got, {
    done,
    stop,
    waitFor,
    streaming: () => waitFor('the stream', async () => got.batches.length > 0 && (await db.slot())?.active),
    count: (length) => waitFor(`${length} records`, () => got.records.length >= length),
    ops: () => got.records.map(brief),
    rows: () => got.records.map(({ value }) => value?.after),
    warnings: () =>
      seen.logs
        .filter(({ level }) => level === 'warn')
        .map(({ message }) => message)
        .join('\n'),
  });
}

/** Such as `c1`, or `-1` for a tombstone. */
export function brief({ key, value }): string {
  return `${value ? value.op : '-'}${key ? Object.values(key).join() : ''}`;
}

/** The table that a compacted topic holds: the last event of each key, in order of id. */
export function replay(records, table: string) {
  const last = new Map();
  for (const { topic, key, value } of records)
    if (topic === `shop.public.${table}`) last.set(stringifyJson(key), value?.after);
  return [...last.values()].filter(Boolean).sort((a, b) => a.id - b.id);
}

export const range = (from, to) => Array.from({ length: to - from + 1 }, (_, at) => from + at);

export const ORDERS = 'create table orders (id int primary key, note text);';
export const fill = (from, to, table = 'orders') =>
  `insert into ${table} select n, 'row ' || n from generate_series(${from}, ${to}) n;`;
