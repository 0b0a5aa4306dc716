import type { Logger } from 'pino';
import { describeProblem } from '../../core/sdk/index.js';
import { logProgress } from '../runtime/progress.js';
import { Worker } from '../runtime/worker.js';
import { insistOnSafePorts, openKafkaPort, type OpenPort, openRestPort, type PortOptions } from './ports.js';
import { insistOnValid, reviewConnectorFiles, reviewWorkerFile, type WorkerConfigOptions } from './review.js';

export interface ServeOptions extends WorkerConfigOptions, PortOptions {
  readonly dataDir: string;
  readonly once?: boolean;
}

export interface Serving {
  readonly worker: Worker;
  readonly restUrl: string | undefined;
  readonly kafkaAddress: string | undefined;
  stop(): Promise<void>;
}

/** Checks every config, takes the data directory and the ports, and only then stores and starts the connectors. */
export async function serve(paths: readonly string[], options: ServeOptions, log: Logger): Promise<Serving> {
  const workerFile = await reviewWorkerFile(options);
  const { config, plugins } = workerFile;
  const connectors = reviewConnectorFiles(paths, plugins, workerFile);
  insistOnValid([workerFile, ...connectors]);
  insistOnSafePorts(options, config);
  for (const warning of workerFile.warnings) log.warn(`${workerFile.file}: ${describeProblem(warning)}`);

  const worker = await Worker.open({ dataDir: options.dataDir, config, plugins, log, once: options.once });
  const progress = new AbortController();
  let rest: OpenPort | undefined;
  let kafka: OpenPort | undefined;
  const stop = async (): Promise<void> => {
    progress.abort();
    await Promise.all([rest?.close(), kafka?.close()]);
    await worker.stop();
  };
  try {
    rest = await openRestPort(worker, options, log);
    kafka = await openKafkaPort(worker, options, config, log);
    for (const { config: own = {}, startsPaused } of connectors)
      await worker.put(own.name ?? '', own, startsPaused ? 'PAUSED' : 'RUNNING');
    worker.start();
    void logProgress(worker, progress.signal);
    return { worker, restUrl: rest && `http://${rest.address}`, kafkaAddress: kafka?.address, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
