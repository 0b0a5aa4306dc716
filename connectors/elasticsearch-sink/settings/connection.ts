import {
  boolean,
  choice,
  custom,
  duration,
  integer,
  keyStoreSettings,
  MAX_TIMER_MS,
  secret,
  string,
  type ValuesOf,
} from '../../../core/sdk/index.js';
import { type NodeUrl, parseCloudId, parseNodeUrls, passwordsIn } from './node-urls.js';

const timeout = { min: 1, max: MAX_TIMER_MS };

function encodeApiKey(text: string): string {
  if (text.includes(':')) return Buffer.from(text).toString('base64');
  if (/^[\w+/-]+=*$/.test(text)) return text;
  throw new Error(
    'is neither id:key nor the encoded form of an API key. Give the key alone, without "ApiKey".',
  );
}

export const connectionSettings = {
  'connection.url': custom(
    { type: 'LIST', parse: parseNodeUrls, secrets: passwordsIn },
    {
      optional: true,
      help: 'Addresses of nodes of one cluster, such as http://localhost:9200. Required, unless connection.cloud.id is set.',
    },
  ),
  'connection.cloud.id': custom(
    { parse: parseCloudId },
    { optional: true, help: 'The cloud id of an Elastic Cloud deployment, in place of connection.url.' },
  ),
  'connection.username': string({ optional: true, help: 'User for basic login. Overrides one in the URL.' }),
  'connection.password': secret({ optional: true, help: 'Password for basic login.' }),
  'connection.api.key': custom(
    {
      type: 'PASSWORD',
      parse: encodeApiKey,
      secrets: (text) => [text, Buffer.from(text).toString('base64')],
    },
    {
      optional: true,
      help: 'An Elasticsearch API key, encoded or as id:key, in place of a user and password.',
    },
  ),
  'connection.compression': boolean({ default: false, help: 'Compress requests with gzip.' }),
  'elastic.security.protocol': choice(['PLAINTEXT', 'SSL'], {
    default: 'PLAINTEXT',
    help: 'SSL insists that connection.url is https.',
  }),
  ...keyStoreSettings('elastic.https.'),
  ...keyStoreSettings('connection.'),
  'connection.trust.all.certificates': boolean({
    default: false,
    help: "Accept any certificate, an impostor's too. A trust store is the safe way to use a private CA.",
  }),
  'proxy.host': string({ optional: true, help: 'An HTTP proxy through which connections are tunnelled.' }),
  'proxy.port': integer({ default: 8080, min: 1, max: 65_535, help: 'The port of that proxy.' }),
  'proxy.username': string({ optional: true, help: 'User for basic login to the proxy.' }),
  'proxy.password': secret({ optional: true, help: 'Password for basic login to the proxy.' }),

  'max.retries': integer({ default: 5, min: 0, help: 'Retries of a request before the task starts again.' }),
  'retry.backoff.ms': duration({ default: 100, help: 'Wait before the first retry. It doubles each time.' }),
  'connection.timeout.ms': duration({
    default: 1000,
    ...timeout,
    help: 'How long to wait for a connection.',
  }),
  'read.timeout.ms': duration({
    default: 30_000,
    ...timeout,
    help: 'How long to wait for an answer. It doubles each time that it runs out.',
  }),
  'flush.timeout.ms': duration({
    default: 180_000,
    min: 1,
    help: 'The longest wait for an answer, after which the task starts again.',
  }),
  'max.connection.idle.time.ms': duration({
    default: 60_000,
    min: -1,
    help: 'How long an unused connection stays open. With -1, until the server closes it.',
  }),
};

export type ConnectionSettings = ValuesOf<typeof connectionSettings>;

export function nodesOf(settings: ConnectionSettings): readonly NodeUrl[] {
  const cloud = settings['connection.cloud.id'];
  return cloud ? [cloud] : (settings['connection.url'] ?? []);
}

/** Undefined without a proxy, and null where `proxy.host` is no host. */
export function proxyOf(settings: ConnectionSettings): URL | null | undefined {
  const host = settings['proxy.host'];
  if (host === undefined) return undefined;
  const url = URL.parse(`${/^https?:\/\//i.test(host) ? '' : 'http://'}${host}:${settings['proxy.port']}`);
  if (url?.pathname !== '/' || url.username) return null;
  url.username = encodeURIComponent(settings['proxy.username'] ?? '');
  url.password = encodeURIComponent(settings['proxy.password'] ?? '');
  return url;
}
