import type { FastifyInstance, FastifyReply } from 'fastify';
import { RefusedError } from '../../core/cluster/cluster.js';
import { getField, type RawConfig } from '../../core/sdk/index.js';
import { toRawConfig, withName } from '../runtime/config/raw-config.js';
import { maskSecrets } from '../runtime/config/secrets.js';
import type { ConnectorRunner } from '../runtime/connector-runner.js';
import type { ConnectorStatus } from '../runtime/status.js';
import type { Worker } from '../runtime/worker.js';
import { invalid, isTrue, objectIn, type Route, textIn } from './request.js';

export interface ConnectorInfo {
  readonly name: string;
  readonly config: RawConfig;
  readonly tasks: readonly { connector: string; task: number }[];
  readonly type: ConnectorStatus['type'];
}

type ByName = Route<'name'>;
type ByTask = Route<'name' | 'task'>;

function configOf(runner: ConnectorRunner): RawConfig {
  return maskSecrets(runner.validation.plugin?.connector.config, runner.stored.config);
}

function infoOf(runner: ConnectorRunner): ConnectorInfo {
  const { name, type, shares } = runner;
  return {
    name,
    config: configOf(runner),
    tasks: shares.map((_, task) => ({ connector: name, task })),
    type,
  };
}

/** Kafka Connect's connector routes, with its status codes and bodies. */
export function connectorRoutes(app: FastifyInstance, worker: Worker, workerId: () => string): void {
  const statusOf = (runner: ConnectorRunner): ConnectorStatus => {
    const { name, connector, tasks, type } = runner.status();
    const here = <T>(status: T): T => ({ ...status, worker_id: workerId() });
    return { name, connector: here(connector), tasks: tasks.map(here), type };
  };
  const taskOf = ({ name, task }: ByTask['Params']): ConnectorStatus['tasks'][number] => {
    const status = /^\d+$/.test(task) ? statusOf(worker.connector(name)).tasks[Number(task)] : undefined;
    if (!status) throw new RefusedError('not-found', `No status found for task ${name}-${task}`);
    return status;
  };
  const created = (reply: FastifyReply, runner: ConnectorRunner): FastifyReply =>
    reply
      .code(201)
      .header(
        'location',
        `${reply.request.protocol}://${reply.request.host}/connectors/${encodeURIComponent(runner.name)}`,
      )
      .send(infoOf(runner));

  app.get<Route>('/connectors', async ({ query }) => {
    if (query.expand === undefined) return worker.connectors().map(({ name }) => name);
    const wanted = [query.expand].flat();
    const expand = (runner: ConnectorRunner): object => ({
      status: wanted.includes('status') ? statusOf(runner) : undefined,
      info: wanted.includes('info') ? infoOf(runner) : undefined,
    });
    return Object.fromEntries(worker.connectors().map((runner) => [runner.name, expand(runner)]));
  });

  app.post<Route>('/connectors', async ({ body }, reply) => {
    const request = objectIn(body);
    const name = (textIn(request, 'name') ?? '').trim();
    const target = textIn(request, 'initial_state')?.toUpperCase() ?? 'RUNNING';
    if (target !== 'RUNNING' && target !== 'PAUSED')
      throw invalid('"initial_state" must be RUNNING or PAUSED.');
    return created(
      reply,
      await worker.create(name, withName(toRawConfig(getField(request, 'config')), name), target),
    );
  });

  app.get<ByName>('/connectors/:name', async ({ params }) => infoOf(worker.connector(params.name)));
  app.get<ByName>('/connectors/:name/config', async ({ params }) => configOf(worker.connector(params.name)));
  app.get<ByName>('/connectors/:name/status', async ({ params }) => statusOf(worker.connector(params.name)));

  app.put<ByName>('/connectors/:name/config', async ({ params, body }, reply) => {
    const result = await worker.put(params.name.trim(), withName(toRawConfig(body), params.name));
    return result.created ? created(reply, result.runner) : infoOf(result.runner);
  });

  app.delete<ByName>('/connectors/:name', async ({ params }, reply) => {
    await worker.delete(params.name);
    return reply.code(204).send();
  });

  for (const [action, target] of [
    ['pause', 'PAUSED'],
    ['resume', 'RUNNING'],
  ] as const) {
    app.put<ByName>(`/connectors/:name/${action}`, async ({ params }, reply) => {
      await worker.setTarget(params.name, target);
      return reply.code(202).send();
    });
  }

  app.post<ByName>('/connectors/:name/restart', async ({ params, query }, reply) => {
    const options = { includeTasks: isTrue(query.includeTasks), onlyFailed: isTrue(query.onlyFailed) };
    const before = statusOf(worker.connector(params.name));
    await worker.restart(params.name, options);
    if (!options.includeTasks && !options.onlyFailed) return reply.code(204).send();
    const restarting = <T extends { state: string }>(status: T): T => {
      const isRestarted = status.state !== 'PAUSED' && (!options.onlyFailed || status.state === 'FAILED');
      return isRestarted ? { ...status, state: 'RESTARTING', trace: undefined } : status;
    };
    const tasks = options.includeTasks ? before.tasks.map(restarting) : before.tasks;
    return reply.code(202).send({ ...before, connector: restarting(before.connector), tasks });
  });

  app.get<ByName>('/connectors/:name/tasks', async ({ params }) => {
    const runner = worker.connector(params.name);
    return runner.shares.map((share, task) => ({
      id: { connector: runner.name, task },
      config: { ...configOf(runner), ...share },
    }));
  });
  app.get<ByTask>('/connectors/:name/tasks/:task/status', async ({ params }) => taskOf(params));
  app.post<ByTask>('/connectors/:name/tasks/:task/restart', async ({ params }, reply) => {
    await worker.restartTask(params.name, taskOf(params).id);
    return reply.code(204).send();
  });

  app.post<ByName>('/connectors/:name/accept-gap', async ({ params }) => ({
    gaps: await worker.acceptGaps(params.name),
  }));
}
