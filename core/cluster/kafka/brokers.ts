import { setMaxListeners } from 'node:events';
import { sleep, TransientError } from '../../sdk/index.js';
import type { Decoded, Encodable, Schema } from '../../wire/codec/index.js';
import { type Call, findCoordinator } from './apis.js';
import { Connection } from './connection.js';
import { errorOf, isKafkaError, isPassing, type KafkaError } from './errors.js';
import { type Security, securityOf } from './security.js';
import { type Address, type ConnectionSettings, describeAddress } from './settings.js';

const MAX_IDLE_PER_BROKER = 4;
const FIRST_BACKOFF_MS = 2;
const COORDINATOR_TYPES = { group: 0, transaction: 1 };
const REPLICATION_KEYS = {
  group: 'offsets.topic.replication.factor',
  transaction: 'transaction.state.log.replication.factor',
};

export interface Node extends Address {
  readonly nodeId: number;
  readonly rack: string | null;
}

export interface Coordinated {
  readonly type: keyof typeof COORDINATOR_TYPES;
  readonly key: string;
}

export interface CallOptions {
  /** Left out, request.timeout.ms. */
  readonly timeoutMs?: number;
  /** Fails the call at once. */
  readonly signal?: AbortSignal | undefined;
}

/** Hears of each passing fault, and of how long the faults have lasted. It throws to give up. */
export type Patience = (error: KafkaError, troubledMs: number) => void;

export function upTo(limitMs: number): Patience {
  const deadline = performance.now() + limitMs;
  return (error) => {
    if (performance.now() >= deadline) throw error;
  };
}

/**
 * One client's connections to a cluster. A broker answers a connection's requests one at a time, so each call has a
 * connection to itself: a heartbeat never waits behind a fetch or a join.
 */
export class Brokers {
  /** The brokers that were alive when the cluster last said. */
  nodes: readonly Node[] = [];
  readonly #idle = new Map<string, Connection[]>();
  readonly #busy = new Set<Connection>();
  readonly #coordinators = new Map<string, Address>();
  readonly #closed = new AbortController();
  #security: Promise<Security> | undefined;
  #turn = 0;
  #usual: Address | undefined;

  constructor(readonly settings: ConnectionSettings) {
    setMaxListeners(0, this.closed);
  }

  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  /** Lends a connection, for calls that must reach the broker in order. */
  async using<T>(
    address: Address,
    work: (connection: Connection) => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    const security = await (this.#security ??= securityOf(this.settings));
    this.closed.throwIfAborted();
    const name = describeAddress(address);
    const idle = this.#idle.get(name)?.filter(({ isOpen }) => isOpen) ?? [];
    const ready = idle.pop();
    this.#idle.set(name, idle);
    const connection = ready ?? new Connection(address, this.settings, security);
    const cancel = (): void => connection.close('the call was given up');
    this.#busy.add(connection);
    signal?.addEventListener('abort', cancel);
    try {
      if (!ready) await connection.open();
      if (signal?.aborted) cancel();
      return await work(connection);
    } finally {
      signal?.removeEventListener('abort', cancel);
      this.#busy.delete(connection);
      const spare = this.#idle.get(name);
      if (spare && spare.length < MAX_IDLE_PER_BROKER) spare.push(connection);
      else connection.close();
    }
  }

  call<Q extends Schema, R extends Schema>(
    address: Address,
    api: Call<Q, R>,
    request: NoInfer<Encodable<Q>>,
    { timeoutMs = this.settings['request.timeout.ms'], signal }: CallOptions = {},
  ): Promise<Decoded<R>> {
    return this.using(address, (connection) => connection.call(api, request, timeoutMs), signal);
  }

  /** Keeps to one broker while it answers, so that what it says of the cluster never goes back in time. */
  async callAny<Q extends Schema, R extends Schema>(
    api: Call<Q, R>,
    request: NoInfer<Encodable<Q>>,
    options?: CallOptions,
  ): Promise<Decoded<R>> {
    const known = [...this.nodes, ...this.settings['bootstrap.servers']];
    const all = [...new Map(known.map((address) => [describeAddress(address), address])).values()];
    const first = this.#turn % all.length;
    const others = [...all.slice(first), ...all.slice(0, first)];
    let fault: unknown;
    for (const address of new Set([this.#usual ?? [], others].flat())) {
      try {
        const response = await this.call(address, api, request, options);
        this.#usual = address;
        return response;
      } catch (error) {
        if (!isPassing(error) || options?.signal?.aborted) throw error;
        this.askAnother();
        fault ??= error;
      }
    }
    throw fault;
  }

  /** The usual broker may be cut off from the rest, and know nothing new. */
  askAnother(): void {
    this.#usual = undefined;
    this.#turn++;
  }

  /** `read` throws the refusals in the response, so that a coordinator that has moved is looked for again. */
  async callCoordinator<Q extends Schema, R extends Schema, T>(
    { type, key }: Coordinated,
    api: Call<Q, R>,
    request: NoInfer<Encodable<Q>>,
    read: (response: Decoded<R>) => T,
    options?: CallOptions,
  ): Promise<T> {
    const id = `${type} ${key}`;
    let address = this.#coordinators.get(id);
    if (!address) {
      const wanted = { key, keyType: COORDINATOR_TYPES[type], coordinatorKeys: [] };
      const found = await this.callAny(findCoordinator, wanted, options);
      if (found.errorCode !== 0) this.askAnother();
      const error = errorOf(found, `serve ${type} "${key}"`);
      if (isKafkaError(error, 'COORDINATOR_NOT_AVAILABLE'))
        error.message += ` A new cluster needs as many brokers as its ${REPLICATION_KEYS[type]}.`;
      if (error) throw error;
      if (this.#coordinators.size >= 1000) this.#coordinators.clear();
      this.#coordinators.set(id, (address = { host: found.host, port: found.port }));
    }
    try {
      return read(await this.call(address, api, request, options));
    } catch (error) {
      if (isPassing(error) && !isKafkaError(error, 'CONCURRENT_TRANSACTIONS')) this.#coordinators.delete(id);
      throw error;
    }
  }

  /** Tries again after each passing fault, for as long as `patience` lets it. */
  async persist<T>(patience: Patience, attempt: (isRetry: boolean) => Promise<T>): Promise<T> {
    const began = performance.now();
    for (let backoffMs = FIRST_BACKOFF_MS; ; backoffMs *= 1.5) {
      try {
        return await attempt(backoffMs > FIRST_BACKOFF_MS);
      } catch (error) {
        this.closed.throwIfAborted();
        if (!isPassing(error)) throw error;
        patience(error, performance.now() - began);
      }
      await sleep(Math.min(backoffMs, this.settings['retry.backoff.max.ms']), this.closed);
    }
  }

  /** Fails every call, now and later. */
  close(): void {
    this.#closed.abort(new TransientError('The connection to Kafka has been closed.'));
    for (const connection of [...this.#busy, ...[...this.#idle.values()].flat()]) connection.close();
    this.#idle.clear();
  }
}
