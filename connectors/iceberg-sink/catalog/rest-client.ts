import { Agent, request } from 'undici';
import {
  codeOf,
  FatalError,
  isStruct,
  messageOf,
  parseJson,
  stringifyJson,
  type Struct,
  TransientError,
} from '../../../core/sdk/index.js';
import type { CatalogSettings } from './config.js';

const TIMEOUT_MS = 60_000;
const MAX_ANSWER_BYTES = 128 * 2 ** 20;
/** Faults of certificates and of the handshake, which waiting does not mend. */
const TLS_FAULT = /CERT|^ERR_SSL_|^UNABLE_TO_(GET|VERIFY)/;
/** 419 is the protocol's own status for a token that has run out. */
const NOT_LOGGED_IN = [401, 419];

export interface Answer {
  readonly status: number;
  readonly body: Struct;
}

/** Logs in to a REST catalog and exchanges JSON with it. It follows no redirect, so a login goes nowhere else. */
export class RestClient {
  readonly #settings: CatalogSettings;
  readonly #uri: string;
  readonly #agent = new Agent({
    headersTimeout: TIMEOUT_MS,
    bodyTimeout: TIMEOUT_MS,
    maxResponseSize: MAX_ANSWER_BYTES,
  });
  #token: { readonly text: string; readonly renewAt: number } | undefined;

  constructor(settings: CatalogSettings) {
    this.#settings = settings;
    this.#uri = settings['iceberg.catalog.uri'] ?? '';
    const text = settings['iceberg.catalog.token'];
    if (text !== undefined) this.#token = { text, renewAt: Infinity };
  }

  /** A GET, or with a body a POST. */
  async send(path: string, body?: Struct): Promise<Answer> {
    const attempt = async (): Promise<Answer> => {
      const headers = { 'content-type': 'application/json', ...(await this.#authorization()) };
      return this.#exchange(`${this.#uri}/v1/${path}`, headers, body && stringifyJson(body));
    };
    const answer = await attempt();
    if (!NOT_LOGGED_IN.includes(answer.status) || !this.#settings['iceberg.catalog.credential'])
      return answer;
    this.#token = undefined;
    return attempt();
  }

  /** The error for an answer that the caller did not expect. `doing` completes "could not …". */
  failure(doing: string, { status, body }: Answer): Error {
    const reason = isStruct(body.error) ? body.error.message : (body.error_description ?? body.error);
    const said = typeof reason === 'string' ? `${status}: ${reason.slice(0, 500)}` : status;
    const message = `The catalog at ${this.#uri} could not ${doing} (${said}).`;
    if (status >= 500 || status === 408 || status === 429) return new TransientError(message);
    const cure = [...NOT_LOGGED_IN, 403].includes(status)
      ? 'Check iceberg.catalog.credential or iceberg.catalog.token, and what it is allowed to do.'
      : 'Check iceberg.catalog.uri, iceberg.catalog.warehouse and the name of the table.';
    return new FatalError(`${message} ${cure}`);
  }

  close(): Promise<void> {
    return this.#agent.destroy();
  }

  async #authorization(): Promise<{ authorization?: string }> {
    const credential = this.#settings['iceberg.catalog.credential'];
    if (credential && Date.now() >= (this.#token?.renewAt ?? 0)) await this.#logIn(credential);
    if (this.#token) return { authorization: `Bearer ${this.#token.text}` };
    const user = this.#settings['iceberg.catalog.rest.auth.basic.username'];
    const login = `${user}:${this.#settings['iceberg.catalog.rest.auth.basic.password'] ?? ''}`;
    return user === undefined ? {} : { authorization: `Basic ${Buffer.from(login).toString('base64')}` };
  }

  async #logIn(credential: string): Promise<void> {
    const colon = credential.indexOf(':');
    const form = new URLSearchParams({
      grant_type: 'client_credentials',
      ...(colon >= 0 && { client_id: credential.slice(0, colon) }),
      client_secret: credential.slice(colon + 1),
    });
    for (const name of ['scope', 'audience', 'resource'] as const) {
      const value = this.#settings[`iceberg.catalog.${name}`];
      if (value !== undefined) form.set(name, value);
    }
    const url = this.#settings['iceberg.catalog.oauth2-server-uri'] ?? `${this.#uri}/v1/oauth/tokens`;
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    const answer = await this.#exchange(url, headers, form.toString());
    const { access_token: text, expires_in: seconds } = answer.body;
    if (typeof text !== 'string')
      throw this.failure('give a token', answer.status === 400 ? { ...answer, status: 401 } : answer);
    this.#token = { text, renewAt: typeof seconds === 'number' ? Date.now() + seconds * 900 : Infinity };
  }

  async #exchange(url: string, headers: Record<string, string>, body: string | undefined): Promise<Answer> {
    try {
      const answer = await request(url, {
        dispatcher: this.#agent,
        method: body === undefined ? 'GET' : 'POST',
        headers: { ...Object.fromEntries(this.#settings['iceberg.catalog.header.<name>']), ...headers },
        body,
      });
      return { status: answer.statusCode, body: objectIn(await answer.body.text()) };
    } catch (cause) {
      const code = codeOf(cause) ?? '';
      const message = `No answer from ${new URL(url).origin}: ${messageOf(cause)}.`;
      if (TLS_FAULT.test(code))
        throw new FatalError(`${message} For a private CA, set NODE_EXTRA_CA_CERTS.`, { cause });
      if (code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE')
        throw new FatalError(`${message} Expire the table's old snapshots.`, { cause });
      throw new (code === 'UND_ERR_INVALID_ARG' ? FatalError : TransientError)(message, { cause });
    }
  }
}

/** A proxy's error page is not JSON, and its status says enough. */
function objectIn(text: string): Struct {
  try {
    const value = parseJson(text);
    return isStruct(value) ? value : {};
  } catch {
    return {};
  }
}
