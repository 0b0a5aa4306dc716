import type { FastifyInstance, FastifyReply } from 'fastify';
import { getField, type RawConfig, type Value } from '../../core/sdk/index.js';
import { toRawConfig, withName } from '../runtime/config/raw-config.js';
import type { ConnectorRunner } from '../runtime/connector-runner.js';
import { masked } from '../runtime/masks.js';
import { TARGETS } from '../runtime/stores/config-store.js';
import type { Worker } from '../runtime/worker.js';
import { infoOf, statusOf } from './connector-bodies.js';
import { NOTICE_HEADER } from './notice.js';
import { type ByName, invalid, isTrue, objectIn, type Route, textIn } from './request.js';

/** A null in the patch removes its key. What it leaves alone is sent back masked, as by a client that read it. */
function patched(worker: Worker, config: RawConfig, body: Value | undefined): RawConfig {
  const patch = objectIn(body);
  const mentioned = new Set(Object.keys(patch).map((key) => key.trim()));
  // Masking keeps the order of the keys, and a salted one may be named either way.
  const keys = Object.keys(config);
  const kept = Object.entries(masked(worker.services, config)).filter(
    ([shown], at) => !mentioned.has(shown) && !mentioned.has(keys[at] ?? shown),
  );
  return toRawConfig({ ...Object.fromEntries(kept), ...toRawConfig(patch) });
}

/** Kafka Connect's routes that create, show, change and delete connectors, with its status codes and bodies. */
export function connectorRoutes(app: FastifyInstance, worker: Worker, workerId: () => string): void {
  const created = (reply: FastifyReply, runner: ConnectorRunner): FastifyReply =>
    reply
      .code(201)
      .header(
        'location',
        `${reply.request.protocol}://${reply.request.host}/connectors/${encodeURIComponent(runner.name)}`,
      )
      .send(infoOf(worker, runner));

  app.get<Route>('/connectors', async ({ query }) => {
    if (query.expand === undefined) return worker.connectors().map(({ name }) => name);
    const wanted = [query.expand].flat();
    const expand = (runner: ConnectorRunner): object => ({
      status: wanted.includes('status') ? statusOf(runner, workerId()) : undefined,
      info: wanted.includes('info') ? infoOf(worker, runner) : undefined,
    });
    return Object.fromEntries(worker.connectors().map((runner) => [runner.name, expand(runner)]));
  });

  app.post<Route>('/connectors', async ({ body }, reply) => {
    const request = objectIn(body);
    const name = (textIn(request, 'name') ?? '').trim();
    const state = textIn(request, 'initial_state')?.toUpperCase() ?? 'RUNNING';
    const target = TARGETS.find((each) => each === state);
    if (!target) throw invalid('"initial_state" must be RUNNING, PAUSED or STOPPED.');
    const config = withName(toRawConfig(getField(request, 'config')), name);
    return created(reply, await worker.create(name, config, target));
  });

  app.get<ByName>('/connectors/:name', async ({ params }) => infoOf(worker, worker.connector(params.name)));

  app.delete<ByName>('/connectors/:name', async ({ params, query }, reply) => {
    const notice = await worker.delete(params.name, { release: isTrue(query.release) });
    if (notice !== undefined) reply.header(NOTICE_HEADER, encodeURIComponent(notice));
    return reply.code(204).send();
  });

  app.get<ByName>(
    '/connectors/:name/config',
    async ({ params }) => infoOf(worker, worker.connector(params.name)).config,
  );

  app.put<ByName>('/connectors/:name/config', async ({ params, body }, reply) => {
    const result = await worker.put(params.name.trim(), withName(toRawConfig(body), params.name));
    return result.created ? created(reply, result.runner) : infoOf(worker, result.runner);
  });

  app.patch<ByName>('/connectors/:name/config', async ({ params: { name }, body }) =>
    infoOf(
      worker,
      await worker.update(name, ({ stored }) => withName(patched(worker, stored.config, body), name)),
    ),
  );
}
