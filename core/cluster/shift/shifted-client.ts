import type { TopicPartition } from '../../sdk/index.js';
import { slotId } from '../assignment.js';
import type { Consumer, ConsumerEvent, Gained, TopicClient } from '../client.js';
import { type Shift, shifted, toNew, toOld } from './shift.js';

interface Disguise {
  readonly shift: Shift;
  readonly real: TopicPartition;
  readonly seen: TopicPartition;
}

/** A client whose consumers show moved partitions under their old topic ids and offsets. */
export function shiftedClient(client: TopicClient, shifts: readonly Shift[] = []): TopicClient {
  if (shifts.length === 0) return client;
  return {
    ...client,
    consumer: async (options) => new ShiftedConsumer(await client.consumer(options), shifts),
  };
}

class ShiftedConsumer implements Consumer {
  readonly #inner: Consumer;
  readonly #shifts: ReadonlyMap<string, Shift>;
  /** Each side knows a partition by one object, and either finds its disguise here. */
  readonly #disguises = new WeakMap<TopicPartition, Disguise>();

  constructor(inner: Consumer, shifts: readonly Shift[]) {
    this.#inner = inner;
    this.#shifts = new Map(shifts.map((shift) => [slotId(shift), shift]));
  }

  async poll(maxWaitMs: number, signal: AbortSignal): Promise<ConsumerEvent> {
    const event = await this.#inner.poll(maxWaitMs, signal);
    switch (event.kind) {
      case 'idle':
        return event;
      case 'gained':
        return { ...event, partitions: event.partitions.map((each) => this.#gain(each)) };
      case 'revoked':
        return {
          ...event,
          partitions: event.partitions.map((each) => this.#disguises.get(each)?.seen ?? each),
        };
      case 'records': {
        const fetched = event.fetched.map((each) => {
          const disguise = this.#disguises.get(each.partition);
          if (!disguise) return each;
          const { shift, seen: partition } = disguise;
          return {
            partition,
            records: shifted(shift, each.records),
            nextOffset: toOld(shift, each.nextOffset),
          };
        });
        return { ...event, fetched };
      }
      case 'out-of-range': {
        const { shift, seen = event.partition } = this.#disguises.get(event.partition) ?? {};
        return {
          ...event,
          partition: seen,
          offset: toOld(shift, event.offset),
          startOffset: toOld(shift, event.startOffset),
          endOffset: toOld(shift, event.endOffset),
        };
      }
    }
  }

  seek(partition: TopicPartition, offset: number): void {
    this.#inner.seek(...this.#real(partition, offset));
  }

  commit(offsets: ReadonlyMap<TopicPartition, number>): Promise<void> {
    return this.#inner.commit(new Map([...offsets].map((each) => this.#real(...each))));
  }

  #real(partition: TopicPartition, offset: number): [TopicPartition, number] {
    const { shift, real = partition } = this.#disguises.get(partition) ?? {};
    return [real, Math.max(0, toNew(shift, offset))];
  }

  #gain(gained: Gained): Gained {
    const { partition: real, committed, initialOffset } = gained;
    const shift = this.#shifts.get(slotId(real));
    // Partitions that were added after the move belong to the same life of the topic.
    const life = shift ?? this.#shifts.get(slotId({ topic: real.topic, partition: 0 }));
    if (life?.newTopicId !== real.topicId) return gained;
    const own = shift ?? { ...life, runs: [] };
    const seen = { ...real, topicId: life.oldTopicId };
    for (const side of [real, seen]) this.#disguises.set(side, { shift: own, real, seen });
    return {
      partition: seen,
      committed: committed === undefined ? undefined : toOld(own, committed),
      // The move itself committed for the sink.
      wasReset: gained.wasReset && committed !== own.runs.at(-1)?.[0],
      initialOffset: initialOffset === undefined ? undefined : toOld(own, initialOffset),
      startOffset: toOld(own, gained.startOffset),
      endOffset: toOld(own, gained.endOffset),
    };
  }
}
