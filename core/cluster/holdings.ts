import type { TopicPartition } from '../sdk/index.js';
import { assignPartitions, type Claim, slotId } from './assignment.js';
import { decodeSubscription, encodeAssignment } from './consumer-protocol.js';
import type { Peer } from './group.js';

/** The name of the assignor, among Kafka's own, whose rules `assignPartitions` follows. */
export const ASSIGNOR = 'cooperative-sticky';
/** The metadata of a task's commits, which tells them from a reset. */
export const BY_TASK = 'task';

/** granted: the task has not been told; revoked: it has not been told to let go; releasing: it is flushing. */
type Stage = 'granted' | 'reading' | 'revoked' | 'releasing';

/** The partitions that one member of a consumer group claims. Each stays claimed until its task has let go of it. */
export class Holdings {
  readonly #held = new Map<string, { readonly partition: TopicPartition; stage: Stage }>();
  readonly #released: () => void;

  /** `released` must make the member join again, so that another may be granted what it let go of. */
  constructor(released: () => void) {
    this.#released = released;
  }

  claimed(): TopicPartition[] {
    return [...this.#held.values()].map(({ partition }) => partition);
  }

  inStage(wanted: Stage): TopicPartition[] {
    return [...this.#held.values()].flatMap(({ partition, stage }) => (stage === wanted ? partition : []));
  }

  isReading(partition: TopicPartition): boolean {
    const held = this.#held.get(slotId(partition));
    return held?.stage === 'reading' && held.partition.topicId === partition.topicId;
  }

  /** Returns those that were still at the stage `from`. */
  advance(from: Stage, to: Stage, partitions = this.inStage(from)): TopicPartition[] {
    return partitions.filter((partition) => {
      const held = this.#held.get(slotId(partition));
      if (held?.partition !== partition || held.stage !== from) return false;
      held.stage = to;
      return true;
    });
  }

  release(partitions = this.inStage('releasing')): void {
    for (const partition of partitions) this.#held.delete(slotId(partition));
    if (partitions.length > 0) this.#released();
  }

  /** A partition of a topic that has been made again is let go of first, and granted in the next round. */
  adopt(assigned: readonly TopicPartition[]): void {
    const ids = new Map(assigned.map((partition) => [slotId(partition), partition.topicId]));
    const isLost = (partition: TopicPartition): boolean => ids.get(slotId(partition)) !== partition.topicId;
    this.release(this.inStage('granted').filter(isLost));
    this.advance('reading', 'revoked', this.claimed().filter(isLost));
    for (const partition of assigned)
      if (!this.#held.has(slotId(partition)))
        this.#held.set(slotId(partition), { partition, stage: 'granted' });
  }
}

/** An outside member whose subscription cannot be read gets nothing, and the others go on. */
export function claimOf({ memberId, metadata }: Peer, isInternal: (topic: string) => boolean): Claim {
  try {
    const { topics, owned } = decodeSubscription(metadata);
    return { memberId, topics: topics.filter((name) => !isInternal(name)), owned };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { memberId, topics: [], owned: [] };
  }
}

export function encodedShares(
  claims: readonly Claim[],
  partitionCount: (topic: string) => number,
): Map<string, Buffer> {
  const assigned = assignPartitions(claims, partitionCount);
  return new Map([...assigned].map(([memberId, slots]) => [memberId, encodeAssignment(slots)]));
}
