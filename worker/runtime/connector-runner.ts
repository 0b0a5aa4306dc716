import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import type { Subscription } from '../../core/cluster/client.js';
import type { EmbeddedCluster } from '../../core/cluster/embedded/embedded-cluster.js';
import {
  describeProblem,
  FatalError,
  parseConfig,
  type RawConfig,
  settingsFrom,
  sleep,
} from '../../core/sdk/index.js';
import { commonConfig, sinkConfig, subscriptionOf } from './config/common-config.js';
import type { Plugins } from './config/plugins.js';
import { redactor } from './config/secrets.js';
import { validateConnector, type Validation } from './config/validate.js';
import type { WorkerSettings } from './config/worker-config.js';
import type { Registry } from './registry/registry.js';
import { type ConnectorStatus, statusOf, taskStatusOf } from './status.js';
import type { CompactedTopic } from './stores/compacted-topic.js';
import type { StoredConnector } from './stores/config-store.js';
import { readPositions } from './stores/positions.js';
import type { StatusStore } from './stores/status-store.js';
import { Supervisor, type SupervisorOptions } from './supervisor.js';
import type { Emit, Job, JobEvent, JobSubject } from './threads/job.js';
import type { ThreadPool } from './threads/pool.js';

/** What the worker lends to each of its connectors. */
export interface Services {
  readonly cluster: EmbeddedCluster;
  readonly pool: ThreadPool;
  readonly plugins: Plugins;
  readonly registry: Registry;
  readonly positions: CompactedTopic;
  readonly statuses: StatusStore;
  readonly workerConfig: RawConfig;
  readonly settings: WorkerSettings;
  readonly log: Logger;
  readonly once: boolean;
}

/** One connector under one config: works out its tasks, and keeps each of them supervised. */
export class ConnectorRunner {
  readonly validation: Validation;
  /** Undefined for a source. */
  readonly subscription: Subscription | undefined;
  readonly #services: Services;
  readonly #redact: (message: string) => string;
  /** Whatever starts or stops tasks does so in turn. */
  readonly #lane = pLimit(1);
  /** Supervises the connector itself, that is, the splitting of its work. */
  #planner: Supervisor | undefined;
  #shares: readonly RawConfig[] = [];
  #tasks: Supervisor[] = [];

  constructor(
    readonly name: string,
    public stored: StoredConnector,
    services: Services,
  ) {
    this.#services = services;
    this.validation = validateConnector(stored.config, services.plugins, services.workerConfig);
    this.#redact = redactor(this.validation.secrets);
    const sink =
      this.type === 'sink' ? parseConfig(sinkConfig, this.validation.resolved).settings : undefined;
    this.subscription = sink && subscriptionOf(sink);
    if (this.type === 'sink' && this.validation.errors.length === 0) {
      this.#shares = Array.from(
        { length: settingsFrom(commonConfig, this.validation.resolved)['tasks.max'] },
        () => ({}),
      );
    }
  }

  get type(): ConnectorStatus['type'] {
    return this.validation.plugin?.connector.type ?? 'unknown';
  }

  get isPaused(): boolean {
    return this.stored.target === 'PAUSED';
  }

  get shares(): readonly RawConfig[] {
    return this.#shares;
  }

  get planner(): Supervisor | undefined {
    return this.#planner;
  }

  get tasks(): readonly Supervisor[] {
    return this.#tasks;
  }

  status(): ConnectorStatus {
    return {
      name: this.name,
      type: this.type,
      connector: statusOf(this.#planner?.phase, this.isPaused),
      tasks: this.#shares.map((_, id) => taskStatusOf(id, this.#tasks[id], this.isPaused)),
    };
  }

  /** Does nothing while the connector is paused. Call `stop` first if it has been started before. */
  start(): void {
    if (this.isPaused) return;
    const log = this.#services.log.child({ connector: this.name });
    if (!this.#planner) for (const warning of this.validation.warnings) log.warn(describeProblem(warning));
    this.#tasks = [];
    this.#planner = this.#supervise(undefined, (stopping, emit) => this.#plan(stopping, emit));
  }

  async stop(): Promise<void> {
    await Promise.all([this.#planner?.stop(), this.#lane(() => this.#stopTasks())]);
  }

  /** Splits the work again. Tasks go on unless their shares change. */
  async restartConnector(): Promise<void> {
    if (this.isPaused) return;
    await this.#planner?.stop();
    this.#planner = this.#supervise(undefined, (stopping, emit) => this.#plan(stopping, emit));
  }

  restartTasks(ids: readonly number[]): Promise<void> {
    return this.#lane(async () => {
      if (this.isPaused) return;
      const started = ids.filter((id) => id < this.#tasks.length);
      await Promise.all(started.map(async (id) => this.#tasks[id]?.stop()));
      for (const id of started) this.#tasks[id] = this.#startTask(id);
    });
  }

  /** Removes the stored statuses of a connector that has stopped for good. */
  forget(): void {
    this.#services.statuses.set(this.name, undefined, null);
    this.#forgetTasksFrom(0);
  }

  async #plan(stopping: AbortSignal, emit: Emit): Promise<void> {
    const { errors } = this.validation;
    if (errors.length > 0)
      throw new FatalError(`The stored config is not valid. ${errors.map(describeProblem).join(' ')}`);
    do {
      const { shares, againInMs } =
        this.type === 'sink'
          ? { shares: this.#shares, againInMs: undefined }
          : await this.#split(stopping, emit);
      if (stopping.aborted) return;
      await this.#lane(() => this.#adopt(shares, stopping));
      emit({ kind: 'started' });
      emit({ kind: 'advanced' });
      if (this.#services.once) return;
      await sleep(againInMs ?? Infinity, stopping);
    } while (!stopping.aborted);
  }

  async #split(
    stopping: AbortSignal,
    emit: Emit,
  ): Promise<{ shares: readonly RawConfig[]; againInMs: number | undefined }> {
    let result: Omit<Extract<JobEvent, { kind: 'split' }>, 'kind'> = {
      shares: this.#shares,
      againInMs: undefined,
    };
    const onEvent = (event: JobEvent): void => (event.kind === 'split' ? void (result = event) : emit(event));
    await this.#services.pool
      .run({ ...this.#subject(), kind: 'split' }, { onEvent, stopping })
      .catch((error: unknown) => {
        if (!stopping.aborted) throw error;
      });
    return result;
  }

  /** All tasks stop before any starts, so that no part of the work ever has two owners. */
  async #adopt(shares: readonly RawConfig[], stopping: AbortSignal): Promise<void> {
    if (this.#tasks.length === shares.length && isDeepStrictEqual(shares, this.#shares)) return;
    await this.#stopTasks();
    this.#tasks = [];
    if (stopping.aborted) return;
    this.#forgetTasksFrom(shares.length);
    this.#shares = shares;
    this.#tasks = shares.map((_, id) => this.#startTask(id));
    this.#services.log
      .child({ connector: this.name })
      .info(`Started with ${shares.length} ${shares.length === 1 ? 'task' : 'tasks'}.`);
  }

  async #stopTasks(): Promise<void> {
    await Promise.all(this.#tasks.map((task) => task.stop()));
  }

  #startTask(taskId: number): Supervisor {
    const { cluster, pool, positions, registry, once } = this.#services;
    const share = this.#shares[taskId] ?? {};
    return this.#supervise(taskId, async (stopping, onEvent) => {
      const job: Job =
        this.type === 'sink'
          ? { ...this.#subject(), kind: 'sink', taskId }
          : {
              ...this.#subject(),
              kind: 'source',
              taskId,
              share,
              once,
              positions: await readPositions(positions, this.name),
            };
      const session = cluster.connect({
        stopping,
        waiting: (reason) => onEvent({ kind: 'waiting', reason }),
      });
      const link = { ...session.link, registry: registry.call };
      await pool.run(job, { link, onEvent, stopping }).finally(() => session.close());
    });
  }

  #supervise(task: number | undefined, run: SupervisorOptions['run']): Supervisor {
    const { log, settings, statuses } = this.#services;
    return new Supervisor({
      run,
      log: log.child({ connector: this.name, task }),
      redact: this.#redact,
      maxBackoffMs: settings['task.retry.backoff.max.ms'],
      onPhase: (phase) => statuses.set(this.name, task, statusOf(phase, this.isPaused)),
    });
  }

  #forgetTasksFrom(first: number): void {
    const { statuses } = this.#services;
    for (let id = first; id < this.#shares.length || statuses.get(this.name, id); id++)
      statuses.set(this.name, id, null);
  }

  #subject(): JobSubject {
    return {
      module: this.validation.plugin?.module ?? '',
      stepModules: this.#services.plugins.stepModules,
      config: this.validation.resolved,
      secrets: this.validation.secrets,
      workerConfig: this.#services.workerConfig,
    };
  }
}
