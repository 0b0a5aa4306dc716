import { codeOf, FatalError, messageOf, TransientError } from '../../core/sdk/index.js';

/** Before version 7, Redis wraps an error that a script met, and puts a dash before its code. */
const PASSING =
  /(?:^|: -|because of: )(?:LOADING|READONLY|OOM|BUSY|MISCONF|MASTERDOWN|NOREPLICAS|NOSCRIPT|UNBLOCKED)\b|^ERR max number of clients/;
const LOGIN = /^(?:WRONGPASS|NOAUTH|ERR (?:invalid password|AUTH|Client sent AUTH))/;
const DISTRUST = /CERT|SELF_SIGNED|UNABLE_TO_|^ERR_SSL_|^ERR_TLS_/;

export function isReply(error: unknown): error is Error {
  return error instanceof Error && error.name === 'ReplyError';
}

/** For an error that Redis answered with. It is not kept as the cause, since it holds the command's arguments. */
export function replyError(server: string, error: Error): Error {
  // An aborted transaction says only that something went wrong before.
  const first: unknown =
    'previousErrors' in error && Array.isArray(error.previousErrors) && error.previousErrors[0];
  const { message } = isReply(first) ? first : error;
  if (PASSING.test(message)) return new TransientError(`${server} cannot serve for now: ${message}`);
  if (LOGIN.test(message))
    return new FatalError(
      `${server} refused the login: ${message} (redis.url, redis.username, redis.password)`,
    );
  return new FatalError(`${server} refused a command: ${message}${cureFor(message)}`);
}

function cureFor(message: string): string {
  if (message.includes('DB index')) return '. Name a database that it has (redis.url)';
  if (message.includes('WRONGTYPE'))
    return ". Something other than BullMQ uses this queue's keys (queue.prefix)";
  return /NOPERM|can't (?:run|access)/.test(message)
    ? '. The user must be able to run scripts, and to read and write the keys under queue.prefix.'
    : '';
}

export function connectionError(server: string, error: unknown): Error {
  return DISTRUST.test(codeOf(error) ?? '')
    ? new FatalError(`TLS with ${server} failed: ${messageOf(error)} (redis.url, redis.ssl.*)`)
    : new TransientError(`There is no connection to ${server}: ${messageOf(error)}`);
}
