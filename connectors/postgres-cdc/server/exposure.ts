import { passes } from '../../cdc/filters.js';
import { isMasked } from '../../cdc/masks.js';
import { fullName } from '../../cdc/table.js';
import { readDefinition } from './definition.js';
import type { Source } from './source.js';
import { ancestorsOf, leavesOf, type ListedTable } from './tables.js';

/** Rules go by the name that events carry, so one for a partitioned table misses the partitions that have topics. */
export async function warnOfExposure(
  { sql, settings, context }: Source,
  topics: readonly ListedTable[],
): Promise<void> {
  const isHidden = ({ id }: ListedTable, column: string): boolean => {
    const name = `${fullName(id)}.${column}`;
    return isMasked(settings, name) || !passes([], settings['column.exclude.list'], name);
  };
  const hasTopic = new Set(topics);
  for (const root of new Set(topics.flatMap(ancestorsOf))) {
    const partitions = leavesOf(root).filter((leaf) => hasTopic.has(leaf));
    for (const { name } of (await readDefinition(sql, root.oid))?.columns ?? []) {
      const open = isHidden(root, name) && partitions.find((partition) => !isHidden(partition, name));
      if (!open) continue;
      const message = `${fullName(root.id)}.${name} is masked or excluded, but the partition ${fullName(open.id)} has a topic of its own that shows it. Widen the pattern to the partitions.`;
      context.log.warnOnce(message, message);
    }
  }
}
