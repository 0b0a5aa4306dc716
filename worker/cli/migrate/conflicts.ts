import type { Backend } from '../../../core/cluster/backend.js';
import { SCHEMAS_TOPIC } from '../../runtime/registry/store/schema-topic.js';
import type { Migration } from '../../runtime/stores/migrations.js';
import type { Stores } from '../../runtime/stores/open.js';
import { readPositions } from '../../runtime/stores/positions.js';
import type { Holdings } from './holdings.js';

export interface Target {
  readonly cluster: Backend;
  readonly stores: Stores;
  /** The workers' own group. */
  readonly groupId: string;
}

/** What on the cluster is in the way. `begun` is what an earlier run has noted. */
export async function conflictsWith(
  holdings: Holdings,
  { cluster, stores, groupId }: Target,
  begun: Migration | undefined,
): Promise<string[]> {
  const problems: string[] = [];
  const existing = new Map((await cluster.listTopics()).map((topic) => [topic.name, topic]));
  for (const { name, partitions } of holdings.topics) {
    const found = existing.get(name);
    if (begun?.topics.includes(name)) {
      if (found && found.partitions.length !== partitions.length)
        problems.push(
          `The cluster's ${name} has ${found.partitions.length} partitions, and the directory's ${partitions.length}. Delete it there.`,
        );
    } else if (found && name === SCHEMAS_TOPIC) {
      problems.push(
        `The cluster has a schema registry already (${name}), and the directory's ids could mean other schemas in it.`,
      );
    } else if (found) {
      problems.push(`The cluster has a topic ${name} already. If nothing needs it, delete it there.`);
    }
  }

  for (const { id, members } of await cluster.listGroups()) {
    if (members.length === 0) continue;
    if (id === groupId)
      problems.push(`Workers of the group ${id} are running on the cluster. Stop them meanwhile.`);
    else if (holdings.groups.includes(id))
      problems.push(
        `The group ${id} has members on the cluster, so its offsets cannot be set. Stop them meanwhile.`,
      );
  }

  // Connectors and positions are written only after this stage.
  if (begun?.stage === 'copied') return problems;
  for (const name of holdings.stores.configs.connectors.all().keys())
    if (stores.configs.connectors.get(name))
      problems.push(`The group ${groupId} has a connector ${name} already.`);
  for (const name of new Set([...holdings.sources, ...holdings.stores.configs.connectors.all().keys()])) {
    if (!stores.configs.connectors.get(name) && (await readPositions(stores.positions, name)).size > 0)
      problems.push(
        `The group ${groupId} has positions of an earlier connector ${name}. Reset them, or use another group.`,
      );
  }
  return problems;
}
