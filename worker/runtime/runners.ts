import { isDeepStrictEqual } from 'node:util';
import { RefusedError } from '../../core/cluster/cluster.js';
import { didYouMean } from '../../core/sdk/index.js';
import { ConnectorRunner } from './connector-runner.js';
import type { Crew } from './placement.js';
import type { Services } from './services.js';

/** A runner for each stored connector, whichever worker stored it. */
export class Runners implements Crew {
  readonly #services: Services;
  readonly #current = new Map<string, ConnectorRunner>();
  /** Those of deleted connectors and earlier configs, until they have stopped. */
  readonly #retiring = new Map<ConnectorRunner, Promise<void>>();
  #isStarted = false;

  constructor(services: Services) {
    this.#services = services;
    for (const [name, stored] of services.configs.connectors.all())
      this.#install(new ConnectorRunner(name, stored, services));
  }

  get isRunning(): boolean {
    return this.#isStarted && !this.#services.closing.aborted;
  }

  all(): ConnectorRunner[] {
    return [...this.#current.values()];
  }

  everyRunner(): ConnectorRunner[] {
    return [...this.#retiring.keys(), ...this.#current.values()];
  }

  names(): Set<string> {
    const stored = this.#services.configs.connectors.all().keys();
    return new Set([...stored, ...this.everyRunner().map(({ name }) => name)]);
  }

  find(name: string): ConnectorRunner | undefined {
    return this.#current.get(name);
  }

  get(name: string, missing = `Connector ${name} not found`): ConnectorRunner {
    const runner = this.#current.get(name);
    if (runner) return runner;
    throw new RefusedError('not-found', missing + didYouMean(name, this.#current.keys()).replace(' ', '. '));
  }

  start(): void {
    this.#isStarted = true;
    for (const runner of this.all()) {
      this.#recallFailure(runner);
      void (this.#predecessors(runner.name).length > 0 ? this.follow(runner.name) : runner.start());
    }
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#retiring.values(), ...this.all().map((runner) => runner.stop())]);
  }

  async follow(name: string): Promise<void> {
    this.#takeStored(name);
    for (let left = this.#predecessors(name); left.length > 0; left = this.#predecessors(name))
      await Promise.all(left);
    const runner = this.#current.get(name);
    await (runner?.isNew && this.isRunning ? runner.start() : runner?.align());
  }

  #predecessors(name: string): Promise<void>[] {
    return [...this.#retiring].filter(([runner]) => runner.name === name).map(([, stopped]) => stopped);
  }

  #takeStored(name: string): void {
    const [before, stored] = [this.#current.get(name), this.#services.configs.connectors.get(name)];
    if (before?.stored === stored) return;
    if (before && stored && isDeepStrictEqual(before.stored.config, stored.config)) {
      before.stored = stored;
      return;
    }
    if (before) {
      const stopped = before.stop().finally(() => this.#retiring.delete(before));
      this.#retiring.set(before, stopped);
      before.holdRetention(false);
    }
    if (stored) this.#install(new ConnectorRunner(name, stored, this.#services, !before));
    else this.#current.delete(name);
  }

  #install(runner: ConnectorRunner): void {
    this.#current.set(runner.name, runner);
    runner.holdRetention(true);
  }

  /** On Kafka, a stored failure may be another worker's, and still in force. */
  #recallFailure({ name, setup, isHeld }: ConnectorRunner): void {
    const { statuses, cluster } = this.#services;
    if (cluster.kind === 'kafka' || isHeld) return;
    const stored = [statuses.get(name), ...statuses.ofTasks(name)];
    const failure = stored.find((status) => status?.state === 'FAILED')?.trace?.split('\n')[0];
    if (failure) setup.log.info(`Trying again after its failure in the last run: ${failure}`);
  }
}
