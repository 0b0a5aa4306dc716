import type { FastifyError, FastifyReply } from 'fastify';
import type { Logger } from 'pino';
import { RefusedError } from '../../core/cluster/cluster.js';
import { InvalidConfigError } from '../runtime/config/validate.js';
import { UnusableOffsetError } from '../runtime/connector-offsets.js';

const STATUS: Record<RefusedError['kind'], number> = {
  invalid: 400,
  'not-found': 404,
  conflict: 409,
  unavailable: 503,
  'no-room': 507,
};

export function fail(reply: FastifyReply, status: number, message: string): FastifyReply {
  return reply.code(status).send({ error_code: status, message });
}

function describeInvalid({ problems, message }: InvalidConfigError): string {
  const advice = 'You can also find the above list of errors with the command `headrace validate`';
  return `Connector configuration is invalid and contains the following ${problems.length} error(s):\n${message}\n${advice}`;
}

export function answerError(error: FastifyError, reply: FastifyReply, log: Logger): FastifyReply {
  const { method, routeOptions } = reply.request;
  if (error instanceof InvalidConfigError) return fail(reply, 400, describeInvalid(error));
  if (error instanceof RefusedError) return fail(reply, STATUS[error.kind], error.message);
  // The caller's mistake, but Connect answers it so.
  if (error instanceof UnusableOffsetError) return fail(reply, 500, error.message);
  if (error.statusCode === 415)
    return fail(reply, 415, 'Send the body with "Content-Type: application/json".');
  if (error.statusCode === 413)
    return fail(reply, 413, `The request body is over ${routeOptions.bodyLimit} bytes.`);
  if (error.statusCode === undefined) log.error(`${method} ${routeOptions.url} failed: ${error.stack}`);
  return fail(reply, error.statusCode ?? 500, error.message);
}
