import { isDeepStrictEqual } from 'node:util';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Logger } from 'pino';
import { RefusedError } from '../../core/cluster/cluster.js';
import { EmbeddedCluster } from '../../core/cluster/embedded/embedded-cluster.js';
import { POSITIONS_TOPIC } from '../../core/cluster/topic-names.js';
import { didYouMean, type RawConfig, settingsFrom } from '../../core/sdk/index.js';
import { groupOf } from './config/common-config.js';
import type { Plugins } from './config/plugins.js';
import { restoreSecrets } from './config/secrets.js';
import { InvalidConfigError, validateConnector } from './config/validate.js';
import { workerConfig } from './config/worker-config.js';
import { ConnectorRunner, type Services } from './connector-runner.js';
import { Registry } from './registry/registry.js';
import { acceptGaps, type Gap } from './sink-offsets.js';
import { CompactedTopic } from './stores/compacted-topic.js';
import { ConfigStore, type StoredConnector } from './stores/config-store.js';
import { readPositions } from './stores/positions.js';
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

/** The connectors of one data directory. Each change is stored before it is acted on. */
export class Worker {
  readonly #services: Services;
  readonly #configs: ConfigStore;
  readonly #runners = new Map<string, ConnectorRunner>();
  /** Changes to one connector take turns; a slow stop of one does not hold up the others. */
  readonly #lanes = new Map<string, LimitFunction>();
  #state: 'opened' | 'running' | 'stopping' = 'opened';

  private constructor(services: Services, configs: ConfigStore) {
    this.#services = services;
    this.#configs = configs;
    for (const [name, stored] of configs.all()) this.#install(new ConnectorRunner(name, stored, services));
  }

  /** Opens the data directory and loads its connectors. Nothing runs until `start`. */
  static async open({ dataDir, config, plugins, log, once = false }: WorkerOptions): Promise<Worker> {
    const settings = settingsFrom(workerConfig, config);
    const cluster = await EmbeddedCluster.open({ dataDir, config, report: log });
    try {
      const configs = await ConfigStore.open(cluster);
      const positions = await CompactedTopic.open(cluster, POSITIONS_TOPIC);
      const statuses = await StatusStore.open(cluster, log);
      const registry = await Registry.open(cluster);
      const pool = new ThreadPool(settings);
      return new Worker(
        { cluster, pool, plugins, registry, positions, statuses, workerConfig: config, settings, log, once },
        configs,
      );
    } catch (error) {
      await cluster.close();
      throw error;
    }
  }

  get cluster(): EmbeddedCluster {
    return this.#services.cluster;
  }

  get registry(): Registry {
    return this.#services.registry;
  }

  get plugins(): Plugins {
    return this.#services.plugins;
  }

  get isRunning(): boolean {
    return this.#state === 'running';
  }

  connectors(): ConnectorRunner[] {
    return [...this.#runners.values()];
  }

  connector(name: string): ConnectorRunner {
    const runner = this.#runners.get(name);
    if (runner) return runner;
    throw new RefusedError(
      'not-found',
      `Connector ${name} not found${didYouMean(name, this.#runners.keys()).replace(' ', '. ')}`,
    );
  }

  start(): void {
    this.#state = 'running';
    this.#services.cluster.start();
    for (const runner of this.#runners.values()) {
      this.#recallFailure(runner.name);
      runner.start();
    }
  }

  /** Refuses a name that is taken. */
  create(
    name: string,
    config: RawConfig,
    target: StoredConnector['target'] = 'RUNNING',
  ): Promise<ConnectorRunner> {
    return this.#change(name, () => {
      if (this.#runners.has(name)) throw new RefusedError('conflict', `Connector ${name} already exists`);
      return this.#replace(name, config, target);
    });
  }

  /** Creates or updates. Only a new connector takes `target`: one that was paused stays paused. */
  put(
    name: string,
    config: RawConfig,
    target: StoredConnector['target'] = 'RUNNING',
  ): Promise<{ runner: ConnectorRunner; created: boolean }> {
    return this.#change(name, async () => {
      const before = this.#runners.get(name);
      return {
        runner: await this.#replace(name, config, before?.stored.target ?? target),
        created: !before,
      };
    });
  }

  /** As in Connect, its positions and offsets stay. */
  delete(name: string): Promise<void> {
    return this.#change(name, async () => {
      const runner = this.connector(name);
      await this.#configs.put(name, null);
      await runner.stop();
      runner.forget();
      this.#runners.delete(name);
      this.cluster.holdRetention(groupOf(name), undefined);
    });
  }

  /** Resolves once the tasks have flushed and stopped, or are starting. */
  setTarget(name: string, target: StoredConnector['target']): Promise<void> {
    return this.#change(name, async () => {
      const runner = this.connector(name);
      if (runner.stored.target === target) return;
      const stored = { ...runner.stored, target };
      await this.#configs.put(name, stored);
      runner.stored = stored;
      await this.#cycle(runner);
    });
  }

  restart(name: string, { includeTasks, onlyFailed }: RestartOptions): Promise<void> {
    return this.#change(name, async () => {
      const runner = this.connector(name);
      const { connector, tasks } = runner.status();
      const isWanted = ({ state }: { state: string }): boolean => !onlyFailed || state === 'FAILED';
      if (isWanted(connector) && this.isRunning) await runner.restartConnector();
      if (includeTasks) await runner.restartTasks(tasks.filter(isWanted).map(({ id }) => id));
    });
  }

  restartTask(name: string, id: number): Promise<void> {
    return this.#change(name, () => this.connector(name).restartTasks([id]));
  }

  /** Lets a sink go on past records that were removed before it read them. */
  acceptGaps(name: string): Promise<Gap[]> {
    return this.#change(name, () => {
      const runner = this.connector(name);
      if (runner.type !== 'sink')
        throw new RefusedError('invalid', `Connector ${name} is not a sink, so it has no gap to accept.`);
      return this.#cycle(runner, () => acceptGaps(this.cluster, runner)).then((gaps) => gaps ?? []);
    });
  }

  /** Flushes and commits every task, then closes the data directory. */
  async stop(): Promise<void> {
    const { pool, statuses, cluster } = this.#services;
    this.#state = 'stopping';
    await Promise.all([...this.#lanes.values()].map((lane) => lane(() => {})));
    await Promise.all(this.connectors().map((runner) => runner.stop()));
    await Promise.all([pool.close(), statuses.flush()]);
    await cluster.close();
  }

  async #change<T>(name: string, work: () => Promise<T>): Promise<T> {
    if (this.#state === 'stopping') throw new RefusedError('unavailable', 'The worker is stopping.');
    const lane = this.#lanes.get(name) ?? pLimit(1);
    this.#lanes.set(name, lane);
    return lane(() =>
      work().finally(() => {
        if (lane.pendingCount === 0) this.#lanes.delete(name);
      }),
    );
  }

  async #replace(name: string, sent: RawConfig, target: StoredConnector['target']): Promise<ConnectorRunner> {
    const { plugins, workerConfig: defaults } = this.#services;
    const before = this.#runners.get(name);
    const { config, problems } = restoreSecrets(
      before?.validation.plugin?.connector.config,
      sent,
      before?.stored.config ?? {},
    );
    const errors = [...problems, ...validateConnector(config, plugins, defaults).errors];
    if (errors.length > 0) throw new InvalidConfigError(errors);
    if (before && isDeepStrictEqual(before.stored.config, config) && !hasFailed(before)) return before;

    const runner = new ConnectorRunner(name, { config, target }, this.#services);
    if (!before) await this.#mentionOldOffsets(name);
    await this.#configs.put(name, runner.stored);
    await before?.stop();
    this.#install(runner);
    if (this.isRunning) runner.start();
    return runner;
  }

  async #cycle<T>(runner: ConnectorRunner, whileStopped?: () => Promise<T>): Promise<T | undefined> {
    await runner.stop();
    try {
      return await whileStopped?.();
    } finally {
      if (this.isRunning) runner.start();
    }
  }

  #install(runner: ConnectorRunner): void {
    this.#runners.set(runner.name, runner);
    this.cluster.holdRetention(groupOf(runner.name), runner.subscription);
  }

  async #mentionOldOffsets(name: string): Promise<void> {
    const { positions, log } = this.#services;
    if (
      (await readPositions(positions, name)).size +
        (await this.cluster.groupOffsets(groupOf(name))).length ===
      0
    )
      return;
    log
      .child({ connector: name })
      .warn(
        'It resumes where an earlier connector of this name stopped. To start afresh, give it another name.',
      );
  }

  #recallFailure(name: string): void {
    const { statuses, log } = this.#services;
    const stored = [statuses.get(name)];
    for (let id = 0; statuses.get(name, id); id++) stored.push(statuses.get(name, id));
    const failure = stored.find((status) => status?.state === 'FAILED')?.trace?.split('\n')[0];
    if (failure)
      log.child({ connector: name }).info(`Trying again after its failure in the last run: ${failure}`);
  }
}

function hasFailed(runner: ConnectorRunner): boolean {
  const { connector, tasks } = runner.status();
  return [connector, ...tasks].some(({ state }) => state === 'FAILED');
}
