import { hash } from 'node:crypto';
import { type Slot, slotId } from '../../../core/cluster/assignment.js';
import type { PartitionInfo, TopicInfo } from '../../../core/cluster/cluster.js';
import { maySubscribe } from '../../../core/cluster/topic-names.js';
import type { StoredRecord } from '../../../core/sdk/index.js';
import { type PackedRecord, packRecord } from '../errands/errand.js';
import { readRange, topicLog } from '../errands/topic-log.js';
import { originOf, withoutContext } from './context.js';
import { type Found, type Mailbox, topicIfAny } from './mailbox.js';

/** The record of which a letter is the copy. */
export interface Original extends Slot {
  readonly topicId: string;
  readonly record: PackedRecord;
}

/** For each letter, its original, or why it cannot be replayed. */
export type Originals = Map<Found, Original | string>;

export async function findOriginals(
  mailbox: Mailbox,
  letters: readonly Found[],
  force: boolean,
): Promise<Originals> {
  const originals: Originals = new Map();
  const placed = new Map<string, { slot: Slot; letters: [Found, number][] }>();
  const unplaced: Found[] = [];
  for (const letter of letters) {
    const { topic, partition, offset } = originOf(letter.record) ?? {};
    if (topic === undefined || partition === undefined || offset === undefined) {
      unplaced.push(letter);
      continue;
    }
    const slot = { topic, partition };
    const group = placed.get(slotId(slot)) ?? { slot, letters: [] };
    group.letters.push([letter, offset]);
    placed.set(slotId(slot), group);
  }
  for (const group of placed.values()) await confirm(mailbox, group.slot, group.letters, force, originals);
  if (unplaced.length > 0) await search(mailbox, unplaced, force, originals);
  return originals;
}

/** A letter does not name its topic's id, so only the record at its offset shows that the topic is still the same. */
async function confirm(
  mailbox: Mailbox,
  slot: Slot,
  letters: readonly [Found, number][],
  force: boolean,
  originals: Originals,
): Promise<void> {
  const topic = await topicIfAny(mailbox.worker, slot.topic);
  const info = topic?.partitions.find(({ partition }) => partition === slot.partition);
  if (!topic || !info || !reads(mailbox, topic)) {
    for (const [letter] of letters)
      originals.set(letter, `The sink no longer reads ${slot.topic}-${slot.partition}.`);
    return;
  }
  const offsets = letters.map(([, offset]) => offset).sort((a, b) => a - b);
  const wanted = new Set(offsets);
  const held = new Map<number, { print: string; record: PackedRecord }>();
  for await (const batch of stored(mailbox, topic, info, offsets[0] ?? 0, (offsets.at(-1) ?? 0) + 1))
    for (const each of batch)
      if (wanted.has(each.offset)) held.set(each.offset, { print: printOf(each), record: packRecord(each) });

  for (const [letter, offset] of letters) {
    const there = held.get(offset);
    if (info.offline !== undefined) originals.set(letter, info.offline);
    else if (there ? there.print !== printOf(letter.record) : offset >= info.endOffset)
      originals.set(letter, `Topic ${slot.topic} has been made again since the record was in it.`);
    else if (!there && offset >= info.startOffset && !force)
      originals.set(
        letter,
        'Compaction has removed the record, so a later one had its key. Force the replay to go by those that are left.',
      );
    else {
      const record = there?.record ?? packRecord({ ...withoutContext(letter.record), offset });
      originals.set(letter, { ...slot, topicId: topic.id, record });
    }
  }
}

/**
 * Letters without context headers are found by their content. Where more records than letters have it, a guess could
 * write another topic's or offset's record and settle the letter, so it takes force, and then the last are taken.
 */
async function search(
  mailbox: Mailbox,
  letters: readonly Found[],
  force: boolean,
  originals: Originals,
): Promise<void> {
  const { sharers, worker } = mailbox;
  if (sharers.length > 0 && !force) {
    const reason = `It has no context headers, and may belong to ${sharers.join(' or ')}. Force the replay if it does not.`;
    for (const letter of letters) originals.set(letter, reason);
    return;
  }
  const times = new Set(letters.map(({ record }) => record.timestamp));
  const earliest = Math.max(0, Math.min(...times));
  const nameOf = (record: StoredRecord): string => {
    const { headers } = packRecord({ ...record, key: null, value: null });
    return `${record.timestamp} ${printOf(record)} ${hash('sha256', JSON.stringify(headers))}`;
  };
  const alike = new Map<string, { letters: Found[]; matches: Original[]; count: number }>();
  for (const letter of letters) {
    const name = nameOf(letter.record);
    const group = alike.get(name) ?? { letters: [], matches: [], count: 0 };
    group.letters.push(letter);
    alike.set(name, group);
  }
  const cluster = worker.services.sinkCluster;
  for (const topic of (await cluster.listTopics()).filter((each) => reads(mailbox, each))) {
    for (const info of topic.partitions) {
      const { partition } = info;
      const from = (await cluster.offsetForTime(topic.name, partition, earliest)) ?? Infinity;
      for await (const batch of stored(mailbox, topic, info, from, Infinity)) {
        for (const each of batch) {
          const group = times.has(each.timestamp) ? alike.get(nameOf(each)) : undefined;
          if (!group) continue;
          group.matches.push({ topic: topic.name, topicId: topic.id, partition, record: packRecord(each) });
          if (++group.count > group.letters.length) group.matches.shift();
        }
      }
    }
  }
  const lost =
    "It has no context headers, and its record is not in the sink's topics, so nothing tells what is newer.";
  for (const { letters: same, matches, count } of alike.values()) {
    const doubt =
      count > same.length && !force
        ? `It has no context headers, and ${count} records in the sink's topics are just like it. Replay all their letters together, or force the replay to take the last.`
        : undefined;
    same.forEach((letter, at) => originals.set(letter, doubt ?? matches[at] ?? matches.at(-1) ?? lost));
  }
}

function reads({ runner: { subscription }, topic: own }: Mailbox, topic: TopicInfo): boolean {
  return subscription !== undefined && topic.name !== own.name && maySubscribe(subscription, topic);
}

function stored(
  { worker }: Mailbox,
  { name: topic }: TopicInfo,
  { partition, startOffset, stableOffset }: PartitionInfo,
  from: number,
  to: number,
): AsyncGenerator<StoredRecord[]> {
  const log = topicLog(worker.services.sinkCluster);
  return readRange(log, { topic, partition }, Math.max(from, startOffset), Math.min(to, stableOffset));
}

function printOf({ key, value }: StoredRecord): string {
  return [key, value].map((bytes) => bytes && hash('sha256', bytes, 'base64')).join();
}
