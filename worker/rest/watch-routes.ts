import type { FastifyInstance } from 'fastify';
import { localFigures } from '../runtime/watch/task-figures.js';
import type { Watch } from '../runtime/watch/watch.js';
import type { Worker } from '../runtime/worker.js';

export function watchRoutes(app: FastifyInstance, worker: Worker): void {
  const figures = worker.peers.define('task-figures', async (_: null) => localFigures(worker));
  let loading: Promise<Watch> | undefined;
  const watch = (): Promise<Watch> =>
    (loading ??= import('../runtime/watch/watch.js').then(({ Watch }) => new Watch(worker, figures)));

  app.get('/overview', async () => (await watch()).overview());
}
