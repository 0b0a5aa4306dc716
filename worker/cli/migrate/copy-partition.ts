import type { Cluster } from '../../../core/cluster/cluster.js';
import { Renumbering } from '../../../core/cluster/shift/renumbering.js';
import { FatalError, type StoredRecord } from '../../../core/sdk/index.js';
import type { PartitionPlan } from './plan.js';
import { isSameRecord, recordsOf } from './records.js';

/**
 * Makes the cluster's partition hold exactly the directory's committed records. Nothing is noted on the way: what an
 * earlier run has copied is found there, compared record by record, and not sent again.
 */
export async function copyPartition(plan: PartitionPlan, from: Cluster, to: Cluster): Promise<Renumbering> {
  const { topic, partition } = plan;
  const differs = (how: string): FatalError =>
    new FatalError(
      `${topic}-${partition} on the cluster ${how}. Has something else written to it, or a worker run on the directory since? Delete the topic there, and run this again.`,
    );
  const renumbering = new Renumbering(
    plan.unreadFrom,
    plan.commits.map(({ offset }) => offset),
  );
  const present = await to.endOffset(topic, partition);
  const copies = recordsOf(to, plan, 0, present);
  let unchecked: StoredRecord[] = [];

  for await (const records of recordsOf(from, plan, plan.startOffset, plan.endOffset)) {
    const missing = [];
    for (const record of records) {
      const offset = renumbering.count;
      renumbering.add(record.offset);
      if (offset >= present) {
        missing.push({ ...record, topic, partition });
        continue;
      }
      if (unchecked.length === 0) unchecked = (await copies.next()).value?.reverse() ?? [];
      const copy = unchecked.pop();
      if (copy?.offset !== offset || !isSameRecord(record, copy))
        throw differs(`has another record at offset ${offset} than the directory has`);
    }
    if (missing.length > 0) await to.write(missing);
  }

  const end = await to.endOffset(topic, partition);
  if (end !== renumbering.count)
    throw differs(`has ${end} records, and the directory has ${renumbering.count}`);
  return renumbering;
}
