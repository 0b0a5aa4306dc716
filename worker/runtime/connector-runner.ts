import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { Subscription } from '../../core/cluster/client.js';
import { describeProblem, type RawConfig, sleep } from '../../core/sdk/index.js';
import { groupOf } from './config/common-config.js';
import { runTask, split } from './connector-jobs.js';
import type { Services } from './services.js';
import { type Reading, Setup } from './setup.js';
import { type ConnectorStatus, statusOf, taskStatusOf } from './status.js';
import type { StoredConnector } from './stores/config-store.js';
import { Supervisor, type SupervisorOptions } from './supervisor.js';
import type { Emit } from './threads/job.js';

/** One connector under one config: works out its tasks, and keeps each of them supervised. */
export class ConnectorRunner {
  readonly #services: Services;
  /** Whatever starts or stops tasks does so in turn. */
  readonly #lane = pLimit(1);
  #setup: Setup;
  #reading: Reading | undefined;
  /** Supervises the connector itself, that is, the splitting of its work. */
  #planner: Supervisor | undefined;
  #shares: readonly RawConfig[];
  #tasks: Supervisor[] = [];
  /** Under which the shares were made. */
  #adopted: Setup | undefined;

  constructor(
    readonly name: string,
    public stored: StoredConnector,
    services: Services,
  ) {
    this.#services = services;
    this.#setup = new Setup(name, stored.config, services);
    this.#reading = this.#setup.reading;
    this.#shares = stored.target === 'STOPPED' ? [] : this.#setup.sinkShares;
    // Shares are not stored, so a paused source's tasks are known only by their statuses.
    if (stored.target === 'PAUSED' && this.type === 'source')
      this.#shares = services.statuses.ofTasks(name).map(() => ({}));
  }

  get setup(): Setup {
    return this.#setup;
  }

  get type(): ConnectorStatus['type'] {
    return this.#setup.connector?.type ?? 'unknown';
  }

  /** Undefined for a source. */
  get subscription(): Subscription | undefined {
    return this.#reading?.subscription;
  }

  get group(): string {
    return this.#reading?.group ?? groupOf(this.name, this.#setup.validation.resolved);
  }

  /** Paused or stopped. */
  get isHeld(): boolean {
    return this.stored.target !== 'RUNNING';
  }

  /** For showing. A share is made from the resolved config, so it may hold a secret under any key. */
  get shares(): readonly RawConfig[] {
    const { redact } = this.#adopted ?? this.#setup;
    return this.#shares.map((share) =>
      Object.fromEntries(Object.entries(share).map(([key, text]) => [key, redact(text)])),
    );
  }

  get planner(): Supervisor | undefined {
    return this.#planner;
  }

  get tasks(): readonly Supervisor[] {
    return this.#tasks;
  }

  status(): ConnectorStatus {
    const { target } = this.stored;
    return {
      name: this.name,
      type: this.type,
      connector: statusOf(this.#planner?.phase, target),
      tasks: this.#shares.map((_, id) => taskStatusOf(id, this.#tasks[id], target)),
    };
  }

  /** Resolves the config again, so that a secret which has changed is read. */
  refresh(): Setup {
    this.#setup = new Setup(this.name, this.stored.config, this.#services);
    // While the config does not resolve, retention goes on waiting for the topics that it last named.
    if (this.#setup.problem === undefined) {
      this.holdRetention(false);
      this.#reading = this.#setup.reading;
      this.holdRetention(true);
    }
    return this.#setup;
  }

  holdRetention(isWanted: boolean): void {
    if (this.#reading)
      this.#services.cluster.holdRetention(this.group, isWanted ? this.subscription : undefined);
  }

  /** Does nothing while the connector is held. Call `stop` first if it has been started before. */
  start(): void {
    if (this.isHeld) return;
    const { log, validation } = this.#setup;
    if (!this.#planner) for (const warning of validation.warnings) log.warn(describeProblem(warning));
    this.#tasks = [];
    this.#startPlanner();
  }

  async stop(): Promise<void> {
    await Promise.all([this.#planner?.stop(), this.#lane(() => this.#stopTasks())]);
  }

  /** Splits the work again. Tasks go on unless their shares or the resolved config change. */
  async restartConnector(): Promise<void> {
    if (this.isHeld) return;
    await this.#planner?.stop();
    this.#startPlanner();
  }

  restartTasks(ids: readonly number[]): Promise<void> {
    return this.#lane(async () => {
      const started = ids.filter((id) => id < this.#tasks.length);
      if (this.isHeld || started.length === 0) return;
      await Promise.all(started.map(async (id) => this.#tasks[id]?.stop()));
      const setup = this.refresh();
      for (const id of started) this.#tasks[id] = this.#startTask(setup, id);
    });
  }

  /** Leaves a connector that is not running with no tasks and no stored statuses. */
  clear(): void {
    this.#services.statuses.set(this.name, undefined, null);
    this.#forgetTasksFrom(0);
    [this.#planner, this.#tasks, this.#shares] = [undefined, [], []];
  }

  #startPlanner(): void {
    const setup = this.refresh();
    this.#planner = this.#supervise(setup, undefined, (stopping, emit) => this.#plan(setup, stopping, emit));
  }

  async #plan(setup: Setup, stopping: AbortSignal, emit: Emit): Promise<void> {
    do {
      const { shares, againInMs } = await split(this.#services, setup, stopping, emit);
      if (stopping.aborted) return;
      await this.#lane(() => this.#adopt(setup, shares, stopping));
      emit({ kind: 'started' });
      emit({ kind: 'advanced' });
      if (this.#services.once) return;
      await sleep(againInMs ?? Infinity, stopping);
    } while (!stopping.aborted);
  }

  /** All tasks stop before any starts, so that no part of the work ever has two owners. */
  async #adopt(setup: Setup, shares: readonly RawConfig[], stopping: AbortSignal): Promise<void> {
    const isSame = isDeepStrictEqual(
      [shares, setup.validation.resolved],
      [this.#shares, this.#adopted?.validation.resolved],
    );
    if (isSame && this.#tasks.length === shares.length) return;
    await this.#stopTasks();
    this.#tasks = [];
    if (stopping.aborted) return;
    this.#forgetTasksFrom(shares.length);
    [this.#shares, this.#adopted] = [shares, setup];
    this.#tasks = shares.map((_, id) => this.#startTask(setup, id));
    if (shares.length > 0)
      setup.log.info(`Started with ${shares.length} ${shares.length === 1 ? 'task' : 'tasks'}.`);
  }

  async #stopTasks(): Promise<void> {
    await Promise.all(this.#tasks.map((task) => task.stop()));
  }

  #startTask(setup: Setup, taskId: number): Supervisor {
    const task = { taskId, share: this.#shares[taskId] ?? {} };
    return this.#supervise(setup, taskId, (stopping, emit) =>
      runTask(this.#services, setup, task, stopping, emit),
    );
  }

  #supervise(setup: Setup, task: number | undefined, run: SupervisorOptions['run']): Supervisor {
    const { loggers, settings, statuses } = this.#services;
    return new Supervisor({
      run,
      log: loggers.of(setup, task),
      redact: setup.redact,
      maxBackoffMs: settings['task.retry.backoff.max.ms'],
      onPhase: (phase) => statuses.set(this.name, task, statusOf(phase, this.stored.target)),
    });
  }

  #forgetTasksFrom(first: number): void {
    const { statuses } = this.#services;
    for (let id = first; id < this.#shares.length || statuses.get(this.name, id); id++)
      statuses.set(this.name, id, null);
  }
}
