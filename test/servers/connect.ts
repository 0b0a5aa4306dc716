import fs from 'node:fs';
import path from 'node:path';
import { fromMaven, KAFKA_VERSION } from './maven.ts';
import { freePort, handOver, serverDir, startServer } from './process.ts';

/** The release of Debezium that tests compare with. It is built against the same Kafka. */
export const DEBEZIUM_VERSION = '3.4.1';

/** Connect's runtime, converters, transforms and file connectors. Undefined, after a named skip, without Java or Maven. */
export const connectClasspath = fromMaven(`connect-${KAFKA_VERSION}`, [
  ...['runtime', 'json', 'transforms', 'file'].map(
    (name) => `org.apache.kafka:connect-${name}:${KAFKA_VERSION}`,
  ),
  'org.slf4j:slf4j-simple:1.7.36',
]);

/** Debezium's Postgres and MySQL connectors and its transforms. */
export const debeziumClasspath = fromMaven(
  `debezium-${DEBEZIUM_VERSION}`,
  ['connector-postgres', 'connector-mysql', 'storage-kafka', 'storage-file'].map(
    (name) => `io.debezium:debezium-${name}:${DEBEZIUM_VERSION}.Final`,
  ),
);

const JSON_CONVERTER = 'org.apache.kafka.connect.json.JsonConverter';

/**
 * A distributed Kafka Connect worker, with Debezium, on the broker at `bootstrap`. `config` takes worker settings.
 * A measurement passes its own `jvm` flags, to get the optimising compiler.
 */
export async function startConnect(
  bootstrap: string,
  config = {},
  jvm = ['-Xmx768m', '-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC'],
) {
  const dir = serverDir('connect');
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const group = `connect-cluster-${port}`;
  const settings = {
    'bootstrap.servers': bootstrap,
    'group.id': group,
    listeners: url,
    'key.converter': JSON_CONVERTER,
    'value.converter': JSON_CONVERTER,
    'plugin.discovery': 'service_load',
    'offset.flush.interval.ms': 1000,
    'offset.storage.partitions': 1,
    'status.storage.partitions': 1,
    ...Object.fromEntries(
      ['config', 'offset', 'status'].flatMap((store) => [
        [`${store}.storage.topic`, `${group}-${store}`],
        [`${store}.storage.replication.factor`, 1],
      ]),
    ),
    ...config,
  };
  const properties = path.join(dir, 'worker.properties');
  fs.writeFileSync(
    properties,
    Object.entries(settings)
      .map(([key, value]) => `${key}=${value}\n`)
      .join(''),
  );
  handOver(dir);

  const call = async (method: string, route: string, body?) => {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(url + route, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    return { status: response.status, body: text === '' ? undefined : JSON.parse(text) };
  };
  const logFile = path.join(dir, 'connect.log');
  const args = [
    ...jvm,
    '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
    `-Dorg.slf4j.simpleLogger.logFile=${logFile}`,
    ...['-cp', [connectClasspath, debeziumClasspath].join(path.delimiter)],
    ...['org.apache.kafka.connect.cli.ConnectDistributed', properties],
  ];
  const halt = await startServer('java', args, {
    cwd: dir,
    ready: async () => (await call('GET', '/health')).status === 200,
  });
  return {
    url,
    dir,
    properties,
    call,
    pid: halt.pid,
    log: () => fs.readFileSync(logFile, 'utf8'),
    stop: () => halt().then(() => fs.rmSync(dir, { recursive: true, force: true })),
  };
}
