import type { FastifyInstance } from 'fastify';
import { RefusedError } from '../../core/cluster/cluster.js';
import { isLevel, LEVEL_NAMES, type Loggers } from '../runtime/loggers.js';
import { objectIn, required, type Route, textIn } from './request.js';

type ByLogger = Route<'logger'>;

export function loggerRoutes(app: FastifyInstance, loggers: Loggers): void {
  app.get('/admin/loggers', async () => Object.fromEntries(loggers.all()));

  app.get<ByLogger>('/admin/loggers/:logger', async ({ params: { logger } }) => {
    const found = loggers.find(logger);
    if (!found) throw new RefusedError('not-found', `Logger ${logger} not found.`);
    return found;
  });

  app.put<ByLogger>('/admin/loggers/:logger', async ({ params, query, body }, reply) => {
    const given = required(textIn(objectIn(body), 'level'), 'level');
    const level = given.toUpperCase();
    if (!isLevel(level))
      throw new RefusedError('not-found', `There is no log level "${given}". Use ${LEVEL_NAMES.join(', ')}.`);
    const changed = loggers.set(params.logger, level);
    return String(query.scope).toLowerCase() === 'cluster' ? reply.code(204).send() : changed;
  });
}
