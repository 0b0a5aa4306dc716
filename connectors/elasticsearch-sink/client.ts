import { Client, HttpConnection, Serializer, Transport } from '@elastic/elasticsearch';
import { MAX_TIMER_MS, parseJson, type TlsOptions, tlsOptionsFrom } from '../../core/sdk/index.js';
import { type ConnectionSettings, nodesOf, proxyOf } from './settings/connection.js';

type ClientOptions = ConstructorParameters<typeof Client>[0];

/** The stock transport talks only to Elasticsearch, and only of its own major version. */
class AnyVendorTransport extends Transport {
  constructor(options: ConstructorParameters<typeof Transport>[0]) {
    super({ ...options, productCheck: undefined, vendoredHeaders: undefined });
  }
}

/** An index's `_meta` is read and written back, and the numbers in it are the user's. */
class ExactSerializer extends Serializer {
  override deserialize<T>(json: string): T {
    // Of a bulk request that met no error, nothing more needs reading.
    const text = json.startsWith('{"errors":false,"items":') ? '{"errors":false}' : json;
    // The client lets its caller name the type; ours is always Value.
    return parseJson(text) as T;
  }
}

/** One for each node: a client's own pool goes on using a node that has stopped answering. */
export async function createClients(settings: ConnectionSettings): Promise<Client[]> {
  const tls = {
    ...(await tlsOptionsFrom(settings, 'connection.')),
    ...(await tlsOptionsFrom(settings, 'elastic.https.')),
    ...(settings['connection.trust.all.certificates'] && { rejectUnauthorized: false }),
  };
  return nodesOf(settings).map(
    ({ address }) =>
      new Client({
        node: address,
        auth: loginOf(settings),
        ...socketOptions(settings, tls),
        compression: settings['connection.compression'],
        maxRetries: 0,
        maxResponseSize: 128 * 1024 * 1024,
        maxCompressedResponseSize: 16 * 1024 * 1024,
        enableMetaHeader: false,
        // The default copies the request into each error, and makes a property of every byte of a bulk body.
        redaction: { type: 'remove' },
        Transport: AnyVendorTransport,
        Serializer: ExactSerializer,
      }),
  );
}

function loginOf(settings: ConnectionSettings): ClientOptions['auth'] {
  const {
    'connection.username': username,
    'connection.password': password,
    'connection.api.key': apiKey,
  } = settings;
  if (apiKey) return { apiKey };
  return username && password ? { username, password } : nodesOf(settings).find(({ login }) => login)?.login;
}

function socketOptions(settings: ConnectionSettings, tls: TlsOptions): ClientOptions {
  const idle = settings['max.connection.idle.time.ms'];
  const idleMs = idle < 0 ? MAX_TIMER_MS : Math.min(Math.max(idle, 1), MAX_TIMER_MS);
  const proxy = proxyOf(settings);
  if (proxy) return { tls, proxy, Connection: HttpConnection };
  const connectTimeout = settings['connection.timeout.ms'];
  const agent = { keepAliveTimeout: idleMs, keepAliveMaxTimeout: idleMs, connectTimeout };
  return { tls, agent };
}
