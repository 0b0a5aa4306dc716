import Fastify, { type FastifyError, type FastifyInstance, type FastifyReply } from 'fastify';
import type { Logger } from 'pino';
import { RefusedError } from '../../core/cluster/cluster.js';
import { messageOf } from '../../core/sdk/index.js';
import { parseJsonDocument } from '../runtime/config/json-text.js';
import { InvalidConfigError } from '../runtime/config/validate.js';
import { UnusableOffsetError } from '../runtime/connector-offsets.js';
import { VERSION } from '../runtime/version.js';
import type { Worker } from '../runtime/worker.js';
import { connectorRoutes } from './connector-routes.js';
import { groupRoutes } from './group-routes.js';
import { lifecycleRoutes } from './lifecycle-routes.js';
import { offsetRoutes } from './offset-routes.js';
import { registryRoutes } from './registry-routes.js';
import { invalid } from './request.js';
import { topicRoutes } from './topic-routes.js';

const MAX_BODY_BYTES = 2 ** 20;
/** Connect's own limit on a request. */
const REQUEST_TIMEOUT_MS = 90_000;

const STATUS: Record<RefusedError['kind'], number> = {
  invalid: 400,
  'not-found': 404,
  conflict: 409,
  unavailable: 503,
  'no-room': 507,
};

function fail(reply: FastifyReply, status: number, message: string): FastifyReply {
  return reply.code(status).send({ error_code: status, message });
}

function describeInvalid({ problems, message }: InvalidConfigError): string {
  const advice = 'You can also find the above list of errors with the command `headrace validate`';
  return `Connector configuration is invalid and contains the following ${problems.length} error(s):\n${message}\n${advice}`;
}

/** The REST API of a worker. It is not yet listening. */
export function restServer(worker: Worker, log: Logger): FastifyInstance {
  const app = Fastify({
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: REQUEST_TIMEOUT_MS,
    forceCloseConnections: true,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 4096 },
    frameworkErrors: (error, _request, reply: FastifyReply) => void fail(reply, 400, error.message),
  });

  // JSON only: a web page can post a form or plain text to another origin without asking, but not JSON.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser(
    'application/json',
    { parseAs: 'buffer' },
    async (_request: unknown, body: Buffer) => {
      try {
        return body.length === 0 ? undefined : parseJsonDocument(body);
      } catch (error) {
        throw invalid(`The request body ${messageOf(error)}`);
      }
    },
  );

  app.setNotFoundHandler((_request, reply) => fail(reply, 404, 'HTTP 404 Not Found'));
  app.setErrorHandler((error: FastifyError, request, reply) => {
    if (error instanceof InvalidConfigError) return fail(reply, 400, describeInvalid(error));
    if (error instanceof RefusedError) return fail(reply, STATUS[error.kind], error.message);
    // The caller's mistake, but Connect answers it so.
    if (error instanceof UnusableOffsetError) return fail(reply, 500, error.message);
    if (error.statusCode === 415)
      return fail(reply, 415, 'Send the body with "Content-Type: application/json".');
    if (error.statusCode === 413)
      return fail(reply, 413, `The request body is over ${request.routeOptions.bodyLimit} bytes.`);
    if (error.statusCode === undefined)
      log.error(`${request.method} ${request.routeOptions.url} failed: ${error.stack}`);
    return fail(reply, error.statusCode ?? 500, error.message);
  });

  app.get('/', async () => ({ version: VERSION, commit: 'unknown', kafka_cluster_id: worker.cluster.id }));
  app.get('/health', async (_request, reply) =>
    worker.isRunning
      ? { status: 'healthy', message: 'Worker has completed startup and is ready to handle requests.' }
      : reply.code(503).send({ status: 'starting', message: 'Worker is not running its connectors.' }),
  );
  const workerId = (): string =>
    app.server.listening ? app.listeningOrigin.replace('http://', '') : 'not running';
  connectorRoutes(app, worker, workerId);
  lifecycleRoutes(app, worker, workerId);
  offsetRoutes(app, worker);
  topicRoutes(app, worker.cluster);
  groupRoutes(app, worker.cluster);
  registryRoutes(app, worker.registry);
  return app;
}
