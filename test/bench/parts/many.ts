// Ten times the tables or the connectors, and what a hundred connectors cost when they have nothing to do.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import * as configs from '../configs.ts';
import * as inputs from '../inputs.ts';
import { cpuSeconds, fresh, inTurn, pick, seconds, sized } from '../measure.ts';
import type { Row } from '../report/row.ts';
import { sharedPostgres } from '../servers.ts';
import { startHeadrace } from '../sides.ts';
import { onNewWorker, tenfold } from '../tenfold.ts';

const ROWS_A_TABLE = 100;

/** A schema of tables, with a publication of the same name. `each` runs a statement on every table, which is `%s`. */
async function manyTables(postgres, count: number) {
  const schema = fresh('many');
  const each = (statement: string) =>
    postgres.query(`do $do$ begin for t in 1..${count} loop
      execute replace($s$${statement}$s$, '%s', '${schema}.t' || t); commit; end loop; end $do$`);
  await postgres.query(`create schema ${schema}; create publication ${schema}`);
  await each(`create table %s (${inputs.ORDER_COLUMNS}); alter publication ${schema} add table %s;
    insert into %s select ${inputs.ORDER_VALUES} from generate_series(1, ${ROWS_A_TABLE}) n`);
  onTestFinished(() => each('drop table %s'));
  return { schema, each, names: Array.from({ length: count }, (_, at) => `t${at + 1}`) };
}

const polling = (postgres, schema: string) => ({
  'connector.class': 'JdbcSource',
  'connection.url': postgres.jdbcUrl(),
  ...{ 'schema.pattern': schema, mode: 'incrementing', 'incrementing.column.name': 'id' },
});

/** Waits until each topic has just `records`. It asks about one at a time, since asking about all would be a load itself. */
function filled(worker, topics: string[], records: number) {
  let done = 0;
  const progress = async () => {
    while (done < topics.length && (await worker.topics.end(topics[done])) === records) done++;
    return done;
  };
  return worker.watch(progress, topics.length, 20);
}

export async function growTables() {
  const postgres = await sharedPostgres();
  const size = sized(100, 1);
  const sets = {
    [size]: await manyTables(postgres, size),
    [10 * size]: await manyTables(postgres, 10 * size),
  };

  const captured = (count: number) =>
    onNewWorker(async (worker) => {
      const [name, { schema, each, names }] = [fresh('tables'), sets[count]];
      const topics = names.map((table) => `${name}.${schema}.${table}`);
      const config = configs.postgresCapture(postgres, name, schema, 'initial');
      const time = await seconds(async () => {
        await worker.start(name, { ...config, 'table.include.list': `${schema}[.].*` });
        await filled(worker, topics, ROWS_A_TABLE);
        await each('update %s set paid = not paid where id = 1');
        await filled(worker, topics, ROWS_A_TABLE + 1);
      });
      await worker.remove(name);
      await inputs.dropSlot(postgres, name);
      return time;
    });

  const polled = (count: number) =>
    onNewWorker(async (worker) => {
      const { schema, names } = sets[count];
      const time = await seconds(async () => {
        await worker.start('tables', polling(postgres, schema));
        await filled(worker, names, ROWS_A_TABLE);
      });
      return time;
    });

  return [
    ...(await tenfold('tables, snapshot and a change to each', size, captured)),
    ...(await tenfold('tables, JDBC source', size, polled)),
  ];
}

/** Half are file sinks, each with a source of its own. One source in five polls a table, and the rest follow a file. */
async function pairs(postgres) {
  const [input, { schema }] = [inputs.writeLines(sized(10_000)), await manyTables(postgres, 1)];
  return async (worker, connectors: number): Promise<number> => {
    const all = Array.from({ length: connectors / 2 }, (_, at) => {
      const [topic, isTable] = [`p${at}.t1`, at % 5 === 0];
      const file = `${worker.dir}/${topic}.log`;
      fs.copyFileSync(input, file);
      const table = { ...polling(postgres, schema), 'topic.prefix': `p${at}.`, ...configs.STRINGS };
      const source = isTable ? table : configs.fileSource(file, topic);
      return { topic, source, output: `${worker.dir}/${topic}`, isTable };
    });
    const isCopied = ({ output, isTable }) =>
      isTable
        ? inputs.sizeOf(output) > 0 && inputs.sortedLines(output).split('\n').length === ROWS_A_TABLE + 1
        : inputs.sizeOf(output) === inputs.sizeOf(input);
    const time = await seconds(async () => {
      for (const { topic, source, output } of all) {
        await worker.topics.create(topic);
        await worker.start(`${topic}-out`, configs.fileSink(topic, output));
        await worker.start(`${topic}-in`, source);
      }
      await worker.watch(() => all.filter(isCopied).length, all.length, 50);
    });
    for (const { output, isTable } of all) if (!isTable) await inputs.checkCopy(input, output);
    return time;
  };
}

export async function growConnectors() {
  const start = await pairs(await sharedPostgres());
  return tenfold('connectors, made and run', 10, (count) => onNewWorker((worker) => start(worker, count)));
}

export async function idleConnectors(): Promise<Row[]> {
  const worker = await startHeadrace();
  await (
    await pairs(await sharedPostgres())
  )(worker, 100);
  const [pid] = worker.pids;
  const idle = async () => {
    const before = cpuSeconds(pid);
    // A whole minute, since some work is done once in each.
    const time = await seconds(() => sleep(sized(60_000)));
    return { share: (100 * (cpuSeconds(pid) - before)) / time };
  };
  // V8 goes on compiling, and giving back memory, for a while after the copying.
  await sleep(sized(30_000));
  const ours = pick((await inTurn({ idle }, { warmUp: false })).idle, 'share');
  const statuses = Object.values(await worker.call('GET', '/connectors?expand=status'));
  expect(statuses.map(({ status }) => status.tasks[0].state)).toEqual(Array(100).fill('RUNNING'));
  return [{ group: 'self', work: '100 idle connectors', unit: '% of a core', ours, target: { atMost: 2 } }];
}
