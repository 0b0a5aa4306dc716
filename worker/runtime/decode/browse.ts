import type { Slot } from '../../../core/cluster/assignment.js';
import { type Cluster, type PartitionInfo, RefusedError } from '../../../core/cluster/cluster.js';
import { maySubscribe } from '../../../core/cluster/topic-names.js';
import type { StoredRecord } from '../../../core/sdk/index.js';
import { readRange, topicLog } from '../errands/topic-log.js';
import type { Services } from '../services.js';
import type { Setup } from '../setup.js';
import type { Worker } from '../worker.js';
import { Decoder } from './decoder.js';
import { registriesOf } from './registries.js';
import type { DecodedPage, DecodedRecord } from './shown.js';

/** With the registries that this connector uses, or, without one, those of the worker's own converters. */
export function decoderFor({ workerConfig, registry }: Services, setup: Setup | undefined): Decoder {
  const registries = registriesOf({ config: setup?.validation.resolved ?? {}, workerConfig }, registry.call);
  return new Decoder(registries, setup?.redact ?? ((text) => text));
}

/** Where a partition's last `count` records begin. Compaction and transactions leave offsets with no record. */
export async function tailOffset(
  cluster: Cluster,
  topic: string,
  { partition, startOffset, stableOffset }: PartitionInfo,
  count: number,
): Promise<number> {
  for (let span = count; ; span *= 8) {
    const from = Math.max(startOffset, stableOffset - span);
    let last: number[] = [];
    for await (const batch of readRange(topicLog(cluster), { topic, partition }, from, stableOffset))
      last = [...last, ...batch.map(({ offset }) => offset)].slice(-count);
    if (last.length === count || from === startOffset) return last[0] ?? stableOffset;
  }
}

/** At most `count` records from `from` on, one at a time. */
export async function* someRecords(
  cluster: Cluster,
  slot: Slot,
  [from, to]: readonly [number, number],
  count: number,
): AsyncGenerator<StoredRecord> {
  let left = count;
  for await (const batch of readRange(topicLog(cluster), slot, from, to)) {
    yield* batch.slice(0, left);
    if ((left -= batch.length) <= 0) return;
  }
}

export async function decodedPage(
  worker: Worker,
  slot: Slot,
  offset: number | undefined,
  limit: number,
): Promise<DecodedPage> {
  const { cluster, services } = worker;
  const { topic } = slot;
  const info = (await cluster.describeTopic(topic)).partitions.find(
    (each) => each.partition === slot.partition,
  );
  if (!info) throw new RefusedError('not-found', `Topic "${topic}" has no partition ${slot.partition}.`);
  if (info.offline) throw new RefusedError('unavailable', info.offline);
  const user = worker
    .connectors()
    .find(({ name, subscription }) =>
      subscription
        ? maySubscribe(subscription, { name: topic, internal: false })
        : services.statuses.topicsOf(name).includes(topic),
    );
  const decoder = decoderFor(services, user?.setup);
  const from = Math.max(info.startOffset, offset ?? (await tailOffset(cluster, topic, info, limit)));
  const records: DecodedRecord[] = [];
  for await (const stored of someRecords(cluster, slot, [from, info.stableOffset], limit))
    records.push({
      offset: stored.offset,
      timestamp: stored.timestamp,
      ...(await decoder.content(topic, stored)),
    });
  const last = records[limit - 1];
  return { records, nextOffset: last ? last.offset + 1 : info.stableOffset };
}
