import fs from 'node:fs';
import { Kafka, logLevel } from 'kafkajs';
import { runKafkaTool, startKafka } from '../servers/kafka.ts';
import { KAFKA_VERSION } from '../servers/maven.ts';
import { serverDir } from '../servers/process.ts';
import { spawnKafkaPort } from '../support/kafka-port-process.ts';
import { median } from './measure.ts';

const ROUNDS = 3;
const LOADS = [
  { label: '100 B', size: 100, records: 1_000_000 },
  { label: '1 KB', size: 1024, records: 200_000 },
];
const STORED_MEGABYTES = [10, 1000];

async function using(client, work) {
  await client.connect();
  return work(client).finally(() => client.disconnect());
}

const kafkajs = (address) => new Kafka({ brokers: [address], logLevel: logLevel.NOTHING });

async function runTool(tool, args: string) {
  const { code, stdout, stderr } = await runKafkaTool(tool, args.split(' '), { jvm: ['-Xmx512m'] });
  if (code !== 0) throw new Error(`${tool} failed:\n${stdout}${stderr}`);
  return stdout.trim().split('\n');
}

async function produceRate(address, topic, { size, records }, acks) {
  const lines = await runTool(
    'producer-perf',
    `--topic ${topic} --num-records ${records} --record-size ${size} --throughput -1 --producer-props bootstrap.servers=${address} acks=${acks}`,
  );
  const [, sent, rate] = /^(\d+) records sent, ([\d.]+) records/.exec(lines.at(-1)) ?? [];
  if (Number(sent) !== records) throw new Error(`Not every record was sent:\n${lines.join('\n')}`);
  return Number(rate);
}

/** The tool's own figure for fetching, which leaves out the time taken to join the group. */
async function consumeRate(address, topic, records) {
  const lines = await runTool(
    'consumer-perf',
    `--bootstrap-server ${address} --topic ${topic} --group ${topic} --messages ${records}`,
  );
  const [names, values] = lines.slice(-2).map((line) => line.split(', '));
  const figure = (name) => Number(values[names.indexOf(name)]);
  if (figure('data.consumed.in.nMsg') !== records)
    throw new Error(`Not every record was read:\n${lines.join('\n')}`);
  return figure('fetch.nMsg.sec');
}

/** Records a second for each measure, on a fresh topic of one partition. */
function round(address, topic, load) {
  return using(kafkajs(address).admin(), async (admin) => {
    await admin.createTopics({ topics: [{ topic, numPartitions: 1 }], waitForLeaders: false });
    const rates = {
      'produce, acks=1': await produceRate(address, topic, load, '1'),
      'produce, acks=all': await produceRate(address, topic, load, 'all'),
      consume: await consumeRate(address, topic, 2 * load.records),
    };
    await admin.deleteTopics({ topics: [topic] });
    return rates;
  });
}

async function inDataDir(work) {
  const dataDir = serverDir('bench');
  return work(dataDir).finally(() => fs.rmSync(dataDir, { recursive: true, force: true }));
}

async function compareRates(dataDir) {
  const kafka = await startKafka({ 'log.segment.delete.delay.ms': 0 });
  if (!kafka) return;
  let headrace;
  try {
    headrace = await spawnKafkaPort({ dataDir });
    const table = {};
    for (const load of LOADS) {
      const [ours, theirs] = [[], []];
      for (let number = 0; number <= ROUNDS; number++) {
        ours.push(await round(headrace.address, `bench-${load.size}-${number}`, load));
        theirs.push(await round(kafka.address, `bench-${load.size}-${number}`, load));
      }
      for (const measure of Object.keys(ours[0])) {
        // The first round warms both up.
        const [Headrace, Kafka] = [ours, theirs].map((rounds) =>
          Math.round(median(rounds.slice(1).map((rates) => rates[measure]))),
        );
        table[`${load.label} ${measure}`] = { Headrace, Kafka, ratio: Number((Headrace / Kafka).toFixed(2)) };
      }
    }
    console.log(
      `Kafka ${KAFKA_VERSION}'s perf tools, in records a second, median of ${ROUNDS}. Only Headrace syncs to disk.`,
    );
    console.table(table);
  } finally {
    await headrace?.stop();
    await kafka.stop();
  }
}

async function startTimeMs(dataDir, megabytes) {
  const filling = await spawnKafkaPort({ dataDir });
  const messages = Array.from({ length: 100 }, () => ({ value: Buffer.alloc(10_000) }));
  await using(kafkajs(filling.address).producer(), async (producer) => {
    for (let sent = 0; sent < megabytes; sent++) await producer.send({ topic: 'stored', messages, acks: 1 });
  }).finally(filling.stop);
  const times = [];
  for (let number = 0; number < ROUNDS; number++) {
    const started = await spawnKafkaPort({ dataDir });
    times.push(started.startMs);
    await started.stop();
  }
  return Math.round(median(times));
}

/** Kafka's own perf tools against the Kafka port and against a real broker in turn, then the time to start. */
export async function benchKafkaPort(): Promise<void> {
  await inDataDir(compareRates);
  const table = {};
  for (const megabytes of STORED_MEGABYTES) {
    table[`${megabytes} MB stored`] = { ms: await inDataDir((dataDir) => startTimeMs(dataDir, megabytes)) };
  }
  console.log(`From opening the data directory to listening, after a clean stop, median of ${ROUNDS}.`);
  console.table(table);
}
