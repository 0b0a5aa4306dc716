import type { FastifyInstance } from 'fastify';
import type { Services } from '../runtime/services.js';
import { fail } from './failure.js';
import type { ByName } from './request.js';

const DISABLED = 'Topic tracking is disabled.';

/** The topics that a connector has used. As in Connect, a name that no connector has is no error. */
export function trackingRoutes(app: FastifyInstance, { settings, statuses }: Services): void {
  app.get<ByName>('/connectors/:name/topics', async ({ params: { name } }, reply) =>
    settings['topic.tracking.enable']
      ? { [name]: { topics: statuses.topicsOf(name) } }
      : fail(reply, 403, DISABLED),
  );

  app.put<ByName>('/connectors/:name/topics/reset', async ({ params }, reply) => {
    if (!settings['topic.tracking.enable']) return fail(reply, 403, DISABLED);
    if (!settings['topic.tracking.allow.reset']) return fail(reply, 403, 'Topic tracking reset is disabled.');
    statuses.forgetTopics(params.name);
    await statuses.flush();
    return reply.code(202).send();
  });
}
