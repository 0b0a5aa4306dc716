import { stringify } from 'lossless-json';
import { codeOf, FatalError, messageOf, parseJson } from '../../../core/sdk/index.js';
import type { Api } from '../api.js';
import { UsageError } from '../exit.js';

/** Connect's own limit on a request, and a little more. */
const TIMEOUT_MS = 100_000;
const MAX_ANSWER_BYTES = 64 * 2 ** 20;

export class HttpError extends FatalError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function parseUrl(given: string, what: string): URL {
  const url = URL.parse(given.includes('://') ? given : `http://${given}`);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UsageError(`${what} must look like http://127.0.0.1:8083.`);
  return url;
}

export function withoutLogin(url: URL): string {
  return url.origin + url.pathname.replace(/\/$/, '');
}

/** The JSON API of another system. `login` is user:password; left out, the URL's. */
export function remoteApi(name: string, url: URL, login?: string): Api {
  const base = withoutLogin(url);
  const pair = login ?? (url.username && decodeURIComponent(`${url.username}:${url.password}`));
  const headers = {
    'content-type': 'application/json',
    ...(pair && { authorization: `Basic ${Buffer.from(pair).toString('base64')}` }),
  };
  return async <T>(...[method, segments, { body, query } = {}]: Parameters<Api>): Promise<T> => {
    const path = `/${segments.map(encodeURIComponent).join('/')}`;
    const where = `${name} at ${base}`;
    let status: number;
    let text: string;
    try {
      const response = await fetch(base + path + (query ? `?${query}` : ''), {
        method,
        headers,
        body: stringify(body),
        redirect: 'error',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      [status, text] = [response.status, await boundedText(response)];
    } catch (error) {
      const cause = error instanceof Error ? (error.cause ?? error) : error;
      throw new FatalError(`${where} does not answer (${codeOf(cause) ?? messageOf(cause)}).`);
    }
    if (status === 401)
      throw new HttpError(status, `${where} wants a login. Put it in the URL, as http://user:password@host.`);
    let answer: (T & { message?: string }) | undefined;
    try {
      answer = text === '' ? undefined : (parseJson(text) as typeof answer);
    } catch {
      throw new HttpError(
        status,
        `${where} answers ${path} with something that is not JSON (HTTP ${status}). Check the address.`,
      );
    }
    if (status < 300) return answer as T;
    throw new HttpError(status, `${where}, ${method} ${path}: ${answer?.message ?? `HTTP ${status}`}`);
  };
}

async function boundedText({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    if ((bytes += chunk.length) > MAX_ANSWER_BYTES)
      throw new Error(`its answer is over ${MAX_ANSWER_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
