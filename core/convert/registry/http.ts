import { Agent, ProxyAgent, type Dispatcher } from 'undici';
import {
  codeOf,
  FatalError,
  messageOf,
  tlsOptionsFrom,
  TransientError,
  type RegistryRequest,
  type RegistryResponse,
} from '../../sdk/index.js';
import { isOverloaded, type Transport } from './client.js';
import type { RegistrySettings } from './settings.js';
import { baseOf, loginIn } from './urls.js';

const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json';
const MAX_ANSWER_BYTES = 16 * 2 ** 20;
const MAX_REDIRECTS = 3;
/** Faults of certificates and of the handshake, which waiting does not mend. */
const TLS_FAULT = /CERT|^ERR_SSL_|^UNABLE_TO_(GET|VERIFY)/;

/** A registry on the network. `prefix` is only for messages. */
export async function httpTransport(settings: RegistrySettings, prefix: string): Promise<Transport> {
  const urls = settings['schema.registry.url'];
  const send = await sender(settings);
  let current = 0;

  async function exchange(url: URL, { method, path, body }: RegistryRequest): Promise<RegistryResponse> {
    const headers = {
      accept: `${MEDIA_TYPE}, application/json`,
      ...(body !== undefined && { 'content-type': MEDIA_TYPE }),
      ...Object.fromEntries(settings['request.header.<name>']),
      ...authorization(settings, url),
    };
    let target = new URL(baseOf(url) + path);
    for (let redirects = 0; ; redirects++) {
      const answer = await send(target, { method, headers, body });
      const text = await answer.body.text();
      const { location } = answer.headers;
      if (answer.statusCode < 300 || answer.statusCode >= 400 || typeof location !== 'string')
        return { status: answer.statusCode, body: text };
      target = new URL(location, target);
      if (target.origin !== url.origin || redirects === MAX_REDIRECTS) {
        throw new FatalError(
          `The schema registry at ${baseOf(url)} redirects to ${target.origin}, and that is not followed. ` +
            `If it is the registry, put it in ${prefix}schema.registry.url.`,
        );
      }
    }
  }

  function classify(error: unknown, url: URL): Error {
    if (error instanceof FatalError) return error;
    const code = codeOf(error) ?? '';
    const about = `The schema registry at ${baseOf(url)}`;
    if (code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE')
      return new FatalError(
        `${about} sent an answer of more than 16 MiB. Check ${prefix}schema.registry.url.`,
      );
    if (code === 'UND_ERR_INVALID_ARG')
      return new FatalError(
        `A header cannot be sent. Check ${prefix}bearer.auth.token and ${prefix}request.header.*.`,
      );
    if (TLS_FAULT.test(code)) {
      return new FatalError(
        `${about} cannot be reached over TLS (${code}). Check ${prefix}schema.registry.ssl.truststore.location and, ` +
          `if it asks for a certificate, ${prefix}schema.registry.ssl.keystore.location.`,
      );
    }
    return new TransientError(
      `${about} cannot be reached: ${messageOf(error)}. Check ${prefix}schema.registry.url, or remove it to use the embedded registry.`,
    );
  }

  return {
    name: `The schema registry at ${urls.map(baseOf).join(', ')}`,
    /** Starts with the URL that answered last. A fault is lasting only if it is so at every URL. */
    async call(request) {
      const faults: Error[] = [];
      let overloaded: RegistryResponse | undefined;
      for (const url of [...urls.slice(current), ...urls.slice(0, current)]) {
        try {
          const response = await exchange(url, request);
          if (isOverloaded(response.status)) {
            overloaded = response;
            continue;
          }
          current = urls.indexOf(url);
          return response;
        } catch (error) {
          faults.push(classify(error, url));
        }
      }
      if (overloaded) return overloaded;
      const Kind = faults.every((fault) => fault instanceof FatalError) ? FatalError : TransientError;
      throw new Kind(faults.map(messageOf).join(' '));
    },
  };
}

function authorization(settings: RegistrySettings, url: URL): { authorization?: string } {
  const { 'bearer.auth.token': token, 'basic.auth.user.info': given } = settings;
  if (token !== undefined) return { authorization: `Bearer ${token}` };
  const login = settings['basic.auth.credentials.source'] === 'URL' ? (loginIn(url) ?? given) : given;
  return login === undefined ? {} : { authorization: `Basic ${Buffer.from(login).toString('base64')}` };
}

type Send = (
  target: URL,
  request: { method: RegistryRequest['method']; headers: Record<string, string>; body: string | undefined },
) => Promise<Dispatcher.ResponseData>;

async function sender(settings: RegistrySettings): Promise<Send> {
  const { 'http.connect.timeout.ms': timeout, 'http.read.timeout.ms': readMs, 'proxy.host': host } = settings;
  const connect = { ...(await tlsOptionsFrom(settings, 'schema.registry.')), timeout };
  const limits = { headersTimeout: readMs, bodyTimeout: readMs, maxResponseSize: MAX_ANSWER_BYTES };
  const proxy = host === undefined ? undefined : `http://${host}:${settings['proxy.port']}`;
  const direct = new Agent({ ...limits, connect });
  const tunnel =
    proxy && new ProxyAgent({ ...limits, uri: proxy, requestTls: connect, proxyTls: { timeout } });
  return (target, { method, headers, body }) => {
    // Requests are rare, and nothing closes a converter, so no connection is kept.
    const common = { method, body, reset: true };
    // As Java does, plain HTTP goes to a proxy as a whole URL: many allow tunnels only for TLS.
    if (proxy && target.protocol === 'http:')
      return direct.request({
        ...common,
        origin: proxy,
        path: target.href,
        headers: { ...headers, host: target.host },
      });
    return (tunnel || direct).request({
      ...common,
      origin: target.origin,
      path: target.pathname + target.search,
      headers,
    });
  };
}
