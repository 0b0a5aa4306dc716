import type { TopicSpec } from '../../../core/cluster/client.js';
import type { Cluster, Wait } from '../../../core/cluster/cluster.js';
import { ClaimTopic } from './claims/claim-topic.js';
import type { ClaimRules } from './claims/ledger.js';
import type { Table } from './shelf.js';

interface Entry {
  readonly key: string;
  readonly value: string | null;
}

class Entries extends Map<string, string> {
  apply({ key, value }: Entry): void {
    if (value === null) this.delete(key);
    else this.set(key, value);
  }
}

const RULES: ClaimRules<Entry, Entries> = {
  newCatalog: () => new Entries(),
  isEntry: (entry): entry is Entry =>
    typeof entry === 'object' && entry !== null && 'key' in entry && 'value' in entry,
  slotOf: ({ key }) => key,
  isVacant: ({ value }) => value === null,
};

/** The config topic on Kafka. Of the writes that were based on one state of it, only the first in the log counts. */
export class SharedConfigs implements Table {
  readonly #topic: ClaimTopic<Entry, Entries>;
  /** Called after each reading or writing, which may have taken in something new. */
  onRead: () => void = () => {};

  constructor(cluster: Cluster, name: string, spec: TopicSpec) {
    this.#topic = new ClaimTopic(cluster, name, spec, RULES);
  }

  get latest(): ReadonlyMap<string, string> {
    return this.#topic.ledger.catalog;
  }

  /** Counts the writes that `latest` shows. It means the same on every worker. */
  get sequence(): number {
    return this.#topic.ledger.sequence;
  }

  catchUp(): Promise<void> {
    return this.#topic.catchUp().finally(this.onRead);
  }

  awaitNews(wait: Wait): Promise<void> {
    return this.#topic.awaitNews(wait).finally(this.onRead);
  }

  write(key: string, value: string | null): Promise<boolean> {
    return this.#topic.claim(this.sequence + 1, { key, value }).finally(this.onRead);
  }
}
