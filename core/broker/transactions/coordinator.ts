import type { ProducerIdentity } from '../../log/batch/encode.js';
import type { Outcome } from '../../log/producers/marker.js';
import type { Storage } from '../../log/storage.js';
import { messageOf } from '../../sdk/index.js';
import type { BrokerSettings } from '../broker-config.js';
import { BrokerError } from '../errors.js';
import type { GroupOffsets, OffsetCommit } from '../groups/offsets.js';
import type { Topic } from '../topic.js';
import { GROUP_OFFSETS_TOPIC } from '../topic-rules.js';
import type { Topics } from '../topics.js';
import { writeMarker } from './markers.js';
import { ProducerIds } from './producer-ids.js';
import {
  fenced,
  fencedError,
  heldBy,
  isSameProducer,
  joined,
  LAST_EPOCH,
  type TransactionState,
} from './state.js';
import { TransactionStore } from './store.js';
import { Turns } from './turns.js';

export interface TransactionsHome {
  readonly dataDir: string;
  readonly storage: Storage;
  readonly settings: BrokerSettings;
  readonly topics: Topics;
  readonly offsets: GroupOffsets;
}

/** A producer, as it names itself in each request. */
export interface TransactionalProducer extends ProducerIdentity {
  readonly transactionalId: string;
}

/**
 * Two-phase commit over partitions. A partition joins a transaction durably before it takes its records,
 * and an outcome is durable before its first marker, so a restart can always finish what was begun.
 */
export class TransactionCoordinator {
  readonly #home: TransactionsHome;
  readonly #store: TransactionStore;
  readonly #ids: ProducerIds;
  readonly #turns = new Turns();

  private constructor(home: TransactionsHome, store: TransactionStore) {
    this.#home = home;
    this.#store = store;
    this.#ids = new ProducerIds(home.storage, home.dataDir);
  }

  static async open(home: TransactionsHome): Promise<TransactionCoordinator> {
    const coordinator = new TransactionCoordinator(home, await TransactionStore.load(home.topics));
    // What cannot be done now is done by a later sweep, which also reports it.
    await coordinator.sweep().catch(() => {});
    return coordinator;
  }

  /** For a producer that is idempotent and no more. */
  async newProducer(): Promise<ProducerIdentity> {
    return { producerId: await this.#ids.take(), producerEpoch: 0 };
  }

  /** Hands an id to its next producer, and fences the last. One that is recovering gives its `current` identity. */
  claim(id: string, timeoutMs: number, current?: ProducerIdentity): Promise<ProducerIdentity> {
    return this.#turns.take(id, async () => {
      this.#checkClaim(id, timeoutMs);
      const before = await this.#settled(id);
      if (before && !(current && isSameProducer(current, before.previous))) {
        if (current && !isSameProducer(current, before)) throw fencedError(id);
        await this.#store.put(id, { ...fenced(before, current), timeoutMs });
      }
      let state = await this.#settled(id);
      if (!state || state.producerEpoch === LAST_EPOCH) {
        state = {
          ...(await this.newProducer()),
          previous: current,
          timeoutMs,
          updatedAt: 0,
          phase: { kind: 'idle' },
        };
        await this.#store.put(id, state);
      }
      return { producerId: state.producerId, producerEpoch: state.producerEpoch };
    });
  }

  /** Opens a transaction if none is open. */
  addPartitions(
    producer: TransactionalProducer,
    partitions: readonly { topic: Topic; partition: number }[],
  ): Promise<void> {
    const id = producer.transactionalId;
    const added = partitions.map(({ topic, partition }) => ({
      topic: topic.name,
      topicId: topic.id,
      partition,
    }));
    return this.#turns.take(id, async () => {
      const next = joined(heldBy(id, await this.#settled(id), producer), added, this.#home.storage.now());
      if (next) await this.#store.put(id, next);
    });
  }

  addOffsets(producer: TransactionalProducer): Promise<void> {
    return this.addPartitions(producer, [
      { topic: this.#home.topics.get(GROUP_OFFSETS_TOPIC), partition: 0 },
    ]);
  }

  /** The offsets take effect if and when the transaction commits. */
  async commitOffsets(
    producer: TransactionalProducer,
    group: string,
    commits: readonly OffsetCommit[],
  ): Promise<void> {
    this.checkWrite(producer, this.#home.topics.get(GROUP_OFFSETS_TOPIC), 0);
    await this.#home.offsets.commitInTransaction(producer, group, commits);
  }

  /**
   * Throws unless the partition is in the producer's open transaction. Append without waiting in between:
   * a batch that got in behind the marker would open a transaction that nobody ends.
   */
  checkWrite(producer: TransactionalProducer, topic: Topic, partition: number): void {
    const id = producer.transactionalId;
    const { phase } = heldBy(id, this.#store.states.get(id), producer);
    const participants = phase.kind === 'open' ? phase.participants : [];
    if (participants.some((each) => each.partition === partition && each.topicId === topic.id)) return;
    throw new BrokerError(
      'INVALID_TXN_STATE',
      `${topic.name}-${partition} is not in an open transaction of "${id}".`,
    );
  }

  /** Resolves once the outcome is durable and, unless a partition cannot be written, visible everywhere. */
  end(producer: TransactionalProducer, outcome: Outcome): Promise<void> {
    const id = producer.transactionalId;
    return this.#turns.take(id, async () => {
      const state = heldBy(id, this.#store.states.get(id), producer);
      const { phase } = state;
      if (phase.kind === 'open') {
        await this.#store.put(id, {
          ...state,
          phase: { kind: 'ending', outcome, participants: phase.participants },
        });
      } else if (phase.outcome !== outcome) {
        throw new BrokerError('INVALID_TXN_STATE', `"${id}" has no open transaction to ${outcome}.`);
      }
      await this.#finish(id).catch(() => {});
    });
  }

  /** Aborts transactions whose time is up, writes markers that are owed, and forgets ids long unused. */
  async sweep(): Promise<void> {
    const due = [...this.#store.states].filter(([, state]) => this.#isDue(state));
    const results = await Promise.allSettled(due.map(([id]) => this.#turns.take(id, () => this.#tend(id))));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  /** Waits for the requests under way. */
  close(): Promise<void> {
    return this.#turns.idle();
  }

  #checkClaim(id: string, timeoutMs: number): void {
    const { 'transaction.max.timeout.ms': maxMs, 'transactional.id.max.count': maxIds } = this.#home.settings;
    if (id === '') throw new BrokerError('INVALID_REQUEST', 'A transactional id may not be empty.');
    if (timeoutMs <= 0 || timeoutMs > maxMs) {
      const message = `A transaction's time-out must be from 1 to transaction.max.timeout.ms (${maxMs}).`;
      throw new BrokerError('INVALID_TRANSACTION_TIMEOUT', message);
    }
    if (this.#store.states.size >= maxIds && !this.#store.states.has(id)) {
      throw new BrokerError(
        'POLICY_VIOLATION',
        `There are already transactional.id.max.count (${maxIds}) ids.`,
      );
    }
  }

  #isDue({ phase, timeoutMs, updatedAt }: TransactionState): boolean {
    const now = this.#home.storage.now();
    if (phase.kind === 'open') return now - phase.startedAt > timeoutMs;
    return (
      phase.kind === 'ending' || now - updatedAt >= this.#home.settings['transactional.id.expiration.ms']
    );
  }

  async #tend(id: string): Promise<void> {
    const state = this.#store.states.get(id);
    if (!state || !this.#isDue(state)) return;
    if (state.phase.kind === 'idle') return this.#store.put(id, null);
    if (state.phase.kind === 'open') {
      await this.#store.put(id, fenced(state, undefined));
      this.#home.storage.report.warn(
        `Aborted the transaction of "${id}", which was open for more than ${state.timeoutMs} ms.`,
      );
    }
    await this.#finish(id);
  }

  /** The id's state once its last transaction has all its markers. Until then the client is told to try again. */
  async #settled(id: string): Promise<TransactionState | undefined> {
    await this.#finish(id).catch((error: unknown) => {
      throw new BrokerError(
        'CONCURRENT_TRANSACTIONS',
        `The last transaction of "${id}" is still ending: ${messageOf(error)}`,
      );
    });
    return this.#store.states.get(id);
  }

  async #finish(id: string): Promise<void> {
    const state = this.#store.states.get(id);
    if (state?.phase.kind !== 'ending') return;
    const { outcome, participants } = state.phase;
    const results = await Promise.allSettled(
      participants.map((each) => writeMarker(this.#home, state, outcome, each)),
    );
    const owed = participants.filter((_, at) => results[at]?.status === 'rejected');
    this.#store.remember(id, { ...state, phase: { ...state.phase, participants: owed } });
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    // Lost in a crash, it only has the markers written again: the next transaction's start syncs it first.
    await this.#store.put(id, { ...state, phase: { kind: 'idle', outcome } }, 'written');
  }
}
