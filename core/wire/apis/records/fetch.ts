import { ERROR_CODES } from '../../../broker/errors.js';
import { Bell } from '../../../sdk/index.js';
import { type Context, defineApi } from '../../api.js';
import type { Decoded } from '../../codec/index.js';
import { BURST_MS } from '../../quotas/meter.js';
import { throttle } from '../../quotas/throttle.js';
import { FetchCursor } from './fetch-cursor.js';
import { request, response } from './fetch-schema.js';
import { READ_COMMITTED } from './leader-log.js';

/** A waiting fetch holds memory. A client that asked for longer just fetches again. */
const MAX_WAIT_MS = 30_000;

export const fetch = defineApi({
  key: 1,
  name: 'Fetch',
  versions: [4, 12],
  flexibleFrom: 12,
  request,
  response,
  async handle(request, context) {
    // Session id 0 in each response tells the client that none was made, so that it always sends a full request.
    if (request.sessionEpoch > 0) return { errorCode: ERROR_CODES.FETCH_SESSION_ID_NOT_FOUND, responses: [] };
    const owedMs = throttle('consumer_byte_rate', 0, context);
    if (owedMs > 0) return { throttleTimeMs: owedMs, responses: [] };

    const committed = request.isolationLevel === READ_COMMITTED;
    const topics = request.topics.map(({ topic, partitions }) => ({
      topic,
      cursors: partitions.map((wanted) => new FetchCursor(topic, wanted, committed, context)),
    }));
    const size = await gather(
      topics.flatMap(({ cursors }) => cursors),
      request,
      context,
    );
    const responses = [];
    for (const { topic, cursors } of topics) {
      responses.push({ topic, partitions: await Promise.all(cursors.map((cursor) => cursor.result())) });
    }
    return { throttleTimeMs: throttle('consumer_byte_rate', size, context), responses };
  },
});

/** Reads until there is enough, no more would fit, a partition is refused, or the time is up. Returns the bytes read. */
async function gather(
  cursors: readonly FetchCursor[],
  wanted: Decoded<typeof request>,
  context: Context,
): Promise<number> {
  const { signal, clientId } = context;
  const { settings, quotas, responseMemory } = context.listener;
  const burst = (quotas.rateOf('consumer_byte_rate', clientId) * BURST_MS) / 1000;
  const maxBytes = Math.min(wanted.maxBytes, settings['fetch.max.bytes'], burst);
  const deadline = performance.now() + Math.min(wanted.maxWaitMs, MAX_WAIT_MS);
  const bell = new Bell();
  const watches = cursors.map((cursor) => cursor.watch(bell.ring));
  let size = 0;
  try {
    for (;;) {
      const before = size;
      for (const cursor of cursors) {
        if (!cursor.hasNews) continue;
        const gained = await cursor.read(maxBytes - size, size === 0);
        responseMemory.take(gained);
        size += gained;
        // Finding that a batch does not fit costs a read, which is not worth repeating for each partition.
        if (gained === 0 && cursor.kind === 'full') return size;
        if (signal.aborted || (size > 0 && (size >= maxBytes || responseMemory.free === 0))) return size;
      }
      const leftMs = deadline - performance.now();
      const settled = cursors.length === 0 || cursors.some(({ kind }) => kind !== 'open');
      if (size >= wanted.minBytes || settled || leftMs <= 0 || signal.aborted) return size;
      // A read stops at the end of a segment, so one that gave something may have more behind it.
      if (size === before) await bell.wait(Math.ceil(leftMs), signal);
    }
  } finally {
    responseMemory.give(size);
    for (const unwatch of watches) unwatch?.();
  }
}
