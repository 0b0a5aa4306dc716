import type { FastifyInstance } from 'fastify';
import { RefusedError } from '../../core/cluster/cluster.js';
import { isLevel, type Level, LEVEL_NAMES } from '../runtime/loggers.js';
import type { Worker } from '../runtime/worker.js';
import { objectIn, required, type Route, textIn } from './request.js';

const PEER_TIMEOUT_MS = 10_000;

type ByLogger = Route<'logger'>;

export function loggerRoutes(app: FastifyInstance, { peers, services: { loggers } }: Worker): void {
  const setLevel = peers.define('log-level', async ({ logger, level }: { logger: string; level: Level }) =>
    loggers.set(logger, level),
  );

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
    if (String(query.scope).toLowerCase() !== 'cluster') return changed;
    const replies = await setLevel.ofAll(
      { logger: params.logger, level },
      AbortSignal.timeout(PEER_TIMEOUT_MS),
    );
    const errors = replies.flatMap((each) => ('error' in each ? each.error : []));
    if (errors.length > 0) throw new RefusedError('unavailable', errors.join(' '));
    return reply.code(204).send();
  });
}
