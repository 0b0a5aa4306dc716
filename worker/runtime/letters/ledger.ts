import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { TopicInfo } from '../../../core/cluster/cluster.js';
import type { SettledLetters } from '../stores/config-store.js';
import type { Shelf } from '../stores/shelf.js';
import type { LetterState } from './report.js';

/** A page holds a letter's state as its place in this list, so the order is fixed. */
const STATES: readonly LetterState[] = ['open', 'written', 'superseded', 'filtered', 'dismissed'];
const PAGE_LETTERS = 2 ** 16;

export interface Place {
  readonly partition: number;
  readonly offset: number;
}

function statesIn(page: SettledLetters | undefined): Buffer {
  return page ? inflateRawSync(Buffer.from(page.states, 'base64')) : Buffer.alloc(PAGE_LETTERS);
}

/**
 * What has become of one connector's letters in one life of a topic. It is kept with the configs, in compressed pages,
 * since the dead-letter topic has other readers, who expect only dead letters there.
 */
export class Ledger {
  readonly #shelf: Shelf<SettledLetters>;
  readonly #connector: string;
  readonly #topic: TopicInfo;
  #open: { readonly name: string; readonly states: Buffer } | undefined;

  constructor(shelf: Shelf<SettledLetters>, connector: string, topic: TopicInfo) {
    this.#shelf = shelf;
    this.#connector = connector;
    this.#topic = topic;
  }

  stateOf(place: Place): LetterState {
    const name = this.#pageOf(place);
    if (this.#open?.name !== name) this.#open = { name, states: statesIn(this.#shelf.get(name)) };
    return STATES[this.#open.states[place.offset % PAGE_LETTERS] ?? 0] ?? 'open';
  }

  async settle(letters: readonly (readonly [Place, LetterState])[]): Promise<void> {
    const pages = new Map(letters.map(([place]) => [this.#pageOf(place), place]));
    for (const [name, { partition, offset }] of pages) {
      const own = letters.filter(([place]) => this.#pageOf(place) === name);
      const end = offset - (offset % PAGE_LETTERS) + PAGE_LETTERS;
      await this.#shelf.update(name, (page) => {
        const states = statesIn(page);
        for (const [place, state] of own) states[place.offset % PAGE_LETTERS] = STATES.indexOf(state);
        const { name: topic, id: topicId } = this.#topic;
        return { topic, topicId, partition, end, states: deflateRawSync(states).toString('base64') };
      });
    }
    this.#open = undefined;
  }

  /** Drops the pages, of any connector, whose letters this topic no longer holds. */
  async prune(): Promise<void> {
    const { name, id, partitions } = this.#topic;
    for (const [key, { topic, topicId, partition, end }] of this.#shelf.all()) {
      const start = partitions.find((each) => each.partition === partition)?.startOffset ?? 0;
      if (topic === name && (topicId !== id || end <= start)) await this.#shelf.put(key, null);
    }
  }

  #pageOf({ partition, offset }: Place): string {
    return `${this.#topic.id}/${partition}/${Math.floor(offset / PAGE_LETTERS)}/${this.#connector}`;
  }
}
