import type { ConfigSpec } from '../sdk/index.js';

type OtherKeys = Required<Pick<ConfigSpec, 'inert' | 'refused'>>;

const ONE_NODE = 'Only a Kafka cluster can honour it: the embedded broker is one node.';
const NO_TIERS = 'Only a Kafka cluster can honour it: the embedded broker has no remote storage.';
const ALWAYS_SYNCED = 'Every record is synced to disk before it is read or acknowledged with acks=all.';
const NO_JITTER = 'A segment rolls exactly when its time is up.';
const NO_INDEX_LIMIT = 'An index grows with its segment.';
const NO_DELAY = 'A file is deleted as soon as no reader needs it.';
const NO_PREALLOCATION = 'A segment grows as it is written.';
const FIXED_LEVEL = 'Connectors compress at the default level of each codec.';
const ONE_FORMAT = 'Records are always kept and served in format 2.';
const INTERNALS = "It tunes a part of Kafka's broker that this one does not have.";
const NO_JAVA = 'Java classes cannot be loaded.';

function because(reason: string, keys: readonly string[]): Record<string, string> {
  return Object.fromEntries(keys.map((key) => [key, reason]));
}

function refusedBecause(why: string, keys: readonly string[]): OtherKeys['refused'] {
  return Object.fromEntries(keys.map((key) => [key, { why }]));
}

const LEVELS = because(FIXED_LEVEL, [
  'compression.gzip.level',
  'compression.lz4.level',
  'compression.zstd.level',
]);

/** Kafka's topic keys that are not settings here. */
export const OTHER_TOPIC_KEYS: OtherKeys = {
  inert: {
    ...LEVELS,
    ...because(ALWAYS_SYNCED, ['flush.messages', 'flush.ms']),
    ...because(ONE_NODE, [
      'unclean.leader.election.enable',
      'leader.replication.throttled.replicas',
      'follower.replication.throttled.replicas',
    ]),
    ...because(NO_TIERS, [
      'local.retention.ms',
      'local.retention.bytes',
      'remote.log.copy.disable',
      'remote.log.delete.on.disable',
    ]),
    ...because(ONE_FORMAT, ['message.format.version', 'message.downconversion.enable']),
    'segment.jitter.ms': NO_JITTER,
    'segment.index.bytes': NO_INDEX_LIMIT,
    'file.delete.delay.ms': NO_DELAY,
    preallocate: NO_PREALLOCATION,
  },
  refused: {
    'remote.storage.enable': { why: NO_TIERS, unless: ['false'] },
    'internal.segment.bytes': { why: 'Set segment.bytes, which may be as small.' },
    'message.timestamp.difference.max.ms': {
      why: 'Set message.timestamp.before.max.ms and message.timestamp.after.max.ms.',
      unless: ['9223372036854775807'],
    },
  },
};

/** Kafka's broker keys that are not settings here, nor the port's or the worker's. */
export const OTHER_BROKER_KEYS: OtherKeys = {
  inert: {
    ...LEVELS,
    ...because(ONE_NODE, [
      'auto.leader.rebalance.enable',
      'broker.*',
      'controlled.shutdown.*',
      'controller.*',
      'early.start.listeners',
      'initial.broker.registration.timeout.ms',
      'inter.broker.*',
      'leader.imbalance.*',
      'metadata.log.*',
      'metadata.max.idle.interval.ms',
      'metadata.max.retention.*',
      'node.id',
      'num.replica.*',
      'process.roles',
      'replica.*',
      'replication.quota.*',
      'alter.log.dirs.*',
      'sasl.mechanism.controller.protocol',
      'sasl.mechanism.inter.broker.protocol',
      'security.inter.broker.protocol',
      'unclean.leader.election.enable',
      'zookeeper.*',
    ]),
    ...because(NO_TIERS, ['remote.*', 'log.local.retention.*']),
    ...because('Each internal topic has one partition, one replica and fixed settings.', [
      'offsets.topic.*',
      'transaction.state.log.*',
    ]),
    ...because('Only classic consumer groups are served.', [
      'group.consumer.*',
      'group.coordinator.*',
      'group.share.*',
      'group.streams.*',
      'share.*',
    ]),
    ...because('Committed offsets are kept until their group or their topic is deleted.', [
      'offsets.retention.*',
    ]),
    ...because(ONE_FORMAT, ['log.message.format.version', 'log.message.downconversion.enable']),
    ...because('Metrics are not reported through JMX or Java classes.', [
      'kafka.metrics.*',
      'metric.reporters',
      'metrics.*',
      'telemetry.max.bytes',
    ]),
    ...because('Delegation tokens, Kerberos and OAuth are not served. Set sasl.users.', [
      'delegation.token.*',
      'sasl.kerberos.*',
      'sasl.login.*',
      'sasl.oauthbearer.*',
    ]),
    ...because('Client certificates are not checked.', [
      'ssl.truststore.*',
      'ssl.trustmanager.algorithm',
      'ssl.principal.mapping.rules',
      'ssl.endpoint.identification.algorithm',
      'ssl.allow.*',
    ]),
    ...because(INTERNALS, [
      'add.partitions.to.txn.*',
      'background.threads',
      'delete.records.purgatory.*',
      'fetch.purgatory.*',
      'producer.purgatory.*',
      'log.cleaner.dedupe.buffer.size',
      'log.cleaner.io.*',
      'log.cleaner.threads',
      'log.dir.failure.timeout.ms',
      'max.incremental.fetch.session.cache.slots',
      'max.request.partition.size.limit',
      'num.io.threads',
      'num.network.threads',
      'num.recovery.threads.per.data.dir',
      'offsets.commit.*',
      'offsets.load.buffer.size',
      'queued.max.requests',
      'quota.window.*',
      'request.timeout.ms',
      'sasl.server.max.receive.size',
      'socket.connection.setup.*',
      'socket.listen.backlog.size',
      'socket.receive.buffer.bytes',
      'socket.send.buffer.bytes',
      'ssl.keymanager.algorithm',
      'ssl.provider',
      'ssl.secure.random.implementation',
    ]),
    'listener.security.protocol.map':
      'There is one Kafka port. ssl.keystore.location and sasl.users decide its protocol.',
    'log.flush.*': ALWAYS_SYNCED,
    'log.roll.jitter.*': NO_JITTER,
    'log.index.size.max.bytes': NO_INDEX_LIMIT,
    'log.segment.delete.delay.ms': NO_DELAY,
    'log.preallocate': NO_PREALLOCATION,
    'transaction.partition.verification.enable': 'A transactional write is always verified.',
    'transaction.remove.expired.transaction.cleanup.interval.ms': 'Ids expire when time-outs are checked.',
  },
  refused: {
    ...refusedBecause(NO_JAVA, [
      'alter.config.policy.class.name',
      'client.quota.callback.class',
      'create.topic.policy.class.name',
      'principal.builder.class',
      'sasl.client.callback.handler.class',
      'sasl.server.callback.handler.class',
      'security.providers',
      'ssl.engine.factory.class',
    ]),
    ...refusedBecause("Node's own TLS versions and ciphers apply; change them with its --tls options.", [
      'ssl.cipher.suites',
      'ssl.enabled.protocols',
      'ssl.protocol',
    ]),
    ...refusedBecause('Set max.connections or max.connections.per.ip.', [
      'max.connection.creation.rate',
      'max.connections.per.ip.overrides',
    ]),
    'sasl.jaas.config': { why: 'Set sasl.users.' },
    'connections.max.reauth.ms': { why: 'A login lasts as long as its connection.', unless: ['0'] },
    'default.replication.factor': { why: ONE_NODE, unless: ['1'] },
    'remote.log.storage.system.enable': { why: NO_TIERS, unless: ['false'] },
    'delete.topic.enable': { why: 'Topics can always be deleted.', unless: ['true'] },
    'log.cleaner.enable': { why: 'The internal topics need compaction.', unless: ['true'] },
    'transaction.two.phase.commit.enable': {
      why: 'A transaction cannot wait for an outside coordinator.',
      unless: ['false'],
    },
  },
};
