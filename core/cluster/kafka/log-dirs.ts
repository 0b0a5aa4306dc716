import { type Slot, slotId } from '../assignment.js';
import { describeLogDirs } from './apis.js';
import type { Node } from './brokers.js';
import { byTopic, type Client } from './client.js';

export interface LogDir {
  readonly path: string;
  readonly freeBytes: number;
  /** Bytes, by slot id. */
  readonly sizes: ReadonlyMap<string, number>;
}

/** A broker's working directories, with these partitions or all. None for a login that may not describe the cluster. */
export async function logDirsOf({ brokers }: Client, node: Node, slots?: readonly Slot[]): Promise<LogDir[]> {
  const topics =
    slots && byTopic(slots, ({ partition }) => partition).map((each) => ({ ...each, topic: each.name }));
  const { results } = await brokers.call(node, describeLogDirs, { topics });
  return results
    .filter(({ errorCode }) => errorCode === 0)
    .map(({ logDir, usableBytes, topics: held }) => ({
      path: logDir,
      freeBytes: Math.max(0, usableBytes),
      sizes: new Map(
        held.flatMap(({ name: topic, partitions }) =>
          partitions.map(
            (each) => [slotId({ topic, partition: each.partitionIndex }), each.partitionSize] as const,
          ),
        ),
      ),
    }));
}
