import connectors from '../../../connectors/mysql-cdc/index.ts';
import { Decimal, settingsFrom, stringifyJson } from '../../../core/sdk/index.ts';
import { startSource } from '../../support/task-context.ts';
import { until } from '../../support/until.ts';

export const [mysqlConnector, mariadbConnector] = connectors;

let made = 0;

/** A database of its own on a shared server, and a connector that captures it and keeps its positions between runs. */
export async function capture(server, setup = '', settings = {}) {
  const db = `d${process.pid}_${++made}`;
  await server.query(`create database ${db}; use ${db}; ${setup}`);
  const stored = new Map();
  const config = {
    'topic.prefix': 'p',
    'database.hostname': '127.0.0.1',
    'database.port': String(server.port),
    'database.user': 'root',
    'database.include.list': db,
    'database.ssl.mode': 'disabled',
    ...settings,
  };

  const self = {
    db,
    config,
    connector: mysqlConnector,
    /** Everything delivered so far, and what the latest task told its context. */
    records: [],
    seen: undefined,
    sql: (text) => server.query(`use ${db}; ${text}`),
    positions: () => [...stored.values()],
    offset: () => stored.get('{"server":"p"}')?.offset,
    setOffset: (offset) => self.store([{ partition: { server: 'p' }, offset }]),
    store(positions) {
      for (const position of positions) {
        if (position.offset) stored.set(stringifyJson(position.partition), position);
        else stored.delete(stringifyJson(position.partition));
      }
    },

    /** Runs a task to its finish line, or until `stop` says so of a batch. Returns its changes. */
    async run({ more = {}, stop = undefined, signal = new AbortController().signal, ...options } = {}) {
      const { task, seen } = await startSource(
        self.connector,
        { ...config, ...more },
        { positions: self.positions(), ...options },
      );
      self.seen = seen;
      const from = self.records.length;
      try {
        for await (const batch of task.read(signal)) {
          self.records.push(...batch.records);
          self.store(batch.positions);
          if (await stop?.(batch)) break;
        }
      } finally {
        await task.close();
      }
      return changesIn(self.records.slice(from));
    },

    /** Runs a task in the background, from when it is reading the binlog. */
    async follow(options = {}) {
      const stopping = new AbortController();
      const before = self.seen;
      let failure;
      const ended = self
        .run({ ...options, once: false, signal: stopping.signal })
        .catch((error) => (failure = error));
      const waitFor = (what, condition) =>
        until(what, () => {
          if (failure) throw failure;
          return condition();
        });
      await waitFor('the stream', () => self.seen !== before && self.logged(/Reading the binlog from/));
      return { ended, until: waitFor, stop: () => (stopping.abort(), ended) };
    },

    /** As `headrace connectors snapshot` does. */
    async snapshot(...tables) {
      const request = {
        tables: tables.map((table) => `${db}.${table}`),
        config,
        positions: self.positions(),
      };
      const plan = await self.connector.snapshot(
        settingsFrom(self.connector.config, config),
        request,
        {},
        new AbortController().signal,
      );
      Object.assign(config, plan.config);
      self.store(plan.positions);
    },

    logged: (pattern) => self.seen.logs.some(({ message }) => pattern.test(message)),

    /** The rows that a reader of a table's topic ends with, in order of id. */
    replayed(table) {
      const rows = new Map();
      for (const { topic, key, value } of self.records) {
        if (topic !== `p.${db}.${table}`) continue;
        if (value?.after) rows.set(stringifyJson(key), plain(value.after));
        else rows.delete(stringifyJson(key));
      }
      return [...rows.values()].sort((a, b) => a.id - b.id);
    },
    rows: async (table) => server.query(`select * from ${db}.${table} order by id`),
  };
  return self;
}

/** With decimals as their digits. */
export function plain(row) {
  return (
    row &&
    Object.fromEntries(
      Object.entries(row).map(([name, value]) => [name, value instanceof Decimal ? value.toString() : value]),
    )
  );
}

export function changesIn(records) {
  return records
    .filter(({ value }) => value?.op)
    .map(({ key, value, valueSchema }) => ({
      ...{
        op: value.op,
        table: value.source.table,
        key,
        source: value.source,
        transaction: value.transaction,
      },
      ...{ before: plain(value.before), after: plain(value.after), schema: valueSchema.fields[1].schema },
    }));
}

/** Such as `c1 u1 d1`: each change's operation and id. */
export function brief(changes): string {
  return changes.map(({ op, before, after }) => op + ((after ?? before)?.id ?? '')).join(' ');
}

/** SQL for the numbers from 1 to `count`, at most a million, as the column n. */
export function numbers(count: number): string {
  const digit = `(${Array.from({ length: 10 }, (_, n) => `select ${n} n`).join(' union all ')})`;
  const places = Array.from({ length: String(count - 1).length }, (_, at) => at);
  const sum = places.map((at) => `d${at}.n * ${10 ** at}`).join(' + ');
  return `(select 1 + ${sum} n from ${places.map((at) => `${digit} d${at}`).join()} where ${sum} < ${count}) numbers`;
}

/** A seeded source of choices. */
export function chance(seed: number) {
  const below = (limit) =>
    Math.floor(((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32) * limit);
  return { below, pick: (choices) => choices[below(choices.length)] };
}
