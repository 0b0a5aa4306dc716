import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { RegistryRequest } from '../../core/sdk/index.js';
import { decodeText } from '../runtime/config/json-text.js';
import { ROUTES } from '../runtime/registry/api/routes.js';
import { MAX_REQUEST_BYTES } from '../runtime/registry/limits.js';
import type { Registry } from '../runtime/registry/registry.js';
import { invalid } from './request.js';

const PREFIX = '/registry';
const METHODS = ['GET', 'POST', 'PUT', 'DELETE'] as const;

const PREFERRED_TYPE = 'application/vnd.schemaregistry.v1+json';
const ANSWER_TYPES = [PREFERRED_TYPE, 'application/vnd.schemaregistry+json', 'application/json'];
/** A web page can send none of these to another origin without asking. */
const BODY_TYPES = [...ANSWER_TYPES, 'application/octet-stream'];

/** The schema registry, under /registry and, since some clients drop a URL's path, at the root as well. */
export function registryRoutes(app: FastifyInstance, registry: Registry): void {
  void app.register(async (scope) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser(BODY_TYPES, { parseAs: 'buffer' }, async (_request: unknown, body: Buffer) => {
      const text = decodeText(body);
      if (text === undefined) throw invalid('The request body is not text in UTF-8.');
      return text;
    });

    const serve = (method: RegistryRequest['method'], prefix: string, path: string): void => {
      const handler = async (request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> => {
        const { status, body } = await registry.call({
          method,
          path: request.url.slice(prefix.length),
          body: typeof request.body === 'string' ? request.body : undefined,
        });
        const type = ANSWER_TYPES.find((each) => request.headers.accept?.includes(each)) ?? PREFERRED_TYPE;
        // As bytes, or Fastify would add a charset, which some clients compare and then refuse.
        return reply.code(status).header('content-type', type).send(Buffer.from(body));
      };
      scope.route({ method, url: prefix + path, bodyLimit: MAX_REQUEST_BYTES, handler });
    };

    for (const prefix of [PREFIX, '']) {
      for (const { method, path } of ROUTES) serve(method, prefix, path);
      for (const method of METHODS) serve(method, prefix, '/contexts/:context/*');
    }
    serve('GET', PREFIX, '');
  });
}
