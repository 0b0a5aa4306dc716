import path from 'node:path';
import v8 from 'node:v8';
import { sleep } from '../../core/sdk/index.js';
import type { ConnectorOutcome } from '../runtime/finisher.js';
import { finishOnce } from '../runtime/once.js';
import { EXIT, UsageError } from './exit.js';
import { createLogger, type LogOptions } from './logging.js';
import { count, show, table } from './output.js';
import { serve, type ServeOptions } from './serve.js';
import { interruption } from './signals.js';

const REST_PORT = 8083;
const KAFKA_PORT = 9092;

export interface RunOptions extends Omit<ServeOptions, 'kafkaPort'>, LogOptions {
  readonly kafkaPort?: number | false;
  readonly json?: boolean;
}

interface Summary {
  readonly seconds: number;
  readonly connectors: readonly ConnectorOutcome[];
}

export async function runWorker(paths: readonly string[], options: RunOptions): Promise<void> {
  if ((options.watch || options.prune) && paths.length === 0)
    throw new UsageError('--watch and --prune need config files or a folder: headrace run DIR --watch');
  const interrupted = interruption();
  const log = createLogger(options);
  const kafkaPort = options.kafkaPort ?? (!options.once && KAFKA_PORT);
  const ports = {
    defaultRestPort: options.once ? undefined : REST_PORT,
    kafkaPort: kafkaPort === false ? undefined : kafkaPort,
    kafkaPortIsOptional: options.kafkaPort === undefined,
  };
  const serving = await serve(paths, { ...options, ...ports, interrupted }, log);
  // If a collection happens to find one batch alive, V8 allocates all later records as old, which nearly halves the
  // rate. Not set sooner, since a changed flag makes Node compile its own modules afresh.
  v8.setFlagsFromString('--no-allocation-site-pretenuring');
  // Buffers that pass between threads count as growth, and a small heap would have a full collection for every 8 MB.
  v8.setFlagsFromString('--heap-growing-percent=150');
  const { worker, restUrl, kafkaAddress } = serving;
  const dataDir = path.resolve(options.dataDir);
  const isOnKafka = worker.cluster.kind === 'kafka';
  if (isOnKafka && options.kafkaPort)
    log.warn('--kafka-port has no effect: Kafka clients connect to the cluster itself.');
  const places = [
    isOnKafka ? `Ready. Data is in Kafka cluster ${worker.cluster.id}` : `Ready. Data is in ${dataDir}`,
    restUrl && `the REST API is at ${restUrl}`,
    kafkaAddress && `Kafka clients connect to ${kafkaAddress}`,
  ];
  log.info({ restUrl, kafkaAddress }, places.filter(Boolean).join('; '));

  let connectors: ConnectorOutcome[] | undefined;
  try {
    if (options.once) connectors = await finishOnce(worker, interrupted);
    else while (!interrupted.aborted) await sleep(Infinity, interrupted);
    if (interrupted.aborted) log.info('Stopping: flushing and committing.');
  } finally {
    await serving.stop();
  }
  if (!connectors) return log.info('Stopped.');
  show(options, { seconds: Math.round(performance.now()) / 1000, connectors }, describeSummary);
  if (connectors.some(({ result }) => result === 'failed')) process.exitCode = EXIT.failed;
}

function describeSummary({ seconds, connectors }: Summary): string {
  if (connectors.length === 0)
    return 'There are no connectors to run. Name a config: headrace run CONFIG --once';
  const rows = connectors.map(({ name, type, result, records, counters, reason }) => {
    const notes = Object.entries(counters).map(([counter, amount]) => `${counter}: ${count(amount)}`);
    return [name, type, result, count(records), [reason ?? [], notes].flat().join('; ')];
  });
  return `${table([['CONNECTOR', 'TYPE', 'RESULT', 'RECORDS', ''], ...rows])}\nTook ${seconds.toFixed(1)} s.`;
}
