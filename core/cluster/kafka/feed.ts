import { Bell, sleep, type TopicPartition } from '../../sdk/index.js';
import { slotId } from '../assignment.js';
import type { Gained } from '../client.js';
import { RefusedError } from '../cluster.js';
import { BY_TASK } from '../holdings.js';
import type { LinkEvent, PartitionOffset } from '../link/link.js';
import type { Patience } from './brokers.js';
import { Epochs } from './epochs.js';
import { Fetcher } from './fetcher.js';
import { fetchCommits } from './group-offsets.js';
import type { HoldUps } from './hold-ups.js';
import { type Mark, offsetsAt } from './offsets.js';
import { subscribedTopics, Subscriber, type SubscriberParts } from './subscriber.js';

/** For a deleted topic's partitions to be revoked. */
const DELETED_PAUSE_MS = 200;

export type FeedParts = Omit<SubscriberParts, 'waiting'> & { readonly holdUps: HoldUps };

function lifeOf({ topicId, partition }: TopicPartition): string {
  return `${topicId} ${partition}`;
}

function endMark({ options }: FeedParts): Mark {
  return options.readsUncommitted ? 'end' : 'stable';
}

/** The main thread's half of a consumer on a Kafka cluster: tells it of partitions gained and lost, and fetches for it. */
export class Feed {
  readonly #parts: FeedParts;
  readonly #endsAtStart: ReadonlyMap<string, number | undefined>;
  readonly #news = new Bell();
  readonly #epochs = new Epochs();
  readonly #subscriber: Subscriber;
  readonly #fetcher: Fetcher;
  #announced = false;

  /** For a reset to 'latest': the ends of the partitions as they are before subscribing. */
  static ends(parts: FeedParts): Promise<Map<string, number | undefined>> {
    const { client, holdUps } = parts;
    return holdUps.patiently(async (patience) => {
      const topics =
        parts.options.reset === 'latest'
          ? await client.brokers.persist(patience, () => subscribedTopics(parts))
          : [];
      const partitions = topics.flatMap(({ name, id, partitions: all }) =>
        all.map((_, partition) => ({ topic: name, topicId: id, partition })),
      );
      const ends = await offsetsAt(client, partitions, endMark(parts), patience);
      return new Map(partitions.map((partition, at) => [lifeOf(partition), ends[at]]));
    });
  }

  constructor(parts: FeedParts, endsAtStart: ReadonlyMap<string, number | undefined>) {
    const { client, options, settings, holdUps } = parts;
    this.#parts = parts;
    this.#endsAtStart = endsAtStart;
    this.#subscriber = new Subscriber({ ...parts, waiting: holdUps.reporter() }, this.#news.ring);
    const fetching = {
      waitMs: settings['fetch.max.wait.ms'],
      minBytes: settings['fetch.min.bytes'],
      maxBytes: options.fetchBytes,
      partitionBytes: options.partitionFetchBytes,
      readsUncommitted: options.readsUncommitted,
      epochs: this.#epochs,
      rack: client.brokers.settings['client.rack'],
    };
    this.#fetcher = new Fetcher(client, fetching, this.#news.ring, holdUps.reporter());
  }

  async poll(from: readonly PartitionOffset[]): Promise<LinkEvent> {
    const { holdings } = this.#subscriber;
    for (const partition of holdings.inStage('releasing')) this.#epochs.forget(partition);
    holdings.release();
    for (;;) {
      this.#subscriber.insistOnMembership();
      const revoked = holdings.advance('revoked', 'releasing');
      if (revoked.length > 0) return { kind: 'revoked', partitions: revoked };
      const cursors = from.filter((cursor) => holdings.isReading(cursor));
      const event = (await this.#unlessDeleted(() => this.#gained())) ?? (await this.#fetched(cursors));
      if (event) return event;
      await this.#fetcher.ask(cursors);
      await this.#news.wait();
    }
  }

  async commit(offsets: readonly PartitionOffset[]): Promise<void> {
    if (offsets.length === 0) return this.#subscriber.insistOnMembership();
    const dated = offsets.map((each) => ({ ...each, epoch: this.#epochs.before(each) }));
    return this.#parts.holdUps.patiently((patience) => this.#subscriber.commit(dated, patience));
  }

  close(reason: Error): Promise<void> {
    return this.#subscriber.leave(reason);
  }

  async #gained(): Promise<LinkEvent | undefined> {
    const { holdings, hasJoined } = this.#subscriber;
    const granted = holdings.inStage('granted');
    if (granted.length === 0 && (this.#announced || !hasJoined)) return undefined;
    const described = await this.#parts.holdUps.patiently((patience) => this.#describe(granted, patience));
    const kept = new Set(holdings.advance('granted', 'reading', granted));
    this.#announced = true;
    return { kind: 'gained', partitions: described.filter(({ partition }) => kept.has(partition)) };
  }

  async #describe(partitions: readonly TopicPartition[], patience: Patience): Promise<Gained[]> {
    if (partitions.length === 0) return [];
    const { client, options } = this.#parts;
    const { group, reset = 'earliest' } = options;
    const at = (mark: Mark): Promise<number[]> => offsetsAt(client, partitions, mark, patience);
    const [starts, ends] = [await at('start'), await at(endMark(this.#parts))];
    const timed = typeof reset === 'string' ? [] : await at({ timestamp: Date.now() - reset.agoMs });
    const found = await client.brokers.persist(patience, () =>
      fetchCommits(client.brokers, group, partitions),
    );
    const commits = new Map(found.map((commit) => [slotId(commit), commit]));
    return partitions.map((partition, index) => {
      const [startOffset = 0, endOffset = 0, byTime] = [starts[index], ends[index], timed[index]];
      const commit = commits.get(slotId(partition));
      this.#epochs.restart(partition, commit?.metadata === BY_TASK ? commit : undefined);
      const initialOffset =
        byTime === undefined
          ? Math.max(startOffset, this.#endsAtStart.get(lifeOf(partition)) ?? 0)
          : Math.min(endOffset, byTime < 0 ? endOffset : byTime);
      return {
        partition,
        committed: commit?.offset,
        wasReset: commit !== undefined && commit.metadata !== BY_TASK,
        startOffset,
        endOffset,
        initialOffset: reset === 'none' ? undefined : initialOffset,
      };
    });
  }

  async #fetched(cursors: readonly PartitionOffset[]): Promise<LinkEvent | undefined> {
    const { chunks, outOfRange, diverged } = this.#fetcher.take(cursors);
    if (diverged[0]) {
      const { offset, ...partition } = diverged[0].from;
      const { at } = diverged[0];
      return { kind: 'out-of-range', partition, offset, startOffset: at, endOffset: at, isTruncated: true };
    }
    const [stray] = outOfRange;
    const gap = stray && (await this.#unlessDeleted(() => this.#gapAt(stray)));
    if (gap || chunks.length === 0) return gap;
    for (const chunk of chunks) this.#epochs.note(chunk);
    return { kind: 'records', chunks };
  }

  #gapAt({ offset, ...partition }: PartitionOffset): Promise<LinkEvent | undefined> {
    return this.#parts.holdUps.patiently(async (patience) => {
      const at = (mark: Mark): Promise<number[]> =>
        offsetsAt(this.#parts.client, [partition], mark, patience);
      const [[startOffset = 0], [endOffset = 0]] = [await at('start'), await at(endMark(this.#parts))];
      const isInRange = offset >= startOffset && offset <= endOffset;
      return isInRange ? undefined : { kind: 'out-of-range', partition, offset, startOffset, endOffset };
    });
  }

  async #unlessDeleted(work: () => Promise<LinkEvent | undefined>): Promise<LinkEvent | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof RefusedError && error.kind === 'not-found')) throw error;
      void sleep(DELETED_PAUSE_MS, this.#parts.client.brokers.closed).then(this.#news.ring);
      return undefined;
    }
  }
}
