import type { Slot } from './assignment.js';

/** The bytes that Kafka's consumers exchange through the group coordinator, in version 2 of their protocol. */
const VERSION = 2;
const NO_GENERATION = -1;
const NO_USER_DATA = -1;

function int(bytes: 2 | 4, value: number): Buffer {
  const buffer = Buffer.alloc(bytes);
  buffer.writeIntBE(value, 0, bytes);
  return buffer;
}

function text(value: string): Buffer {
  return Buffer.concat([int(2, Buffer.byteLength(value)), Buffer.from(value)]);
}

function array(items: readonly Buffer[]): Buffer {
  return Buffer.concat([int(4, items.length), ...items]);
}

function slotList(slots: readonly Slot[]): Buffer {
  const byTopic = new Map<string, Buffer[]>(slots.map(({ topic }) => [topic, []]));
  for (const { topic, partition } of slots) byTopic.get(topic)?.push(int(4, partition));
  return array([...byTopic].map(([topic, partitions]) => Buffer.concat([text(topic), array(partitions)])));
}

class Reader {
  #at = 0;

  constructor(readonly bytes: Buffer) {}

  int(bytes: 2 | 4): number {
    return this.bytes.readIntBE((this.#at += bytes) - bytes, bytes);
  }

  text(lengthBytes: 2 | 4 = 2): string {
    const length = Math.max(0, this.int(lengthBytes));
    if (this.#at + length > this.bytes.length) throw new RangeError('A string runs past the end.');
    return this.bytes.toString('utf8', this.#at, (this.#at += length));
  }

  array<T>(item: () => T): T[] {
    const items: T[] = [];
    for (let left = this.int(4); left > 0; left--) items.push(item());
    return items;
  }

  slots(): Slot[] {
    return this.array(() => {
      const topic = this.text();
      return this.array(() => ({ topic, partition: this.int(4) }));
    }).flat();
  }
}

/** Kafka's sticky assignors respect what a member owns only if it says in which generation it got that. */
export function encodeSubscription(
  topics: readonly string[],
  owned: readonly Slot[],
  generation = NO_GENERATION,
): Buffer {
  return Buffer.concat([
    int(2, VERSION),
    array(topics.map(text)),
    int(4, NO_USER_DATA),
    slotList(owned),
    int(4, generation),
  ]);
}

/** Throws a RangeError for malformed bytes. */
export function decodeSubscription(bytes: Buffer): { topics: string[]; owned: Slot[] } {
  const reader = new Reader(bytes);
  const version = reader.int(2);
  const topics = reader.array(() => reader.text());
  reader.text(4);
  return { topics, owned: version >= 1 ? reader.slots() : [] };
}

export function encodeAssignment(slots: readonly Slot[]): Buffer {
  return Buffer.concat([int(2, VERSION), slotList(slots), int(4, NO_USER_DATA)]);
}

/** Throws a RangeError for malformed bytes. */
export function decodeAssignment(bytes: Buffer): Slot[] {
  return bytes.length === 0 ? [] : new Reader(bytes.subarray(2)).slots();
}
