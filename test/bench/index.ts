// The benchmark. It runs under vitest for the test servers' sake; `npm run bench -- -t NAME` picks parts.
import os from 'node:os';
import { afterAll, it } from 'vitest';
import { table } from '../../worker/cli/output.ts';
import { IS_TRIAL, seconds } from './measure.ts';
import { append, perfTools } from './parts/broker.ts';
import { mysqlChanges, postgresChanges, postgresSnapshot } from './parts/capture.ts';
import { coldStart } from './parts/cold-start.ts';
import { consoleCost, fileTail, fileToFile, heavyTransform, onKafka } from './parts/files.ts';
import { growLines, growPartitions, growRows, growStored, growTransaction } from './parts/growth.ts';
import { commitToConsumer, latencyInReplay } from './parts/latency.ts';
import { growConnectors, growTables, idleConnectors } from './parts/many.ts';
import { parquet } from './parts/parquet.ts';
import { growDocuments, search } from './parts/search.ts';
import { sqlSink, sqlSource } from './parts/sql.ts';
import { takeover } from './parts/takeover.ts';
import { publish } from './report/publish.ts';
import { cellsOf } from './report/table.ts';
import { stopServers, versions } from './servers.ts';

/** In the table's order. Servers are stopped between stages, so that they take nothing from parts that do not use them. */
const STAGES = [
  {
    'postgres changes': postgresChanges,
    'postgres snapshot': postgresSnapshot,
    latency: commitToConsumer,
    'mysql changes': mysqlChanges,
    'file to file': fileToFile,
    'file tail': fileTail,
    'on kafka': onKafka,
    'perf tools': perfTools,
    takeover,
  },
  { 'cold start': coldStart, search, 'growth documents': growDocuments },
  {
    append,
    'sql source': sqlSource,
    'sql sink': sqlSink,
    parquet,
    'heavy transform': heavyTransform,
    console: consoleCost,
    replay: latencyInReplay,
    idle: idleConnectors,
    'growth rows': growRows,
    'growth lines': growLines,
    'growth transaction': growTransaction,
    'growth tables': growTables,
    'growth partitions': growPartitions,
    'growth connectors': growConnectors,
    'growth stored': growStored,
  },
];

const PART_TIMEOUT_MS = 15 * 60_000;
const NAMES = STAGES.flatMap(Object.keys);
const MACHINE = `${os.availableParallelism()} cores (${os.cpus()[0].model.trim()}), ${Math.round(os.totalmem() / 2 ** 30)} GiB and ${os.type()} ${parseFloat(os.release())}`;

let lastStage;
afterAll(() => stopServers());

for (const stage of STAGES) {
  for (const [name, measure] of Object.entries(stage)) {
    it(name, { timeout: PART_TIMEOUT_MS }, async ({ signal }) => {
      if (stage !== lastStage) await stopServers();
      lastStage = stage;
      versions.clear();
      console.log(`\n${name}`);
      // Whatever ends this part early, its old figures do not pass for new ones.
      if (!IS_TRIAL) await publish(NAMES, { [name]: null });
      let rows;
      const time = await seconds(async () => (rows = await measure()));
      signal.throwIfAborted();
      console.log(`${table(rows.map(cellsOf))}\n${name} took ${Math.round(time)} s`);
      const used = { Node: process.versions.node, ...Object.fromEntries(versions) };
      if (!IS_TRIAL) await publish(NAMES, { [name]: { machine: MACHINE, versions: used, rows } });
    });
  }
}
