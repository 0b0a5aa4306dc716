import { Client, Serializer, Transport } from '@elastic/elasticsearch';
import { MAX_TIMER_MS, parseJson, type TlsOptions } from '../../core/sdk/index.js';
import type { Settings } from './config.js';

/** The stock transport talks only to Elasticsearch, and only of its own major version. */
class AnyVendorTransport extends Transport {
  constructor(options: ConstructorParameters<typeof Transport>[0]) {
    super({ ...options, productCheck: undefined, vendoredHeaders: undefined });
  }
}

/** An index's `_meta` is read and written back, and the numbers in it are the user's. */
class ExactSerializer extends Serializer {
  override deserialize<T>(json: string): T {
    // The client lets its caller name the type; ours is always Value.
    return parseJson(json) as T;
  }
}

export function createClient(settings: Settings, tls: TlsOptions): Client {
  const {
    'connection.url': nodes,
    'connection.username': username,
    'connection.password': password,
  } = settings;
  const idle = settings['max.connection.idle.time.ms'];
  const idleMs = idle < 0 ? MAX_TIMER_MS : Math.min(Math.max(idle, 1), MAX_TIMER_MS);
  const agent = {
    keepAliveTimeout: idleMs,
    keepAliveMaxTimeout: idleMs,
    connectTimeout: settings['connection.timeout.ms'],
  };
  return new Client({
    nodes: nodes.map(({ address }) => address),
    auth: username && password ? { username, password } : nodes.find(({ login }) => login)?.login,
    agent,
    tls,
    compression: settings['connection.compression'],
    maxRetries: 0,
    maxResponseSize: 128 * 1024 * 1024,
    maxCompressedResponseSize: 16 * 1024 * 1024,
    enableMetaHeader: false,
    Transport: AnyVendorTransport,
    Serializer: ExactSerializer,
  });
}
