import { sleep } from '../../../core/sdk/index.js';
import { finishSinks } from '../../runtime/once.js';
import { createLogger } from '../logging.js';
import { count, plural } from '../output.js';
import { serve, type Serving } from '../serve.js';
import { interruption } from '../signals.js';
import { startDatabase } from './database.js';
import { type DemoFiles, ORDERS_TOPIC, writeDemoFiles } from './files.js';
import { LakeReader } from './lake.js';
import { stepsAfterwards, stepsWhileRunning } from './next-steps.js';
import { Shop } from './shop.js';

const FIRST_ORDERS = 2_000;
const TICK_MS = 1_000;
/** The shop then goes quiet, so that a forgotten demo does not fill a disk. */
const MAX_ORDERS = 100_000;

export interface DemoOptions {
  readonly seconds?: number;
}

export async function runDemo({ seconds = Infinity }: DemoOptions): Promise<void> {
  const interrupted = interruption();
  console.log('Starting Postgres (PGlite) with a small shop in it...');
  const database = await startDatabase();
  try {
    const shop = await Shop.open(database.url);
    await shop.placeOrders(FIRST_ORDERS);
    const files = writeDemoFiles(database.url);
    const log = createLogger({ logLevel: 'warn', logFormat: 'text' });
    const serving = await serve(
      [files.connectors],
      { dataDir: files.dataDir, host: '127.0.0.1', restPort: 0 },
      log,
    );
    const lake = new LakeReader(files.ordersLake);
    console.log(
      `Orders now flow from Postgres, through the topic ${ORDERS_TOPIC}, into Parquet in ${files.dir}\nWatch them in the console: ${serving.restUrl}/console/\n`,
    );
    try {
      await trade({ shop, serving, files, lake }, Date.now() + seconds * 1000, interrupted);
    } finally {
      await serving.stop();
      await shop.close();
    }
    const inParquet = await lake.countRows();
    console.log(
      `\nStopped. ${count(inParquet)} of ${count(shop.orders)} orders are in ${plural(lake.files, 'Parquet file')} under ${files.ordersLake}\n`,
    );
    console.log(stepsAfterwards(files));
  } finally {
    await database.stop();
  }
}

interface Stage {
  readonly shop: Shop;
  readonly serving: Serving;
  readonly files: DemoFiles;
  readonly lake: LakeReader;
}

async function trade(stage: Stage, endAt: number, interrupted: AbortSignal): Promise<void> {
  const { shop, serving, files, lake } = stage;
  let hasSampled = false;
  while (Date.now() < endAt && !interrupted.aborted) {
    if (shop.orders < MAX_ORDERS) await shop.placeOrders(5 + Math.floor(Math.random() * 20));
    await sleep(TICK_MS, interrupted);
    const inParquet = await showCounts(stage);
    if (inParquet === 0 || hasSampled) continue;
    hasSampled = true;
    console.log(
      `\n\n${await lake.sample(3)}\n\n${stepsWhileRunning(files, serving.restUrl ?? '')}\n\nCtrl-C stops the demo.\n`,
    );
  }
  await letOrdersThrough(stage);
}

async function inTopic({ serving }: Stage): Promise<number> {
  const topics = await serving.worker.cluster.listTopics();
  return topics.find(({ name }) => name === ORDERS_TOPIC)?.partitions[0]?.endOffset ?? 0;
}

async function showCounts(stage: Stage): Promise<number> {
  const inParquet = await stage.lake.countRows();
  const line = `orders in Postgres ${count(stage.shop.orders)}  →  in the topic ${count(await inTopic(stage))}  →  in Parquet ${count(inParquet)}`;
  process.stdout.write(process.stdout.isTTY ? `\r\x1b[K${line} ` : `${line}\n`);
  return inParquet;
}

/** The database is about to vanish, so its last orders get a few seconds to arrive. */
async function letOrdersThrough(stage: Stage): Promise<void> {
  const patience = AbortSignal.timeout(10_000);
  while ((await inTopic(stage)) < stage.shop.orders && !patience.aborted) await sleep(50);
  await finishSinks(stage.serving.worker, patience);
}
