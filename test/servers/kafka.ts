import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { Kafka, logLevel } from 'kafkajs';
import { fromMaven, KAFKA_VERSION } from './maven.ts';
import { freePort, handOver, serverDir, startServer } from './process.ts';

/** Kafka's broker, tools and clients. Undefined, after a named skip, without Java or Maven. */
export const kafkaClasspath = fromMaven(`kafka-${KAFKA_VERSION}`, [
  ...['kafka_2.13', 'kafka-tools', 'kafka-clients'].map(
    (name) => `org.apache.kafka:${name}:${KAFKA_VERSION}`,
  ),
  'org.slf4j:slf4j-simple:1.7.36',
]);

/** By the names of Kafka's `kafka-*.sh` scripts. */
const TOOLS = {
  topics: 'org.apache.kafka.tools.TopicCommand',
  configs: 'kafka.admin.ConfigCommand',
  'consumer-groups': 'org.apache.kafka.tools.consumer.group.ConsumerGroupCommand',
  'log-dirs': 'org.apache.kafka.tools.LogDirsCommand',
  cluster: 'org.apache.kafka.tools.ClusterTool',
  'delete-records': 'org.apache.kafka.tools.DeleteRecordsCommand',
  'get-offsets': 'org.apache.kafka.tools.GetOffsetShell',
  'producer-perf': 'org.apache.kafka.tools.ProducerPerformance',
  'consumer-perf': 'org.apache.kafka.tools.ConsumerPerformance',
  'console-producer': 'org.apache.kafka.tools.ConsoleProducer',
  'console-consumer': 'org.apache.kafka.tools.consumer.ConsoleConsumer',
  'dump-log': 'kafka.tools.DumpLogSegments',
  storage: 'kafka.tools.StorageTool',
};

/** Warnings and errors go to stderr, and nothing else is logged. */
const LOGGING = '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn';
/** For a short run. A measurement passes `jvm: []` to get the optimising compiler. */
const QUICK_START = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC'];

export interface JavaOptions {
  readonly input?: string | Buffer;
  readonly jvm?: readonly string[];
  readonly timeoutMs?: number;
}

/** Runs a main class, or a single `.java` file, against Kafka's jars. Whatever its exit code, it resolves. */
export async function runJava(main: string, args: readonly string[], options: JavaOptions = {}) {
  const { input = '', jvm = QUICK_START, timeoutMs = 110_000 } = options;
  const child = spawn('java', [...jvm, LOGGING, '-cp', kafkaClasspath, main, ...args], {
    timeout: timeoutMs,
    killSignal: 'SIGKILL',
  });
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  }
  // A program that exits without reading its input is judged by its exit code.
  child.stdin.on('error', () => {}).end(input);
  const [code] = await once(child, 'close').finally(() => process.off('exit', kill));
  return { code, ...output };
}

/** Runs one of Kafka's tools. Several of them report a failure on stdout and exit 0, so read the output. */
export function runKafkaTool(tool: keyof typeof TOOLS, args: readonly string[], options?: JavaOptions) {
  return runJava(TOOLS[tool], args, options);
}

async function answers(address: string): Promise<boolean> {
  const admin = new Kafka({ brokers: [address], logLevel: logLevel.NOTHING, retry: { retries: 0 } }).admin();
  try {
    return (await admin.describeCluster()).brokers.length > 0;
  } finally {
    await admin.disconnect();
  }
}

/** A fresh single KRaft node, or undefined where Kafka cannot be had. `config` takes broker settings. */
export async function startKafka(config: Record<string, string | number> = {}, heap = '1g') {
  if (!kafkaClasspath) return undefined;
  const dir = serverDir('kafka');
  const [port, controllerPort] = [await freePort(), await freePort()];
  const address = `127.0.0.1:${port}`;
  const dataDir = path.join(dir, 'data');
  const settings = {
    'process.roles': 'broker,controller',
    'node.id': 1,
    'controller.quorum.voters': `1@127.0.0.1:${controllerPort}`,
    'controller.listener.names': 'CONTROLLER',
    listeners: `PLAINTEXT://${address},CONTROLLER://127.0.0.1:${controllerPort}`,
    'advertised.listeners': `PLAINTEXT://${address},CONTROLLER://127.0.0.1:${controllerPort}`,
    'log.dirs': dataDir,
    'offsets.topic.replication.factor': 1,
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'transaction.state.log.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
    ...config,
  };
  const properties = path.join(dir, 'server.properties');
  const lines = Object.entries(settings).map(([key, value]) => `${key}=${value}\n`);
  fs.writeFileSync(properties, lines.join(''));

  const remove = () => fs.rmSync(dir, { recursive: true, force: true });
  try {
    const clusterId = randomBytes(16).toString('base64url');
    const formatted = await runKafkaTool('storage', [
      'format',
      `--cluster-id=${clusterId}`,
      '-c',
      properties,
    ]);
    if (formatted.code !== 0) throw new Error(`Formatting failed:\n${formatted.stdout}${formatted.stderr}`);
    handOver(dir);
    const args = [`-Xmx${heap}`, LOGGING, '-cp', kafkaClasspath, 'kafka.Kafka', properties];
    const halt = await startServer('java', args, { cwd: dir, ready: () => answers(address) });
    return { address, port, dataDir, pid: halt.pid, stop: () => halt().then(remove) };
  } catch (error) {
    remove();
    throw error;
  }
}
