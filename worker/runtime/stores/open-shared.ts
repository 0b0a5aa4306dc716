import type { Logger } from 'pino';
import type { Backend } from '../../../core/cluster/backend.js';
import type { TopicSpec } from '../../../core/cluster/client.js';
import type { TopicInfo } from '../../../core/cluster/cluster.js';
import type { StateTopics } from '../../../core/cluster/topic-names.js';
import { FatalError, type RawConfig, settingsFrom } from '../../../core/sdk/index.js';
import { groupConfig } from '../config/group-config.js';
import { PROTOCOL_TYPE } from '../group/layout.js';
import { ForeignRecordError } from './claims/claim-topic.js';
import { configStore } from './config-store.js';
import type { Stores } from './open.js';
import { SharedConfigs } from './shared-configs.js';
import { SharedTopic } from './shared-topic.js';
import { Shelf } from './shelf.js';
import {
  checkSettings,
  createTopic,
  findTopic,
  holdsRecords,
  PREFIXES,
  type Role,
  ROLES,
  stateSpec,
} from './state-topics.js';
import { StatusStore } from './status-store.js';

const USUAL_REPLICAS = 3;
const MOVE_ADVICE = 'To take over connectors from Kafka Connect, run: headrace cutover';

/** The first record of the config topic. It says whose the three topics are, so the other two need no mark. */
interface Deed {
  readonly group: string;
  readonly positions: string;
  readonly statuses: string;
  /** How many partitions each had at first. Only those are used: a key that moved would have two values, in no order. */
  readonly partitions?: { readonly positions: number; readonly statuses: number };
}

/** Everything is checked before anything is made or written, so that another's topics and group are left as they are. */
export async function openSharedStores(cluster: Backend, config: RawConfig, log: Logger): Promise<Stores> {
  const names = cluster.stateTopics;
  const group = settingsFrom(groupConfig, config)['group.id'];
  const deed: Deed = { group, positions: names.positions, statuses: names.statuses };
  if (new Set(Object.values(names)).size < ROLES.length)
    throw new FatalError('config.storage.topic, offset.storage.topic and status.storage.topic must differ.');
  await checkGroup(cluster, group);

  const replicas = Math.min(USUAL_REPLICAS, (await cluster.replication?.brokers())?.length ?? 1);
  const specOf = (role: Role): TopicSpec => stateSpec(role, config, replicas);
  const shared = new SharedConfigs(cluster, names.configs, specOf('configs'));
  const deeds = new Shelf<Deed>(shared, 'workers');
  // Before the deed is read: a worker that starts beside this one writes to them only after it has stored the deed.
  const found = await Promise.all(ROLES.map((role) => findTopic(cluster, names[role])));
  const used = await Promise.all(found.map((topic) => holdsRecords(cluster, topic)));
  await shared.catchUp().catch((error: unknown) => {
    throw error instanceof ForeignRecordError ? foreign(names, 'configs') : error;
  });
  checkDeed(deeds.get(''), deed, names);
  for (const [at, role] of ROLES.entries()) {
    const [topic, isOwn] = [found[at], deeds.get('') !== undefined];
    if (role !== 'configs' && used[at] && !isOwn) throw foreign(names, role);
    if (topic) checkSettings(role, topic);
  }

  const made = async (role: Role): Promise<TopicInfo> =>
    found[ROLES.indexOf(role)] ?? createTopic(cluster, names[role], role, specOf(role));
  if (!found[0] && replicas < USUAL_REPLICAS && !config['config.storage.replication.factor']) {
    log.warn(
      `Fewer than ${USUAL_REPLICAS} brokers are running, so the workers' topics get a replication factor of ${replicas}.`,
    );
  }
  if (deeds.get('') && !found[ROLES.indexOf('positions')])
    log.warn(`Topic "${names.positions}" has been deleted, so every source starts afresh.`);
  await made('configs');
  const [positions, statuses] = await Promise.all([made('positions'), made('statuses')]);
  await deeds.update('', (current) => {
    checkDeed(current, deed, names);
    // One that was deleted and made again may have fewer.
    const partitions = {
      positions: Math.min(current?.partitions?.positions ?? Infinity, positions.partitions.length),
      statuses: Math.min(current?.partitions?.statuses ?? Infinity, statuses.partitions.length),
    };
    return { ...deed, partitions };
  });
  const inUse = deeds.get('')?.partitions;

  const statusTopic = new SharedTopic(cluster, statuses, inUse?.statuses);
  await statusTopic.readToEnd();
  return {
    configs: configStore(shared, shared),
    positions: new SharedTopic(cluster, positions, inUse?.positions),
    statuses: new StatusStore(statusTopic, log),
    schemasSpec: specOf('configs'),
    shared: { configs: shared, statuses: statusTopic },
  };
}

async function checkGroup(cluster: Backend, id: string): Promise<void> {
  const type = (await cluster.listGroups()).find((group) => group.id === id)?.protocolType;
  if (!type || type === PROTOCOL_TYPE) return;
  const [owner, advice] =
    type === 'connect' ? ['a Kafka Connect cluster', ` ${MOVE_ADVICE}`] : [`${type} clients`, ''];
  throw new FatalError(
    `Group "${id}" belongs to ${owner}, and is left as it is. Choose another group.id.${advice}`,
  );
}

function foreign(names: StateTopics, role: Role): FatalError {
  return new FatalError(
    `Topic "${names[role]}" holds records that these workers did not write, such as a Kafka Connect cluster's, and is left as it is. Choose another ${PREFIXES[role]}topic. ${MOVE_ADVICE}`,
  );
}

function checkDeed(stored: Deed | undefined, own: Deed, names: StateTopics): void {
  if (!stored || (['group', 'positions', 'statuses'] as const).every((key) => stored[key] === own[key]))
    return;
  throw new FatalError(
    `Topic "${names.configs}" belongs to the workers with group.id=${stored.group}, offset.storage.topic=${stored.positions} and status.storage.topic=${stored.statuses}. Use those settings to join them, or choose three other storage topics.`,
  );
}
