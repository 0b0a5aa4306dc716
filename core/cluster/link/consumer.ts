import { DECODE_BYTES } from '../../log/batch/decode.js';
import { decodeCommitted } from '../../log/read-committed.js';
import { Bell, type TopicPartition } from '../../sdk/index.js';
import { slotId } from '../assignment.js';
import type { Consumer, ConsumerEvent, Fetched } from '../client.js';
import { type BrokerLink, bytesOf, type LinkEvent, type ReadChunk } from './link.js';

interface Cursor {
  /** The one object by which the task knows this partition. */
  readonly partition: TopicPartition;
  offset: number | undefined;
}

type Request =
  { readonly kind: 'none' | 'waiting' } | { readonly kind: 'answered'; readonly event: Promise<LinkEvent> };

/** Decodes on the caller's thread, and has the next fetch under way while the task works on this one. */
export class LinkConsumer implements Consumer {
  readonly #link: BrokerLink;
  readonly #maxRecords: number;
  readonly #cursors = new Map<string, Cursor>();
  readonly #answered = new Bell();
  #request: Request = { kind: 'none' };
  /** What is left of a fetch that inflates to more than a task should get at once. */
  #undecoded: ReadChunk[] = [];
  /** What is left of the decoded records, when a poll may give only so many. */
  #undelivered: Fetched[] = [];

  constructor(link: BrokerLink, maxRecords = Infinity) {
    this.#link = link;
    this.#maxRecords = maxRecords;
  }

  async poll(maxWaitMs: number, signal: AbortSignal): Promise<ConsumerEvent> {
    if (this.#undelivered.length > 0) return this.#deliverSome();
    if (this.#undecoded.length > 0) return this.#decodeSome();
    if (this.#request.kind === 'none') this.#ask();
    await this.#answered.wait(maxWaitMs, signal);
    if (this.#request.kind !== 'answered') return { kind: 'idle' };
    const event = await this.#request.event;
    this.#request = { kind: 'none' };

    switch (event.kind) {
      case 'records':
        this.#undecoded = [...event.chunks];
        return this.#decodeSome();
      case 'gained':
        for (const { partition } of event.partitions)
          this.#cursors.set(slotId(partition), { partition, offset: undefined });
        return event;
      case 'revoked': {
        const partitions = event.partitions.map((partition) => this.#cursor(partition).partition);
        for (const partition of partitions) this.#cursors.delete(slotId(partition));
        return { kind: 'revoked', partitions };
      }
      case 'out-of-range':
        return { ...event, partition: this.#cursor(event.partition).partition };
    }
  }

  seek(partition: TopicPartition, offset: number): void {
    this.#cursor(partition).offset = offset;
    this.#undecoded = this.#undecoded.filter((chunk) => slotId(chunk) !== slotId(partition));
    this.#undelivered = this.#undelivered.filter((each) => slotId(each.partition) !== slotId(partition));
  }

  commit(offsets: ReadonlyMap<TopicPartition, number>): Promise<void> {
    return this.#link.commit([...offsets].map(([partition, offset]) => ({ ...partition, offset })));
  }

  #cursor(partition: TopicPartition): Cursor {
    const cursor = this.#cursors.get(slotId(partition));
    if (!cursor)
      throw new Error(`${partition.topic}-${partition.partition} is not assigned to this consumer`);
    return cursor;
  }

  #decodeSome(): ConsumerEvent {
    const fetched: Fetched[] = [];
    for (let room = DECODE_BYTES; room > 0;) {
      const chunk = this.#undecoded.shift();
      if (!chunk) break;
      const cursor = this.#cursor(chunk);
      const { records, nextOffset, inflated, rest } = decodeCommitted(
        { ...chunk, bytes: bytesOf(chunk) },
        cursor.offset ?? 0,
        room,
      );
      cursor.offset = nextOffset;
      fetched.push({ partition: cursor.partition, records, nextOffset });
      if (rest.length > 0) this.#undecoded.unshift({ ...chunk, bytes: rest });
      room -= inflated;
    }
    if (this.#undecoded.length === 0) this.#ask();
    this.#undelivered = fetched;
    return this.#deliverSome();
  }

  #deliverSome(): ConsumerEvent {
    const fetched: Fetched[] = [];
    for (let room = this.#maxRecords; room > 0;) {
      const next = this.#undelivered.shift();
      if (!next) break;
      const beyond = next.records.length > room ? next.records[room] : undefined;
      if (beyond) this.#undelivered.unshift({ ...next, records: next.records.slice(room) });
      fetched.push(
        beyond ? { ...next, records: next.records.slice(0, room), nextOffset: beyond.offset } : next,
      );
      room -= next.records.length;
    }
    return { kind: 'records', fetched };
  }

  #ask(): void {
    const cursors = [...this.#cursors.values()];
    const event = this.#link.poll(
      cursors.flatMap(({ partition, offset }) => (offset === undefined ? [] : { ...partition, offset })),
    );
    const settle = (): void => {
      this.#request = { kind: 'answered', event };
      this.#answered.ring();
    };
    this.#request = { kind: 'waiting' };
    event.then(settle, settle);
  }
}
