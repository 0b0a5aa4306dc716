// The connector configs that are measured. Both sides get the same one, and Kafka Connect gets its tuning on top.

const JSON_CONVERTER = 'org.apache.kafka.connect.json.JsonConverter';
const STRING_CONVERTER = 'org.apache.kafka.connect.storage.StringConverter';
const TRANSFORMS = 'org.apache.kafka.connect.transforms';

export const STRINGS = { 'key.converter': STRING_CONVERTER, 'value.converter': STRING_CONVERTER };
export const AVRO = { 'value.converter': 'io.confluent.connect.avro.AvroConverter' };
export const json = (schemas: boolean) => ({
  'key.converter': JSON_CONVERTER,
  'key.converter.schemas.enable': schemas,
  'value.converter': JSON_CONVERTER,
  'value.converter.schemas.enable': schemas,
});

/** The settings that Kafka's and Debezium's manuals name for throughput, and those for latency. */
const PRODUCER = { 'producer.override.batch.size': 524_288, 'producer.override.linger.ms': 20 };
export const TUNING = {
  source: PRODUCER,
  sink: { 'consumer.override.max.poll.records': 5000 },
  capture: { ...PRODUCER, 'max.batch.size': 8192, 'max.queue.size': 32_768, 'poll.interval.ms': 50 },
  latency: { 'producer.override.linger.ms': 0, 'poll.interval.ms': 1 },
};

export const fileSource = (file: string, topic: string) => ({
  'connector.class': 'org.apache.kafka.connect.file.FileStreamSourceConnector',
  file,
  topic,
  ...STRINGS,
});

export const fileSink = (topics: string, file: string) => ({
  'connector.class': 'org.apache.kafka.connect.file.FileStreamSinkConnector',
  file,
  topics,
  ...STRINGS,
});

/** Two transforms on the way in and one on the way out, which leave the output equal to the input. */
export const threeTransforms = (input: string, topic: string, output: string) => ({
  source: {
    ...fileSource(input, topic),
    ...json(false),
    transforms: 'wrap,tag',
    'transforms.wrap.type': `${TRANSFORMS}.HoistField$Value`,
    'transforms.wrap.field': 'line',
    'transforms.tag.type': `${TRANSFORMS}.InsertField$Value`,
    'transforms.tag.static.field': 'origin',
    'transforms.tag.static.value': 'web-1',
  },
  sink: {
    ...fileSink(topic, output),
    ...json(false),
    transforms: 'unwrap',
    'transforms.unwrap.type': `${TRANSFORMS}.ExtractField$Value`,
    'transforms.unwrap.field': 'line',
  },
});

/** For a topic of two partitions, on a worker whose `plugin.path` names digest-transform.js. */
export const heavySink = (topic: string, output: string, tasks: number, rounds: number) => ({
  ...fileSink(topic, output),
  'tasks.max': tasks,
  transforms: 'digest',
  'transforms.digest.type': 'Digest',
  'transforms.digest.rounds': rounds,
});

/** One pass over a table. */
export const tableSource = (postgres, table: string, prefix: string) => ({
  'connector.class': 'io.confluent.connect.jdbc.JdbcSourceConnector',
  'connection.url': postgres.jdbcUrl(),
  mode: 'bulk',
  'table.whitelist': table,
  'topic.prefix': prefix,
  'poll.interval.ms': 3_600_000,
});

export const tableSink = (postgres, topics: string, table: string) => ({
  'connector.class': 'io.confluent.connect.jdbc.JdbcSinkConnector',
  'connection.url': postgres.jdbcUrl(),
  topics,
  'table.name.format': table,
});

export const parquetSink = (topics: string, folder: string, flushSize: number) => ({
  'connector.class': 'ParquetSink',
  topics,
  'store.url': `file://${folder}`,
  'flush.size': flushSize,
});

/** The name is that of the slot, and the prefix of the topics. The table has a publication of its own name. */
export const postgresCapture = (postgres, name: string, table: string, snapshotMode: string) => ({
  'connector.class': 'io.debezium.connector.postgresql.PostgresConnector',
  'database.hostname': '127.0.0.1',
  'database.port': postgres.port,
  'database.user': 'postgres',
  'database.dbname': 'postgres',
  'plugin.name': 'pgoutput',
  'slot.name': name,
  'table.include.list': `public.${table}`,
  'publication.name': table,
  'publication.autocreate.mode': 'disabled',
  'topic.prefix': name,
  'snapshot.mode': snapshotMode,
  ...json(false),
});

/** Reads the binlog from its start. */
export const mysqlCapture = (mysql, name: string, serverId: number, kafkaAddress: string) => ({
  'connector.class': 'io.debezium.connector.mysql.MySqlConnector',
  'database.hostname': '127.0.0.1',
  'database.port': mysql.port,
  'database.user': 'root',
  'database.server.id': serverId,
  'database.connectionTimeZone': 'UTC',
  'table.include.list': 'shop.orders',
  'include.schema.changes': false,
  'schema.history.internal.kafka.topic': `${name}-history`,
  'schema.history.internal.kafka.bootstrap.servers': kafkaAddress,
  'topic.prefix': name,
  'snapshot.mode': 'never',
  ...json(false),
});

export const searchSink = (topic: string, url: string) => ({
  'connector.class': 'ElasticsearchSink',
  'connection.url': url,
  topics: topic,
});
