import type { Logger } from 'pino';
import { RefusedError } from '../../core/cluster/cluster.js';
import type { Backend } from '../../core/cluster/backend.js';
import { POSITIONS_TOPIC } from '../../core/cluster/topic-names.js';
import { type RawConfig, settingsFrom } from '../../core/sdk/index.js';
import type { Plugins } from './config/plugins.js';
import { workerConfig } from './config/worker-config.js';
import { ConnectorFiles } from './connector-files.js';
import { alterOffsets, type ConnectorOffset, readOffsets, resetOffsets } from './connector-offsets.js';
import type { ConnectorRunner } from './connector-runner.js';
import { Lanes } from './lanes.js';
import { Loggers } from './loggers.js';
import { openBackend } from './open-backend.js';
import { Registry } from './registry/registry.js';
import { Roster } from './roster.js';
import type { Services } from './services.js';
import { acceptGaps, type Gap } from './sink-offsets.js';
import { CompactedTopic } from './stores/compacted-topic.js';
import { type ConfigStore, openConfigStore, type Target } from './stores/config-store.js';
import { StatusStore } from './stores/status-store.js';
import { ThreadPool } from './threads/pool.js';

export interface WorkerOptions {
  readonly dataDir: string;
  readonly config: RawConfig;
  readonly plugins: Plugins;
  readonly log: Logger;
  /** Sources fix a finish line and end there. */
  readonly once?: boolean;
}

export interface RestartOptions {
  readonly includeTasks: boolean;
  readonly onlyFailed: boolean;
}

/** The connectors of one data directory. Changes to one connector take turns. */
export class Worker {
  readonly services: Services;
  readonly files: ConnectorFiles;
  readonly #roster: Roster;
  readonly #lanes = new Lanes();
  readonly #closing = new AbortController();

  private constructor(opened: Omit<Services, 'loggers' | 'closing'>, configs: ConfigStore, log: Logger) {
    const loggers = new Loggers(log, () => this.connectors().map(({ setup }) => setup));
    this.services = { ...opened, loggers, closing: this.#closing.signal };
    this.#roster = new Roster(this.services, configs.connectors);
    this.files = new ConnectorFiles(this.services, this.#roster, configs.files, this.#lanes);
  }

  /** Opens the data directory and loads its connectors. Nothing runs until `start`. */
  static async open({ dataDir, config, plugins, log, once = false }: WorkerOptions): Promise<Worker> {
    const settings = settingsFrom(workerConfig, config);
    const cluster = await openBackend(dataDir, config, log);
    try {
      const configs = await openConfigStore(cluster);
      const positions = await CompactedTopic.open(cluster, POSITIONS_TOPIC);
      const statuses = await StatusStore.open(cluster, log);
      const registry = await Registry.open(cluster);
      const pool = new ThreadPool(settings);
      return new Worker(
        { cluster, pool, plugins, registry, positions, statuses, workerConfig: config, settings, once },
        configs,
        log,
      );
    } catch (error) {
      await cluster.close();
      throw error;
    }
  }

  get cluster(): Backend {
    return this.services.cluster;
  }

  get registry(): Registry {
    return this.services.registry;
  }

  get plugins(): Plugins {
    return this.services.plugins;
  }

  get isRunning(): boolean {
    return this.#roster.isRunning;
  }

  connectors(): ConnectorRunner[] {
    return this.#roster.all();
  }

  /** `missing` words the refusal of a name that no connector has. */
  connector(name: string, missing?: string): ConnectorRunner {
    return this.#roster.get(name, missing);
  }

  start(): void {
    this.cluster.start();
    this.#roster.start();
  }

  /** Flushes and commits every task, then closes the data directory. */
  async stop(): Promise<void> {
    const { pool, statuses, cluster } = this.services;
    this.#closing.abort();
    await this.#lanes.close();
    await Promise.all(this.connectors().map((runner) => runner.stop()));
    await Promise.all([pool.close(), statuses.flush()]);
    await cluster.close();
  }

  /** Refuses a name that is taken. */
  create(name: string, config: RawConfig, target?: Target): Promise<ConnectorRunner> {
    return this.#lanes.run(name, () => {
      if (this.#roster.find(name)) throw new RefusedError('conflict', `Connector ${name} already exists`);
      return this.#roster.put(name, config, target);
    });
  }

  /** Creates or updates. Only a new connector takes `target`: one that was paused stays paused. */
  put(
    name: string,
    config: RawConfig,
    target?: Target,
  ): Promise<{ runner: ConnectorRunner; created: boolean }> {
    return this.#lanes.run(name, async () => {
      const created = !this.#roster.find(name);
      return { runner: await this.#roster.put(name, config, target), created };
    });
  }

  /** Gives it a config that is worked out from the one it has when its turn comes. */
  update(name: string, configFor: (runner: ConnectorRunner) => RawConfig): Promise<ConnectorRunner> {
    return this.#change(name, (runner) => this.#roster.put(name, configFor(runner)));
  }

  /** Resolves to what its upstream goes on keeping for it. `release` frees that, and clears its offsets. */
  delete(name: string, { release = false } = {}): Promise<string | undefined> {
    return this.#change(name, (runner) => this.#roster.delete(runner, release));
  }

  /** Resolves once the tasks have flushed and stopped, or are starting. */
  setTarget(name: string, target: Target): Promise<void> {
    return this.#change(name, (runner) => this.#roster.setTarget(runner, target));
  }

  restart(name: string, { includeTasks, onlyFailed }: RestartOptions): Promise<void> {
    return this.#change(name, async (runner) => {
      const { connector, tasks } = runner.status();
      const isWanted = ({ state }: { state: string }): boolean => !onlyFailed || state === 'FAILED';
      if (isWanted(connector) && this.isRunning) await runner.restartConnector();
      if (includeTasks) await runner.restartTasks(tasks.filter(isWanted).map(({ id }) => id));
    });
  }

  restartTask(name: string, id: number): Promise<void> {
    return this.#change(name, (runner) => runner.restartTasks([id]));
  }

  offsets(name: string): Promise<ConnectorOffset[]> {
    return readOffsets(this.services, this.connector(name));
  }

  alterOffsets(name: string, offsets: readonly ConnectorOffset[]): Promise<void> {
    return this.#change(name, (runner) => alterOffsets(this.services, stopped(runner), offsets));
  }

  resetOffsets(name: string): Promise<void> {
    return this.#change(name, (runner) => resetOffsets(this.services, stopped(runner)));
  }

  /** Has a source read these tables whole, adding them to its config if need be. */
  snapshot(name: string, tables: readonly string[]): Promise<void> {
    return this.#change(name, (runner) => this.#roster.snapshot(runner, tables));
  }

  /** Lets a sink go on past records that were removed before it read them. */
  acceptGaps(name: string): Promise<Gap[]> {
    return this.#change(name, (runner) => {
      if (runner.type !== 'sink')
        throw new RefusedError('invalid', `Connector ${name} is not a sink, so it has no gap to accept.`);
      return this.#roster.whileStopped(runner, () => acceptGaps(this.cluster, runner));
    });
  }

  #change<T>(name: string, work: (runner: ConnectorRunner) => Promise<T>): Promise<T> {
    return this.#lanes.run(name, () => work(this.connector(name)));
  }
}

function stopped(runner: ConnectorRunner): ConnectorRunner {
  if (runner.stored.target === 'STOPPED') return runner;
  const route = `/connectors/${encodeURIComponent(runner.name)}/stop`;
  throw new RefusedError(
    'invalid',
    `A connector's offsets can be changed only in the STOPPED state. Send PUT ${route}, or run: headrace connectors stop ${runner.name}`,
  );
}
