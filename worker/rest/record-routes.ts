import type { FastifyInstance } from 'fastify';
import { getField } from '../../core/sdk/index.js';
import { toRawConfig } from '../runtime/config/raw-config.js';
import type { Worker } from '../runtime/worker.js';
import {
  fieldsIn,
  invalid,
  listIn,
  numberIn,
  objectIn,
  pageSize,
  required,
  type Route,
  textIn,
  wholeNumber,
} from './request.js';

/** The routes that show records to a person. */
export function recordRoutes(app: FastifyInstance, worker: Worker): void {
  app.post<Route>('/preview', async ({ body }) => {
    const request = fieldsIn(objectIn(body), ['connectors', 'records']);
    const connectors = listIn(request, 'connectors').map((each) => {
      const connector = fieldsIn(objectIn(each, 'A connector'), ['name', 'config']);
      const config = getField(connector, 'config') ?? undefined;
      const name = required(textIn(connector, 'name'), 'name').trim();
      return { name, config: config === undefined ? undefined : toRawConfig(config) };
    });
    const { previewOn } = await import('../runtime/preview/on-worker.js');
    return previewOn(worker, connectors, numberIn(request, 'records'));
  });

  app.get<Route<'topic' | 'partition'>>(
    '/topics/:topic/partitions/:partition/decoded',
    async ({ params, query }) => {
      const { topic } = params;
      if (topic === worker.cluster.stateTopics.configs)
        throw invalid(`${topic} holds secrets, and is not served.`);
      const slot = { topic, partition: wholeNumber(params.partition, 'The partition') };
      const offset = query.offset === undefined ? undefined : wholeNumber(query.offset, '"offset"');
      const { decodedPage } = await import('../runtime/decode/browse.js');
      return decodedPage(worker, slot, offset, pageSize(query.limit));
    },
  );
}
