import net from 'node:net';
import tls from 'node:tls';
import KafkaJsConnection from 'kafkajs/src/network/connection.js';
import { codeOf, FatalError, messageOf } from '../../sdk/index.js';
import { frameOf, skipHeaderTags } from '../../wire/codec/header.js';
import type { Decoded, Encodable, Schema } from '../../wire/codec/index.js';
import { ProtocolError, Reader } from '../../wire/codec/reader.js';
import { apiVersions, type Call } from './apis.js';
import { KafkaError } from './errors.js';
import type { Security } from './security.js';
import { type Address, type ConnectionSettings, describeAddress } from './settings.js';

const KEEP_ALIVE_MS = 60_000;
/** A login is renewed within this last part of its life. */
const RENEWAL_SHARE = 0.15;
const SILENT = { namespace: (): object => SILENT, debug() {}, info() {}, warn() {}, error() {} };
const CERTIFICATE_FAULT = /CERT|UNABLE_TO_(VERIFY|GET_ISSUER)/;

/** The metadata of a large cluster has more elements than a request to the embedded broker may. */
class ResponseReader extends Reader {
  override admit(count: number): number {
    if (count < 0 || count > this.remaining) throw new ProtocolError('an array does not fit in its response');
    return count;
  }
}

/**
 * One connection to one broker. kafkajs frames it, matches answers to requests, logs in and renews the login. The
 * requests are encoded here, because kafkajs has no topic ids and cannot send or return batches as they are.
 */
export class Connection {
  readonly #name: string;
  readonly #settings: ConnectionSettings;
  readonly #security: Security;
  readonly #inner: KafkaJsConnection;
  readonly #versions = new Map<number, { minVersion: number; maxVersion: number }>();
  #socket: net.Socket | undefined;
  #failure: Error | undefined;

  constructor(address: Address, settings: ConnectionSettings, security: Security) {
    this.#name = describeAddress(address);
    this.#settings = settings;
    this.#security = security;
    const inner = (this.#inner = new KafkaJsConnection({
      ...address,
      clientId: settings['client.id'],
      logger: SILENT,
      sasl: security.sasl,
      socketFactory: ({ onConnect }) => this.#dial(address, onConnect),
      connectionTimeout: settings['socket.connection.setup.timeout.ms'],
      enforceRequestTimeout: false,
    }));
    // Nothing is ever queued, and this would wake the thread each millisecond to see so.
    inner.requestQueue.scheduleCheckPendingRequests = () => {};
    const processData = inner.processData.bind(inner);
    inner.processData = (data) => {
      try {
        processData(data);
      } catch {
        this.close("its answer is not Kafka's");
      }
    };
  }

  get isOpen(): boolean {
    return this.#failure === undefined;
  }

  async open(): Promise<void> {
    const limitMs = this.#settings['socket.connection.setup.timeout.ms'];
    const timer = setTimeout(() => this.close(`no answer within ${limitMs} ms`), limitMs);
    try {
      await this.#inner.connect();
      for (const { apiKey, ...range } of (await this.#greet()).apiKeys) this.#versions.set(apiKey, range);
      this.#inner.setVersions(Object.fromEntries(this.#versions));
      this.#inner.setSupportAuthenticationProtocol(true);
      await this.#logIn();
    } catch (error) {
      throw this.#fail(error);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Calls may overlap, and reach the broker in their order. One that fails takes the connection with it. */
  async call<Q extends Schema, R extends Schema>(
    api: Call<Q, R>,
    request: Encodable<Q>,
    timeoutMs: number,
  ): Promise<Decoded<R>> {
    const timer = setTimeout(() => this.close(`no answer to ${api.name} within ${timeoutMs} ms`), timeoutMs);
    try {
      await this.#logIn();
      const { minVersion = 0, maxVersion = -1 } = this.#versions.get(api.key) ?? {};
      const version = Math.min(maxVersion, api.versions[1]);
      return await this.#exchange(api, version < minVersion ? -1 : version, request);
    } catch (error) {
      throw this.#fail(error);
    } finally {
      clearTimeout(timer);
    }
  }

  close(reason = 'the connection was closed'): void {
    this.#fail(new Error(reason));
  }

  #dial({ host, port }: Address, onConnect: () => void): net.Socket {
    const { tls: options } = this.#security;
    const socket = options
      ? tls.connect({ host, port, servername: net.isIP(host) ? undefined : host, ...options }, onConnect)
      : net.connect({ host, port }, onConnect);
    socket.on('error', (error) => this.#fail(error));
    for (const event of ['end', 'close']) socket.on(event, () => this.close('it closed the connection'));
    return (this.#socket = socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS));
  }

  #greet(): Promise<Decoded<typeof apiVersions.response>> {
    return this.#exchange(apiVersions, 2, { clientSoftwareName: '', clientSoftwareVersion: '' });
  }

  async #logIn(): Promise<void> {
    const { sasl } = this.#security;
    if (!sasl) return;
    await this.#inner.authenticate().catch((error: unknown) => {
      const user = 'username' in sasl ? sasl.username : '';
      const why = messageOf(error)
        .replace(/^.*authentication failed: /, '')
        .replace(/\.$/, '');
      throw new FatalError(
        `Kafka at ${this.#name} refused the login of "${user}": ${why}. Check sasl.jaas.config, sasl.mechanism and security.protocol.`,
      );
    });
    // With kafkajs's fixed ten seconds, a short login would be renewed for every request, which brokers refuse.
    this.#inner.reauthenticationThreshold = Math.ceil(this.#inner.sessionLifetime.toNumber() * RENEWAL_SHARE);
  }

  async #exchange<Q extends Schema, R extends Schema>(
    api: Call<Q, R>,
    apiVersion: number,
    request: Encodable<Q>,
  ): Promise<Decoded<R>> {
    if (this.#failure) throw this.#failure;
    const codec = api.at(apiVersion);
    if (!codec)
      throw new FatalError(`The broker at ${this.#name} lacks ${api.name} as Kafka 3.9 and 4 have it.`);
    const correlationId = this.#inner.nextCorrelationId();
    const clientId = Buffer.from(this.#settings['client.id']);
    const chunks = frameOf((writer) => {
      writer.int16(api.key);
      writer.int16(apiVersion);
      writer.int32(correlationId);
      writer.int16(clientId.length);
      writer.raw(clientId);
      if (codec.flexible) writer.varint(0);
      codec.request.write(writer, request);
    });
    const { payload } = await new Promise<{ payload: Buffer }>((resolve, reject) =>
      this.#inner.requestQueue.push({
        entry: { apiKey: api.key, apiName: api.name, apiVersion, correlationId, resolve, reject },
        expectResponse: true,
        sendRequest: () => {
          this.#socket?.cork();
          for (const chunk of chunks) this.#socket?.write(chunk);
          this.#socket?.uncork();
        },
      }),
    );
    const reader = new ResponseReader(payload);
    if (codec.flexible) skipHeaderTags(reader);
    return codec.response.read(reader);
  }

  /** The first fault is the one that every caller hears of. */
  #fail(error: unknown): Error {
    if (this.#failure) return this.#failure;
    this.#failure = this.#explained(error);
    // With an error, so that a `connect` in progress ends too.
    this.#socket?.destroy(this.#failure);
    this.#inner.rejectRequests(this.#failure);
    return this.#failure;
  }

  #explained(error: unknown): Error {
    if (error instanceof FatalError) return error;
    const code = codeOf(error) ?? '';
    if (code.startsWith('ERR_SSL_') && code.includes('ALERT'))
      return new FatalError(
        `Kafka at ${this.#name} refused the TLS connection (${code}). If it asks for a client certificate, check ssl.keystore.location.`,
      );
    if (CERTIFICATE_FAULT.test(code))
      return new FatalError(
        `The certificate of Kafka at ${this.#name} is not trusted: ${messageOf(error).trim()}. Check ssl.truststore.location and the host name.`,
      );
    const why = code.startsWith('ERR_SSL_') ? 'it does not speak TLS' : code || messageOf(error);
    return new KafkaError('NETWORK_EXCEPTION', `Kafka at ${this.#name} cannot be reached: ${why}.`);
  }
}
