import { sleep } from '../../sdk/index.js';
import { slotId } from '../assignment.js';
import type { PartitionOffset, ReadChunk } from '../link/link.js';
import type { Node } from './brokers.js';
import { type Client, groupedBy } from './client.js';
import { failure, isKafkaError, isPassing } from './errors.js';
import { fetchFrom, type FetchOptions, type FetchResult } from './fetch.js';
import { QUIET_TROUBLE_MS } from './hold-ups.js';
import { slotName } from './metadata.js';

const RETRY_MS = 200;
/** After this, the leader is asked again which replica is nearest. It is Kafka's default metadata.max.age.ms. */
const REPLICA_LEASE_MS = 300_000;

export interface Arrivals {
  readonly chunks: ReadChunk[];
  /** The leader has said that it has no such offset. */
  readonly outOfRange: PartitionOffset[];
  /** The leader has lost records that were read, from the offset `at` on. */
  readonly diverged: { readonly from: PartitionOffset; readonly at: number }[];
}

/** Keeps one fetch under way at each broker that has some of a task's partitions, so a slow broker holds up no other. */
export class Fetcher {
  readonly #client: Client;
  readonly #options: FetchOptions;
  readonly #arrived: () => void;
  readonly #waiting: (reason: string | undefined) => void;
  /** By slot id: being fetched, or pausing after a fault. */
  readonly #busySlots = new Set<string>();
  readonly #busyNodes = new Set<number | undefined>();
  readonly #replicas = new Map<string, { readonly nodeId: number; readonly until: number }>();
  readonly #troubles = new Map<string, { readonly since: number; readonly reason: string }>();
  /** When each last gave records. The longest unserved goes first in a fetch, so that none starves. */
  readonly #servedAt = new Map<string, number>();
  #results: FetchResult[] = [];
  #failure: { readonly error: unknown } | undefined;

  constructor(
    client: Client,
    options: FetchOptions,
    arrived: () => void,
    waiting: (reason: string | undefined) => void,
  ) {
    this.#client = client;
    this.#options = options;
    this.#arrived = arrived;
    this.#waiting = waiting;
  }

  /** What has come for these cursors. Whatever was fetched from other offsets is dropped. */
  take(cursors: readonly PartitionOffset[]): Arrivals {
    if (this.#failure) throw this.#failure.error;
    const wanted = new Map(cursors.map((cursor) => [slotId(cursor), cursor]));
    const results = this.#results.filter(({ from }) => {
      const cursor = wanted.get(slotId(from));
      return cursor?.offset === from.offset && cursor.topicId === from.topicId && wanted.delete(slotId(from));
    });
    this.#results = [];
    this.#report(cursors);
    return {
      chunks: results.flatMap(({ chunk }) => chunk ?? []),
      outOfRange: results.flatMap(({ error, from }) => (error ? from : [])),
      diverged: results.flatMap(({ divergesAt: at, from }) => (at === undefined ? [] : { from, at })),
    };
  }

  /** Starts the fetches that are not under way. */
  async ask(cursors: readonly PartitionOffset[]): Promise<void> {
    const free = cursors.filter((cursor) => !this.#busySlots.has(slotId(cursor)));
    const layouts = await this.#client.metadata
      .topics(free.map(({ topic }) => topic))
      .catch((error: unknown) => {
        if (isPassing(error)) return error;
        throw error;
      });
    if (layouts instanceof Error) return this.#pause(free, layouts);
    const placed = free
      .sort((a, b) => (this.#servedAt.get(slotId(a)) ?? 0) - (this.#servedAt.get(slotId(b)) ?? 0))
      .map((cursor) => {
        const layout = layouts.get(cursor.topic);
        const led = layout?.id === cursor.topicId ? layout.partitions[cursor.partition] : undefined;
        // A leader from before the last record read has been deposed, and would take that record for lost.
        const leader =
          led && led.leaderEpoch >= (this.#options.epochs?.before(cursor) ?? -1) ? led.leader : undefined;
        return { cursor, node: this.#replicaOf(cursor) ?? leader };
      });
    for (const [nodeId, own] of groupedBy(placed, ({ node }) => node?.nodeId)) {
      const [{ node, cursor }] = own;
      const its = own.map((each) => each.cursor);
      if (!node) this.#pause(its, failure('LEADER_NOT_AVAILABLE', `serve ${slotName(cursor)}`));
      else if (!this.#busyNodes.has(nodeId)) void this.#fetch(node, its);
    }
  }

  #replicaOf(cursor: PartitionOffset): Node | undefined {
    const replica = this.#replicas.get(slotId(cursor));
    const isValid = replica !== undefined && replica.until > performance.now();
    const node = isValid
      ? this.#client.brokers.nodes.find(({ nodeId }) => nodeId === replica.nodeId)
      : undefined;
    if (!node) this.#replicas.delete(slotId(cursor));
    return node;
  }

  async #fetch(node: Node, cursors: readonly PartitionOffset[]): Promise<void> {
    this.#busyNodes.add(node.nodeId);
    for (const cursor of cursors) this.#busySlots.add(slotId(cursor));
    try {
      const results = await fetchFrom(this.#client.brokers, node, cursors, this.#options);
      for (const cursor of cursors) this.#busySlots.delete(slotId(cursor));
      for (const result of results) this.#note(result);
    } catch (error) {
      if (isPassing(error)) this.#pause(cursors, error);
      else this.#failure ??= { error };
    }
    this.#busyNodes.delete(node.nodeId);
    this.#arrived();
  }

  #note(result: FetchResult): void {
    const { from, error, replica, chunk, divergesAt } = result;
    const id = slotId(from);
    const isOutOfRange = isKafkaError(error, 'OFFSET_OUT_OF_RANGE');
    // A follower may only be behind, so it is the leader's word that counts.
    if (error && (isPassing(error) || (isOutOfRange && this.#replicas.has(id))))
      return this.#pause([from], error);
    if (divergesAt !== undefined && this.#replicas.has(id))
      return this.#pause([from], failure('REPLICA_NOT_AVAILABLE', `serve ${slotName(from)}`));
    if (error && !isOutOfRange) throw error;
    this.#troubles.delete(id);
    if (replica !== undefined)
      this.#replicas.set(id, { nodeId: replica, until: performance.now() + REPLICA_LEASE_MS });
    if (chunk) this.#servedAt.set(id, performance.now());
    if ((chunk ?? error ?? divergesAt) !== undefined) this.#results.push(result);
  }

  #pause(cursors: readonly PartitionOffset[], { message }: Error): void {
    const ids = cursors.map(slotId);
    for (const id of ids) {
      this.#busySlots.add(id);
      this.#replicas.delete(id);
      this.#troubles.set(id, { since: this.#troubles.get(id)?.since ?? performance.now(), reason: message });
    }
    void sleep(RETRY_MS, this.#client.brokers.closed).then(() => {
      this.#client.metadata.doubt(cursors.map(({ topic }) => topic));
      for (const id of ids) this.#busySlots.delete(id);
      this.#arrived();
    });
  }

  #report(cursors: readonly PartitionOffset[]): void {
    const held = new Set(cursors.map(slotId));
    for (const notes of [this.#troubles, this.#servedAt, this.#replicas])
      for (const id of notes.keys()) if (!held.has(id)) notes.delete(id);
    const lasting = [...this.#troubles.values()].find(
      ({ since }) => performance.now() - since > QUIET_TROUBLE_MS,
    );
    this.#waiting(lasting?.reason);
  }
}
