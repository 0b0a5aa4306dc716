import { onTestFinished } from 'vitest';
import { startOpenSearch } from '../servers/opensearch.ts';
import { startPostgres } from '../servers/postgres.ts';
import { tempDir } from '../support/temp-dir.ts';
import * as legs from './legs.ts';
import { median, megabytes, report, whole } from './measure.ts';

const ROWS = Number(process.env.HEADRACE_BENCH_ROWS ?? 1_000_000);
const RUNS = 3;

async function database() {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  return postgres;
}

async function searchServer() {
  const search = await startOpenSearch('1g');
  if (search) onTestFinished(() => search.stop());
  else console.warn('Skipping the index: OpenSearch (installed through micromamba) was not found.');
  return search?.url;
}

/** Takes turns between a leg and its limit, so that both meet the same machine. */
export async function compare(name, leg, limitName, limit, rows = ROWS) {
  const [ours, limits] = [[], []];
  for (let turn = 0; turn < RUNS; turn++) {
    ours.push(await leg());
    limits.push(rows / (await limit(ours.at(-1))));
  }
  const rates = ours.map(({ seconds }) => rows / seconds);
  const spread = (values) =>
    `${whole(median(values))} (${whole(Math.min(...values))} to ${whole(Math.max(...values))})`;
  const peak = megabytes(Math.max(...ours.map((run) => run.peak)));
  return [name, spread(rates), peak, limitName, spread(limits), (median(rates) / median(limits)).toFixed(2)];
}

export async function benchRates(): Promise<void> {
  const [postgres, dir] = [await database(), tempDir()];
  await legs.fillTable(postgres, ROWS);
  let logBytes;
  const rawWrite = ({ bytes }) => legs.rawWrite(dir, ROWS, (logBytes ??= bytes));
  const rows = [
    await compare('batches → log', () => legs.appendToLog(dir, ROWS), 'raw write with fsync', rawWrite),
    await compare(
      'table → topic',
      () => legs.tableToTopic(dir, postgres, ROWS),
      'psql COPY',
      () => legs.copyOut(postgres),
    ),
    await compare('topic → Parquet', () => legs.topicToParquet(dir, ROWS), 'raw write with fsync', rawWrite),
  ];
  // Started only now, since a JVM that is warming up takes a core from the other legs.
  const searchUrl = await searchServer();
  if (searchUrl) {
    // This first load also warms the server's JVM, and is not counted.
    await legs.topicToIndex(dir, searchUrl, ROWS);
    const { seconds, peak } = await legs.wholePipeline(dir, postgres, searchUrl, ROWS);
    rows.push(['table → both sinks, one run', whole(ROWS / seconds), megabytes(peak), '', '', '']);
  }
  report(`${whole(ROWS)} rows, median and range of ${RUNS} runs`, [
    ['LEG', 'ROWS/S', 'PEAK MEMORY', 'LIMIT', 'ROWS/S', 'RATIO'],
    ...rows,
  ]);
}

export async function benchMemory(): Promise<void> {
  const [postgres, searchUrl, dir] = [await database(), await searchServer(), tempDir()];
  const sizes = [ROWS, 10 * ROWS];
  const peaks = { 'table → topic': [], 'topic → Parquet': [], ...(searchUrl && { 'topic → index': [] }) };
  for (const rows of sizes) {
    await legs.fillTable(postgres, rows);
    peaks['table → topic'].push((await legs.tableToTopic(dir, postgres, rows)).peak);
    peaks['topic → Parquet'].push((await legs.topicToParquet(dir, rows)).peak);
    peaks['topic → index']?.push((await legs.topicToIndex(dir, searchUrl, rows)).peak);
  }
  const rows = Object.entries(peaks).map(([name, [small, large]]) => [
    name,
    megabytes(small),
    megabytes(large),
    (large / small).toFixed(2),
  ]);
  report('Peak memory, one run each', [
    ['LEG', ...sizes.map((size) => `${whole(size)} ROWS`), 'RATIO'],
    ...rows,
  ]);
}
