import type { Member } from '../placement.js';
import type { SharedTopic } from '../stores/shared-topic.js';
import type { StatusStore } from '../stores/status-store.js';

const PREFIX = 'status-worker-';

function keyOf({ instance }: Member): string {
  return PREFIX + instance;
}

/** How far a worker has acted on what it was told. */
export interface Receipt {
  readonly generation: number;
  /** Of the config topic. */
  readonly sequence: number;
  /** The connectors for which it is still at it. */
  readonly busy: readonly string[];
}

/** Each worker's receipt, in the status topic. By them a worker knows when a change has taken effect everywhere. */
export class Receipts {
  readonly #topic: SharedTopic;
  readonly #statuses: StatusStore;

  constructor(topic: SharedTopic, statuses: StatusStore) {
    this.#topic = topic;
    this.#statuses = statuses;
  }

  /** Null deletes. */
  put(member: Member, receipt: Receipt | null): void {
    this.#statuses.put(keyOf(member), receipt);
  }

  covers(member: Member, connector: string, { generation, sequence }: Omit<Receipt, 'busy'>): boolean {
    const json = this.#topic.latest.get(keyOf(member));
    const receipt = json === undefined ? undefined : (JSON.parse(json) as Receipt);
    if (!receipt || receipt.busy.includes(connector)) return false;
    return receipt.generation >= generation && receipt.sequence >= sequence;
  }

  /** Deletes those of workers that have gone. */
  keepOnly(members: readonly Member[]): void {
    const kept = members.map(keyOf);
    for (const key of this.#topic.latest.keys())
      if (key.startsWith(PREFIX) && !kept.includes(key)) this.#statuses.put(key, null);
  }
}
