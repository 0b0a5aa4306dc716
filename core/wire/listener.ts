import type { Broker } from '../broker/broker.js';
import { mechanismsOf } from './access/login.js';
import { APIS } from './apis/index.js';
import type { WireSettings } from './config.js';
import type { Listener } from './context.js';
import { MemoryPool } from './memory-pool.js';
import { Quotas } from './quotas/quotas.js';
import { ReadAhead } from './read-ahead.js';

const RESPONSE_MEMORY_BYTES = 128 * 2 ** 20;
const WARNINGS_A_MINUTE = 20;

export async function openListener(broker: Broker, settings: WireSettings): Promise<Listener> {
  let minute = { began: -Infinity, warnings: 0 };
  return {
    broker,
    settings,
    apis: new Map(APIS.map((api) => [api.key, api])),
    mechanisms: await mechanismsOf(settings),
    quotas: await Quotas.load(broker.dataDir.path),
    requestMemory: new MemoryPool(settings['queued.max.request.bytes']),
    readAhead: new ReadAhead(),
    responseMemory: new MemoryPool(RESPONSE_MEMORY_BYTES),
    warn(message) {
      if (performance.now() - minute.began > 60_000) minute = { began: performance.now(), warnings: 0 };
      const left = WARNINGS_A_MINUTE - ++minute.warnings;
      if (left >= 0) broker.report.warn(left > 0 ? message : `${message} No more are logged this minute.`);
    },
  };
}
