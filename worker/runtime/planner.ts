import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Bell, type RawConfig, TransientError } from '../../core/sdk/index.js';
import { split } from './connector-jobs.js';
import type { Services } from './services.js';
import type { Setup } from './setup.js';
import { concealed, digestOf } from './shares.js';
import type { Plan } from './stores/config-store.js';
import type { Emit } from './threads/job.js';
import { withTasksFenced } from './writers.js';

/** Keeps a plan in force for one config of a connector, on the worker that runs the connector itself. */
export class Planner {
  /** Ring it when the stored plan may have changed. */
  readonly news = new Bell();
  readonly #services: Services;
  readonly #name: string;
  readonly #config: RawConfig;
  readonly #basis: string;
  readonly #alignTasks: () => Promise<void>;
  #made: { readonly id: string; readonly setup: Setup } | undefined;

  constructor(services: Services, name: string, config: RawConfig, alignTasks: () => Promise<void>) {
    this.#services = services;
    this.#name = name;
    this.#config = config;
    this.#basis = digestOf(config);
    this.#alignTasks = alignTasks;
  }

  /** The stored plan, if it was made from this config. */
  get plan(): Plan | undefined {
    const plan = this.#services.configs.plans.get(this.#name);
    return plan?.basis === this.#basis ? plan : undefined;
  }

  /** The one under which tasks should run. */
  get planInForce(): Plan | undefined {
    const { plan } = this;
    return plan?.isWithdrawn ? undefined : plan;
  }

  /** The config as it resolved when the plan was made, if that was here. */
  setupOf(plan: Plan | undefined): Setup | undefined {
    return this.#made?.id === plan?.id ? this.#made?.setup : undefined;
  }

  async run(setup: Setup, isWanted: () => boolean, stopping: AbortSignal, emit: Emit): Promise<void> {
    while (!stopping.aborted) {
      const { shares, againInMs = Infinity } = await split(this.#services, setup, stopping, emit);
      if (stopping.aborted) return;
      const stored = shares.map((share) => concealed(share, this.#config, setup.validation.resolved));
      try {
        await this.#adopt(setup, stored, isWanted, stopping);
      } catch (error) {
        if (stopping.aborted) return;
        throw error;
      }
      emit({ kind: 'started' });
      emit({ kind: 'advanced' });
      if (this.#services.once) return;
      const due = performance.now() + againInMs;
      while (!stopping.aborted && performance.now() < due && this.setupOf(this.planInForce))
        await this.news.wait(due - performance.now(), stopping);
    }
  }

  /** All tasks stop, or are fenced, before any starts, so that no part of the work ever has two owners. */
  async #adopt(
    setup: Setup,
    shares: readonly RawConfig[],
    isWanted: () => boolean,
    stopping: AbortSignal,
  ): Promise<void> {
    const { configs, placement, statuses } = this.#services;
    await configs.catchUp();
    const [before, inForce] = [configs.plans.get(this.#name), this.planInForce];
    const { resolved } = (this.setupOf(inForce) ?? setup).validation;
    if (inForce && isDeepStrictEqual([inForce.shares, resolved], [shares, setup.validation.resolved])) {
      this.#made = { id: inForce.id, setup };
      return this.#alignTasks();
    }
    const store = (plan: Plan): Promise<void> =>
      configs.plans.update(this.#name, (current) => {
        if (isWanted() && !stopping.aborted && current?.id === before?.id) return plan;
        throw new TransientError('The connector was changed or moved while its work was being split.');
      });
    if (before) {
      await store({ ...before, isWithdrawn: true });
      await Promise.all([this.#alignTasks(), placement.settled(this.#name, stopping)]);
      if (before.writers > 0) await withTasksFenced(this.#services, setup, stopping, async () => {});
    }
    const [id, count] = [randomUUID(), shares.length];
    this.#made = { id, setup };
    await store({ id, basis: this.#basis, shares, writers: setup.connector?.type === 'source' ? count : 0 });
    statuses.forgetTasks(this.#name, count, before?.shares.length ?? 0);
    await this.#alignTasks();
    if (count > 0) setup.log.info(`Started with ${count} ${count === 1 ? 'task' : 'tasks'}.`);
  }
}
