import { RefusedError } from '../../core/cluster/cluster.js';
import { sleep, TransientError } from '../../core/sdk/index.js';
import type { ConnectorRunner } from './connector-runner.js';
import type { Crew } from './placement.js';
import type { Services } from './services.js';
import { type StorePositions, withTasksFenced } from './writers.js';

const UNLOCK_RETRY_MS = 1_000;

/** Resolves when every worker has acted on what is stored about the connector. */
export async function settle({ placement, closing }: Services, crew: Crew, name: string): Promise<void> {
  await Promise.all([crew.follow(name), placement.settled(name, closing)]);
}

/** No task runs again until the connector has split its work afresh. */
export function withdrawPlan({ configs }: Services, name: string): Promise<void> {
  return configs.plans.update(name, (plan) => plan && { ...plan, isWithdrawn: true });
}

/** Does some work while no worker runs any part of the connector, and none can start to. Then it starts afresh. */
export async function atStandstill<T>(
  services: Services,
  crew: Crew,
  runner: ConnectorRunner,
  work: (store: StorePositions) => Promise<T>,
): Promise<T> {
  const { name, setup, type } = runner;
  try {
    await lock(services, name);
    await settle(services, crew, name);
    await withdrawPlan(services, name);
    if (type !== 'source') return await work(() => Promise.reject(new Error('only a source has positions')));
    return await withTasksFenced(services, setup, services.closing, (store) => {
      insistOnCurrent(services);
      return work(store);
    });
  } catch (error) {
    throw error instanceof TransientError ? new RefusedError('unavailable', error.message) : error;
  } finally {
    await unlock(services, crew, name);
  }
}

function insistOnCurrent({ placement }: Services): void {
  if (!placement.isCurrent)
    throw new RefusedError('unavailable', 'This worker is not in its group at the moment. Try again.');
}

function lock(services: Services, name: string): Promise<void> {
  const { configs, placement } = services;
  return configs.orders.update(name, (orders) => {
    insistOnCurrent(services);
    const holder = placement.members().find(({ instance }) => instance === orders?.lockedBy);
    if (holder)
      throw new RefusedError('conflict', `Worker ${holder.id} is changing connector ${name}. Try again.`);
    return { ...orders, lockedBy: placement.self.instance };
  });
}

/** A lock left in place would keep the connector still for as long as this worker lives, so this never gives up. */
async function unlock(services: Services, crew: Crew, name: string): Promise<void> {
  const { configs, placement, closing } = services;
  try {
    await configs.orders.update(name, (orders) =>
      orders?.lockedBy === placement.self.instance ? { ...orders, lockedBy: undefined } : orders,
    );
  } catch {
    if (!closing.aborted) void sleep(UNLOCK_RETRY_MS, closing).then(() => unlock(services, crew, name));
  }
  await crew.follow(name);
}
