import { type Slot, slotId } from '../assignment.js';
import { listOffsets } from './apis.js';
import type { Node, Patience } from './brokers.js';
import { byTopic, type Client, groupedBy } from './client.js';
import { errorOf } from './errors.js';
import { slotName } from './metadata.js';

/** A place in a partition: its start, its last stable offset, its high watermark, or the first record from a time. */
export type Mark = 'start' | 'stable' | 'end' | { readonly timestamp: number };

const TIMESTAMPS = { start: -2, stable: -1, end: -1 };

/** Asks one leader. By slot id: the offset, -1 if no record is that late, or why there is no answer. */
export async function offsetsFrom(
  { brokers }: Client,
  leader: Node,
  slots: readonly Slot[],
  mark: Mark,
): Promise<Map<string, number | Error>> {
  const timestamp = typeof mark === 'string' ? TIMESTAMPS[mark] : Math.max(0, mark.timestamp);
  const { topics } = await brokers.call(leader, listOffsets, {
    isolationLevel: Number(mark === 'stable'),
    topics: byTopic(slots, ({ partition }) => ({ partitionIndex: partition, timestamp })),
  });
  return new Map(
    topics.flatMap(({ name: topic, partitions }) =>
      partitions.map((answer) => {
        const slot = { topic, partition: answer.partitionIndex };
        return [slotId(slot), errorOf(answer, `serve ${slotName(slot)}`) ?? answer.offset] as const;
      }),
    ),
  );
}

/** In the order of the slots. */
export function offsetsAt(
  client: Client,
  slots: readonly Slot[],
  mark: Mark,
  patience: Patience,
): Promise<number[]> {
  const { brokers, metadata } = client;
  return brokers.persist(patience, async (isRetry) => {
    const names = slots.map(({ topic }) => topic);
    if (isRetry) metadata.doubt(names);
    await metadata.topics(names);
    const led = await Promise.all(
      slots.map(async (slot) => ({ ...slot, ...(await metadata.leaderOf(slot)) })),
    );
    const answers = await Promise.all(
      [...groupedBy(led, ({ leader }) => leader.nodeId).values()].map((own) =>
        offsetsFrom(client, own[0].leader, own, mark),
      ),
    );
    const found = new Map(answers.flatMap((answer) => [...answer]));
    return slots.map((slot) => {
      const offset = found.get(slotId(slot)) ?? new Error(`Kafka gave no offset for ${slotName(slot)}.`);
      if (offset instanceof Error) throw offset;
      return offset;
    });
  });
}

export async function offsetAt(client: Client, slot: Slot, mark: Mark, patience: Patience): Promise<number> {
  const [offset = -1] = await offsetsAt(client, [slot], mark, patience);
  return offset;
}
