import type { FastifyInstance } from 'fastify';
import type { Registry } from '../runtime/registry/registry.js';

export function registryRoutes(app: FastifyInstance, registry: Registry): void {
  app.get('/registry/*', async (request, reply) => {
    const { status, body } = await registry.call({
      method: 'GET',
      path: request.url.slice('/registry'.length),
    });
    return reply.code(status).send(body);
  });
}
