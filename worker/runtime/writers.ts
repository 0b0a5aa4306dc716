import type { SessionOptions, Writer } from '../../core/cluster/backend.js';
import { linkClient } from '../../core/cluster/link/client.js';
import type { BrokerLink } from '../../core/cluster/link/link.js';
import type { SourcePosition } from '../../core/sdk/index.js';
import { clientKeys } from './config/clients.js';
import { transactionsOf } from './config/exactly-once.js';
import type { Services } from './services.js';
import type { Setup } from './setup.js';
import { SourcePositions } from './source-positions.js';

const MAX_SINK_HEARTBEAT_MS = 1_000;

export type StorePositions = (positions: readonly SourcePosition[]) => Promise<void>;

/** As Connect forms it. */
function transactionalId({ group }: Services, connector: string, taskId: number): string {
  return `${group['group.id']}-${connector}-${taskId}`;
}

export function writerOf(services: Services, setup: Setup, taskId: number): Writer {
  return {
    transactionalId: transactionalId(services, setup.name, taskId),
    retiredIds: [],
    ...transactionsOf(setup.validation.resolved, services.workerConfig),
  };
}

/** Hides any partitions that were added to the positions' topic, so that each key stays in the one where it is read. */
export function writersLink({ positions }: Services, link: BrokerLink): BrokerLink {
  return {
    ...link,
    prepareTopics: async (wanted) =>
      (await link.prepareTopics(wanted)).map((limits) =>
        limits.name === positions.name ? { ...limits, partitionCount: positions.partitions.length } : limits,
      ),
  };
}

/**
 * A sink task stays in its group just longer than its worker does in the workers'. So its partitions move with it,
 * and its successor joins a group that is not empty, which Kafka would make wait for more members.
 */
export function clientsOf({ group, workerConfig }: Services, setup: Setup): SessionOptions['clients'] {
  const { resolved } = setup.validation;
  const heartbeatMs = Math.min(group['heartbeat.interval.ms'], MAX_SINK_HEARTBEAT_MS);
  return {
    producer: clientKeys('producer', resolved, workerConfig),
    consumer: {
      'session.timeout.ms': String(group['session.timeout.ms'] + 2 * heartbeatMs),
      'heartbeat.interval.ms': String(heartbeatMs),
      ...clientKeys('consumer', resolved, workerConfig),
    },
  };
}

/**
 * Fences every task that may be writing under the connector's stored plan. `work` then writes positions as the first
 * task, so that it is itself fenced if it is still at it when that task next starts.
 */
export async function withTasksFenced<T>(
  services: Services,
  setup: Setup,
  stopping: AbortSignal,
  work: (store: StorePositions) => Promise<T>,
): Promise<T> {
  const { cluster, configs } = services;
  const ids = Array.from({ length: configs.plans.get(setup.name)?.writers ?? 0 }, (_, taskId) =>
    transactionalId(services, setup.name, taskId),
  );
  const writer = {
    transactionalId: transactionalId(services, setup.name, 0),
    retiredIds: ids.slice(1),
    exactlyOnce: false,
  };
  const session = cluster.connect({ writer, clients: clientsOf(services, setup), stopping, waiting() {} });
  try {
    await session.fence();
    return await work(async (positions) => {
      if (positions.length === 0) return;
      const records = await new SourcePositions(services, setup).recordsFor(positions);
      await linkClient(writersLink(services, session.link)).producer({}).send([], records);
    });
  } finally {
    await session.close();
  }
}
