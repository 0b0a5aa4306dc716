import { encodeBatches } from '../../log/batch/encode.js';
import { splitBatches } from '../../log/batch/header.js';
import { readCommitted } from '../../log/read-committed.js';
import { isRefusal } from '../errors.js';
import { jsonRecord, parseJsonRecord } from '../json-records.js';
import type { Topic } from '../topic.js';
import { INTERNAL_TOPIC_CONFIG, TRANSACTIONS_TOPIC } from '../topic-rules.js';
import type { Topics } from '../topics.js';
import type { TransactionState } from './state.js';

const READ_BYTES = 1024 * 1024;

interface Key {
  readonly transactionalId: string;
}

/** The state of each transactional id: a compacted topic, made on first use, and a copy in memory. */
export class TransactionStore {
  readonly #topics: Topics;
  readonly #states = new Map<string, TransactionState>();

  private constructor(topics: Topics) {
    this.#topics = topics;
  }

  static async load(topics: Topics): Promise<TransactionStore> {
    const store = new TransactionStore(topics);
    const log = topics.find(TRANSACTIONS_TOPIC)?.log(0);
    for (let offset = log?.startOffset ?? 0; log && offset < log.lastStableOffset;) {
      const { records, nextOffset } = await readCommitted(log, offset, READ_BYTES);
      for (const record of records) {
        const [{ transactionalId }, state] = parseJsonRecord<Key, TransactionState>(record);
        store.remember(transactionalId, state);
      }
      offset = nextOffset;
    }
    return store;
  }

  get states(): ReadonlyMap<string, TransactionState> {
    return this.#states;
  }

  /** Null forgets the id. Memory changes only once the record is durable, or with 'written', in the log. */
  async put(
    id: string,
    state: TransactionState | null,
    until: 'durable' | 'written' = 'durable',
  ): Promise<void> {
    const log = (await this.#topic()).log(0);
    const now = log.home.storage.now();
    const stored = state && { ...state, updatedAt: now };
    const record = jsonRecord({ transactionalId: id } satisfies Key, stored, now);
    const { endOffset } = await log.append(splitBatches(encodeBatches([record], Infinity)));
    if (until === 'durable') await log.durable(endOffset);
    this.remember(id, stored);
  }

  /** Changes memory alone, for progress that a restart can safely make again. */
  remember(id: string, state: TransactionState | null): void {
    if (state) this.#states.set(id, state);
    else this.#states.delete(id);
  }

  async #topic(): Promise<Topic> {
    try {
      return (
        this.#topics.find(TRANSACTIONS_TOPIC) ??
        (await this.#topics.create(TRANSACTIONS_TOPIC, 1, INTERNAL_TOPIC_CONFIG))
      );
    } catch (error) {
      if (!isRefusal(error, 'TOPIC_ALREADY_EXISTS')) throw error;
      return this.#topics.get(TRANSACTIONS_TOPIC);
    }
  }
}
