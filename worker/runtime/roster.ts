import { isDeepStrictEqual } from 'node:util';
import { RefusedError } from '../../core/cluster/cluster.js';
import { didYouMean, type RawConfig } from '../../core/sdk/index.js';
import { InvalidConfigError } from './config/validate.js';
import { leftBehind, planSnapshot } from './connector-jobs.js';
import { readOffsets, resetOffsets } from './connector-offsets.js';
import { ConnectorRunner } from './connector-runner.js';
import { unmasked } from './masks.js';
import type { Services } from './services.js';
import { Setup } from './setup.js';
import type { Shelf, StoredConnector, Target } from './stores/config-store.js';
import { revised } from './stores/history.js';
import { storePositions } from './stores/positions.js';

/** A worker's connectors. Each change is stored before it is acted on, and the caller makes one at a time under a name. */
export class Roster {
  readonly #services: Services;
  readonly #shelf: Shelf<StoredConnector>;
  readonly #runners = new Map<string, ConnectorRunner>();
  #isStarted = false;

  constructor(services: Services, shelf: Shelf<StoredConnector>) {
    this.#services = services;
    this.#shelf = shelf;
    for (const [name, stored] of shelf.all()) this.#install(new ConnectorRunner(name, stored, services));
  }

  get isRunning(): boolean {
    return this.#isStarted && !this.#services.closing.aborted;
  }

  all(): ConnectorRunner[] {
    return [...this.#runners.values()];
  }

  find(name: string): ConnectorRunner | undefined {
    return this.#runners.get(name);
  }

  get(name: string, missing = `Connector ${name} not found`): ConnectorRunner {
    const runner = this.#runners.get(name);
    if (runner) return runner;
    throw new RefusedError('not-found', missing + didYouMean(name, this.#runners.keys()).replace(' ', '. '));
  }

  start(): void {
    this.#isStarted = true;
    for (const runner of this.#runners.values()) {
      this.#recallFailure(runner);
      runner.start();
    }
  }

  /** Creates or updates. Only a new connector takes `target`. */
  async put(name: string, sent: RawConfig, target: Target = 'RUNNING'): Promise<ConnectorRunner> {
    const before = this.#runners.get(name);
    const { config, resolved } = this.#accept(name, sent);
    if (!before) return this.#add(name, { config, target });
    // Sending the same config again is how scripts revive a connector, or have it read a changed secret.
    const isSame = isDeepStrictEqual(
      [before.stored.config, before.setup.validation.resolved],
      [config, resolved],
    );
    if (isSame && !hasFailed(before)) return before;
    const runner = await this.#revise(before, config);
    this.#resume(runner);
    return runner;
  }

  /** Resolves once the tasks have flushed and stopped, or are starting. */
  async setTarget(runner: ConnectorRunner, target: Target): Promise<void> {
    if (runner.stored.target === target) return;
    const stored = { ...runner.stored, target };
    await this.#shelf.put(runner.name, stored);
    runner.stored = stored;
    await runner.stop();
    if (target === 'STOPPED') runner.clear();
    this.#resume(runner);
  }

  async whileStopped<T>(runner: ConnectorRunner, work: () => Promise<T>): Promise<T> {
    await runner.stop();
    try {
      return await work();
    } finally {
      this.#resume(this.find(runner.name));
    }
  }

  async snapshot(runner: ConnectorRunner, tables: readonly string[]): Promise<void> {
    const { name, setup } = runner;
    if (setup.connector?.type !== 'source' || !setup.connector.snapshot)
      throw new RefusedError('invalid', `Connector ${name} takes no snapshots: only change capture does.`);
    await this.whileStopped(runner, async () => {
      const plan = await planSnapshot(this.#services, runner.refresh(), tables);
      // The config first: a position that asks for a table which the config leaves out would be dropped.
      await this.#revise(runner, this.#accept(name, { ...runner.stored.config, ...plan.config }).config);
      await storePositions(this.#services.positions, name, plan.positions);
    });
  }

  /** Returns what the upstream goes on keeping for it. As in Connect, its positions and offsets stay, unless released. */
  async delete(runner: ConnectorRunner, release: boolean): Promise<string | undefined> {
    if (release) return this.#release(runner).then(() => undefined);
    const notice = leftBehind(runner.setup);
    await this.#remove(runner);
    if (notice !== undefined) runner.setup.log.warn(notice);
    return notice;
  }

  /** It is stored as stopped first: started again after a crash halfway, it would read or write everything afresh. */
  async #release(runner: ConnectorRunner): Promise<void> {
    const { target } = runner.stored;
    await this.setTarget(runner, 'STOPPED');
    try {
      const setup = runner.refresh();
      if (runner.type !== 'sink') await setup.call((subject) => ({ ...subject, kind: 'release' }));
    } catch (error) {
      if (!this.#services.closing.aborted) await this.setTarget(runner, target);
      throw error;
    }
    await resetOffsets(this.#services, runner);
    await this.#remove(runner);
  }

  async #remove(runner: ConnectorRunner): Promise<void> {
    await this.#shelf.put(runner.name, null);
    await runner.stop();
    runner.clear();
    this.#services.statuses.forgetTopics(runner.name);
    this.#runners.delete(runner.name);
    runner.holdRetention(false);
  }

  /** The config with the secrets that its masks stand for. Throws unless it is valid. */
  #accept(name: string, sent: RawConfig): { config: RawConfig; resolved: RawConfig } {
    const { config, problems } = unmasked(this.#services, sent, this.find(name)?.stored.config ?? {});
    const { validation, reading } = new Setup(name, config, this.#services);
    const rival = this.all().find(
      (each) => each.name !== name && each.subscription && each.group === reading?.group,
    );
    if (rival) {
      const message = `Sink ${rival.name} already reads as this group, and each would get only some of the records. Choose another.`;
      problems.push({ key: 'consumer.override.group.id', message });
    }
    const errors = [...problems, ...validation.errors];
    if (errors.length > 0) throw new InvalidConfigError(errors);
    return { config, resolved: validation.resolved };
  }

  async #add(name: string, stored: StoredConnector): Promise<ConnectorRunner> {
    const runner = new ConnectorRunner(name, stored, this.#services);
    const inherits = (await readOffsets(this.#services, runner)).length > 0;
    await this.#shelf.put(name, stored);
    if (inherits) {
      runner.setup.log.warn(
        `It resumes where an earlier connector of this name stopped. To start afresh, run: headrace connectors stop ${name}, then offsets ${name} --reset, then resume ${name}`,
      );
    }
    // As in Connect, a connector has no tasks until it has run.
    if (runner.isHeld) runner.clear();
    this.#install(runner);
    this.#resume(runner);
    return runner;
  }

  /** The successor is not yet started. */
  async #revise(before: ConnectorRunner, config: RawConfig): Promise<ConnectorRunner> {
    const runner = new ConnectorRunner(before.name, revised(before.stored, config), this.#services);
    await this.#shelf.put(runner.name, runner.stored);
    await before.stop();
    this.#install(runner);
    return runner;
  }

  #resume(runner: ConnectorRunner | undefined): void {
    if (this.isRunning) runner?.start();
  }

  #install(runner: ConnectorRunner): void {
    this.#runners.get(runner.name)?.holdRetention(false);
    this.#runners.set(runner.name, runner);
    runner.holdRetention(true);
  }

  #recallFailure({ name, setup, isHeld }: ConnectorRunner): void {
    const { statuses } = this.#services;
    const stored = [statuses.get(name), ...statuses.ofTasks(name)];
    const failure = stored.find((status) => status?.state === 'FAILED')?.trace?.split('\n')[0];
    if (failure && !isHeld) setup.log.info(`Trying again after its failure in the last run: ${failure}`);
  }
}

function hasFailed(runner: ConnectorRunner): boolean {
  const { connector, tasks } = runner.status();
  return [connector, ...tasks].some(({ state }) => state === 'FAILED');
}
