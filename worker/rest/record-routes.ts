import type { FastifyInstance } from 'fastify';
import type { Worker } from '../runtime/worker.js';
import { invalid, pageSize, type Route, wholeNumber } from './request.js';

/** The routes that show records to a person. */
export function recordRoutes(app: FastifyInstance, worker: Worker): void {
  app.get<Route<'topic' | 'partition'>>('/topics/:topic/partitions/:partition/decoded', async ({ params, query }) => {
    const { topic } = params;
    if (topic === worker.cluster.stateTopics.configs) throw invalid(`${topic} holds secrets, and is not served.`);
    const slot = { topic, partition: wholeNumber(params.partition, 'The partition') };
    const offset = query.offset === undefined ? undefined : wholeNumber(query.offset, '"offset"');
    const { decodedPage } = await import('../runtime/decode/browse.js');
    return decodedPage(worker, slot, offset, pageSize(query.limit));
  });
}
