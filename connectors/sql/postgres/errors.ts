import { DatabaseError } from 'pg';
import { codeOf, FatalError, messageOf, TransientError } from '../../../core/sdk/index.js';
import type { PostgresAddress } from './address.js';

/** SQLSTATEs: connection, rollback, resources, shutdown or cancel, I/O, a lock or object in use, read-only. */
const TRANSIENT_STATE = /^(08|40|53|57|58|55P03|55006|25006|25P03|72000)/;

const CURES: readonly (readonly [RegExp, string])[] = [
  [/^28P01/, 'Correct connection.user and connection.password.'],
  [/^28/, "Check connection.user, the sslmode in connection.url, and the server's pg_hba.conf."],
  [/^3D000/, 'Correct the database name in connection.url.'],
  [/^42501/, 'Grant that privilege to the role in connection.user, or use another role.'],
];

const TLS_REFUSAL = /CERT|SELF_SIGNED|UNABLE_TO_|^ERR_SSL|^ERR_OSSL/;

export function serverName({ host, port }: PostgresAddress): string {
  return `PostgreSQL at ${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function offersNoTls(error: unknown): boolean {
  return messageOf(error) === 'The server does not support SSL connections';
}

/** Turns what the driver threw into one line of the right kind. `doing` reads as "reading table x". */
export function classify(cause: unknown, address: PostgresAddress, doing: string): Error {
  if (cause instanceof FatalError || cause instanceof TransientError) return cause;
  const what = `${serverName(address)}, ${doing}: ${messageOf(cause).replace(/\s+/g, ' ').replace(/\.$/, '')}.`;
  const code = codeOf(cause) ?? '';
  if (cause instanceof DatabaseError) {
    if (TRANSIENT_STATE.test(code)) return new TransientError(what, { cause });
    const cure = CURES.find(([state]) => state.test(code))?.[1] ?? cause.hint;
    return new FatalError(cure ? `${what} ${cure}` : what, { cause });
  }
  if (offersNoTls(cause) || TLS_REFUSAL.test(code)) {
    return new FatalError(`${what} Check sslmode and sslrootcert in connection.url.`, { cause });
  }
  return new TransientError(`${what} Check that the server is up at the address in connection.url.`, {
    cause,
  });
}

export function isMissingTable(error: unknown): boolean {
  return error instanceof Error && codeOf(error.cause) === '42P01';
}
