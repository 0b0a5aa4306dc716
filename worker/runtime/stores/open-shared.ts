import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { Backend } from '../../../core/cluster/backend.js';
import type { TopicSpec } from '../../../core/cluster/client.js';
import { RefusedError, type TopicInfo } from '../../../core/cluster/cluster.js';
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
import { PREFIXES, type Role, ROLES, stateSpec } from './state-specs.js';
import { StatusStore } from './status-store.js';

const USUAL_REPLICAS = 3;
const MOVE_ADVICE = 'To take over connectors from Kafka Connect, run: headrace cutover';

/** The first record of the config topic. It says whose the three topics are, so the other two need no mark. */
interface Deed {
  readonly group: string;
  readonly positions: string;
  readonly statuses: string;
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
  const found = await Promise.all(ROLES.map((role) => describe(cluster, names[role])));
  await shared.catchUp().catch((error: unknown) => {
    throw error instanceof ForeignRecordError ? foreign(names, 'configs') : error;
  });
  checkDeed(deeds.get(''), deed, names);
  for (const [at, role] of ROLES.entries()) checkTopic(role, found[at], names, deeds.get('') !== undefined);

  const made = async (role: Role): Promise<TopicInfo> =>
    found[ROLES.indexOf(role)] ?? create(cluster, names[role], role, specOf(role));
  if (!found[0] && replicas < USUAL_REPLICAS && !config['config.storage.replication.factor']) {
    log.warn(
      `Fewer than ${USUAL_REPLICAS} brokers are running, so the workers' topics get a replication factor of ${replicas}.`,
    );
  }
  await made('configs');
  const [positions, statuses] = await Promise.all([made('positions'), made('statuses')]);
  await deeds.update('', (current) => (checkDeed(current, deed, names), deed));

  const statusTopic = new SharedTopic(cluster, statuses);
  await statusTopic.readToEnd();
  return {
    configs: configStore(shared, shared),
    positions: new SharedTopic(cluster, positions),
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
  if (!stored || isDeepStrictEqual(stored, own)) return;
  throw new FatalError(
    `Topic "${names.configs}" belongs to the workers with group.id=${stored.group}, offset.storage.topic=${stored.positions} and status.storage.topic=${stored.statuses}. Use those settings to join them, or choose three other storage topics.`,
  );
}

function checkTopic(role: Role, topic: TopicInfo | undefined, names: StateTopics, isOwn: boolean): void {
  if (!topic) return;
  const isUsed = topic.partitions.some(({ endOffset, offline }) => endOffset > 0 || offline !== undefined);
  if (role !== 'configs' && isUsed && !isOwn) throw foreign(names, role);
  const where = `Topic "${topic.name}" (${PREFIXES[role]}topic)`;
  if (topic.config['cleanup.policy'] !== 'compact')
    throw new FatalError(
      `${where} needs cleanup.policy=compact, or Kafka would in time delete what it holds.`,
    );
  if (role === 'configs' && topic.partitions.length > 1)
    throw new FatalError(
      `${where} must have one partition, since its order decides, and has ${topic.partitions.length}.`,
    );
}

function describe(cluster: Backend, name: string): Promise<TopicInfo | undefined> {
  return cluster.describeTopic(name).catch((error: unknown) => {
    if (error instanceof RefusedError && error.kind === 'not-found') return undefined;
    throw error;
  });
}

async function create(cluster: Backend, name: string, role: Role, spec: TopicSpec): Promise<TopicInfo> {
  await cluster.createTopic(name, spec).catch((error: unknown) => {
    if (!(error instanceof RefusedError)) throw error;
    if (error.kind !== 'conflict')
      throw new FatalError(
        `Cannot make topic "${name}". ${error.message} See the worker's ${PREFIXES[role]}* settings.`,
      );
  });
  return cluster.describeTopic(name);
}
