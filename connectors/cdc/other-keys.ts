import type { Refusal } from '../../core/sdk/index.js';

/** The same verdict for each of several keys, which white space parts. */
export function all<T>(keys: string, value: T): Record<string, T> {
  return Object.fromEntries(keys.split(/\s+/).map((key) => [key, value]));
}

/** Debezium's shared keys that have no meaning here. */
export const inertCaptureKeys: Readonly<Record<string, string>> = {
  ...all(
    'database.history database.history.* schema.history.internal schema.history.internal.*',
    "Table definitions are stored with the connector's position, so there is no history topic or broker to name.",
  ),
  ...all(
    'max.queue.size max.queue.size.in.bytes poll.interval.ms query.fetch.size snapshot.fetch.size topic.cache.size',
    'Changes and rows are streamed as they come, through buffers of a fixed size.',
  ),
  ...all(
    'errors.max.retries retriable.restart.connector.wait.ms custom.retriable.exception internal.custom.retriable.exception',
    'A passing fault is always retried, without end.',
  ),
  ...all(
    'event.processing.failure.handling.mode event.converting.failure.handling.mode',
    'A change that cannot be converted is a bad record, and follows errors.tolerance.',
  ),
  ...all(
    'incremental.snapshot.watermarking.strategy incremental.snapshot.allow.schema.changes read.only',
    'A snapshot beside the stream writes nothing to the database, and follows changes to its table.',
  ),
  ...all(
    'signal.kafka.* signal.consumer.* signal.file signal.poll.interval.ms',
    'Signals are read only from the signal table. Or run: headrace connectors snapshot NAME TABLE',
  ),
  ...all(
    'notification.* custom.metric.tags advanced.metrics.enable internal.advanced.metrics.enable',
    "Progress is shown in the task's status and the log.",
  ),
  ...all(
    'snapshot.max.threads snapshot.tables.order.by.row.count',
    'Tables are read one at a time, in order of name.',
  ),
  ...all(
    'snapshot.mode.configuration.based.snapshot.schema snapshot.mode.configuration.based.snapshot.on.schema.error',
    'Table definitions are read whenever they are needed.',
  ),
  ...all(
    'connection.validation.timeout.ms executor.shutdown.timeout.ms database.query.timeout.ms',
    "A server that has gone silent is noticed by the connection itself, and a stop follows the worker's limit.",
  ),
  ...all(
    'offset.storage offset.storage.* offset.flush.interval.ms',
    'The worker stores a position after each batch.',
  ),
  'streaming.delay.ms': "The snapshot's end is durable before streaming begins.",
  ...all(
    'snapshot.scan.all.columns.force internal.snapshot.scan.all.columns.force',
    'Only captured tables are examined.',
  ),
  ...all(
    'log.position.check.enable internal.log.position.check.enable',
    'The stored position is always checked.',
  ),
  'openlineage.*': 'No lineage events are sent.',
  'guardrail.collections.*': 'The number of tables is not limited.',
  'custom.sanitize.pattern': 'Secrets are always masked.',
  'reselect.*': 'A large value that an update leaves untouched is always filled in.',
};

const JAVA = 'It names a Java class.';

/** Debezium's shared keys that ask for something we cannot do. */
export const refusedCaptureKeys: Readonly<Record<string, Refusal>> = {
  converters: { why: `${JAVA} Use a transform, or a plugin.` },
  'post.processors': {
    why: `${JAVA} Remove it: a large value that an update leaves untouched is always filled in.`,
  },
  'topic.naming.strategy': {
    why: `${JAVA} Use the RegexRouter or ByLogicalTableRouter transform.`,
    unless: ['io.debezium.schema.SchemaTopicNamingStrategy', 'io.debezium.schema.DefaultTopicNamingStrategy'],
  },
  'transaction.metadata.factory': {
    why: `${JAVA} Remove it.`,
    unless: ['io.debezium.pipeline.txmetadata.DefaultTransactionMetadataFactory'],
  },
  'source.struct.version': { why: 'Only the present form of the source block is written.', unless: ['v2'] },
  'snapshot.query.mode': { why: `${JAVA} Use snapshot.select.statement.overrides.`, unless: ['select_all'] },
  ...all(
    `sourceinfo.struct.maker snapshot.custom.class snapshot.mode.custom.name snapshot.locking.mode.custom.name
    snapshot.query.mode.custom.name`,
    { why: `${JAVA} Remove it.` },
  ),
};
