import type { FastifyInstance } from 'fastify';
import { RefusedError } from '../../core/cluster/cluster.js';
import type { Worker } from '../runtime/worker.js';
import { statusOf, tasksOf } from './connector-bodies.js';
import { type ByName, isTrue, type Route } from './request.js';

type ByTask = Route<'name' | 'task'>;

const CHANGES = [
  ['pause', 'PAUSED', 202],
  ['resume', 'RUNNING', 202],
  ['stop', 'STOPPED', 204],
] as const;

/** Connect's routes for the states of connectors and tasks. Each words its 404 as Connect's does. */
export function lifecycleRoutes(app: FastifyInstance, worker: Worker, workerId: () => string): void {
  app.get<ByName>('/connectors/:name/status', async ({ params: { name } }) =>
    statusOf(worker.connector(name, `No status found for connector ${name}`), workerId()),
  );

  for (const [action, target, status] of CHANGES) {
    app.put<ByName>(`/connectors/:name/${action}`, async ({ params: { name } }, reply) => {
      worker.connector(name, `Unknown connector ${name}`);
      await worker.setTarget(name, target);
      return reply.code(status).send();
    });
  }

  app.post<ByName>('/connectors/:name/restart', async ({ params: { name }, query }, reply) => {
    const options = { includeTasks: isTrue(query.includeTasks), onlyFailed: isTrue(query.onlyFailed) };
    const before = statusOf(worker.connector(name, `Unknown connector: ${name}`), workerId());
    await worker.restart(name, options);
    if (!options.includeTasks && !options.onlyFailed) return reply.code(204).send();
    const restarting = <T extends { state: string }>(status: T): T =>
      !options.onlyFailed || status.state === 'FAILED' ? { ...status, state: 'RESTARTING' } : status;
    const tasks = options.includeTasks ? before.tasks.map(restarting) : before.tasks;
    return reply.code(202).send({ ...before, connector: restarting(before.connector), tasks });
  });

  app.get<ByName>('/connectors/:name/tasks', async ({ params }) =>
    tasksOf(worker, worker.connector(params.name)),
  );

  app.get<ByTask>('/connectors/:name/tasks/:task/status', async ({ params: { name, task } }) => {
    const missing = `No status found for task ${name}-${task}`;
    const status = statusOf(worker.connector(name, missing), workerId()).tasks[idOf(task)];
    if (!status) throw new RefusedError('not-found', missing);
    return status;
  });

  app.post<ByTask>('/connectors/:name/tasks/:task/restart', async ({ params: { name, task } }, reply) => {
    if (!worker.connector(name, `Unknown connector: ${name}`).shares[idOf(task)])
      throw new RefusedError('not-found', `Unknown task: ${name}-${task}`);
    await worker.restartTask(name, idOf(task));
    return reply.code(204).send();
  });
}

function idOf(task: string): number {
  if (/^-?\d{1,9}$/.test(task)) return Number(task);
  throw new RefusedError('not-found', 'HTTP 404 Not Found');
}
