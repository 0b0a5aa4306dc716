import fs from 'node:fs';
import path from 'node:path';
import { SchemaRegistry, SchemaType } from '@kafkajs/confluent-schema-registry';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { expect, it, onTestFinished } from 'vitest';
import { runWorker, writeConfigs } from '../support/headrace.ts';
import { tempDir } from '../support/temp-dir.ts';
import { until } from '../support/until.ts';

const FORMATS = {
  avro: {
    converter: 'io.confluent.connect.avro.AvroConverter',
    type: SchemaType.AVRO,
    schema: JSON.stringify({
      type: 'record',
      name: 'Pet',
      namespace: 'zoo',
      fields: [
        { name: 'name', type: 'string' },
        { name: 'legs', type: 'int' },
      ],
    }),
  },
  protobuf: {
    converter: 'io.confluent.connect.protobuf.ProtobufConverter',
    type: SchemaType.PROTOBUF,
    schema: 'syntax = "proto3"; package zoo; message Pet { string name = 1; int32 legs = 2; }',
  },
  json: {
    converter: 'io.confluent.connect.json.JsonSchemaConverter',
    type: SchemaType.JSON,
    schema: JSON.stringify({
      type: 'object',
      properties: { name: { type: 'string' }, legs: { type: 'integer' } },
    }),
  },
};

/** For each format, a source of lines as structs, and a sink that prints structs. */
function connectors(dir) {
  const pairs = Object.entries(FORMATS).flatMap(([name, { converter }]) => [
    [
      `${name}-source`,
      {
        'connector.class': 'FileStreamSource',
        file: path.join(dir, 'in.txt'),
        topic: `${name}-out`,
        'value.converter': converter,
        transforms: 'hoist',
        'transforms.hoist.type': 'org.apache.kafka.connect.transforms.HoistField$Value',
        'transforms.hoist.field': 'line',
      },
    ],
    [
      `${name}-sink`,
      {
        'connector.class': 'FileStreamSink',
        file: path.join(dir, name),
        topics: `${name}-in`,
        'value.converter': converter,
      },
    ],
  ]);
  return writeConfigs(dir, Object.fromEntries(pairs));
}

it('exchanges all three formats with a public registry client, through the embedded registry', async () => {
  const dir = tempDir();
  const lines = ['größe', 'second'];
  fs.writeFileSync(path.join(dir, 'in.txt'), `${lines.join('\n')}\n`);
  const worker = await runWorker([connectors(dir), '--data-dir', path.join(dir, 'data')]);
  // Ajv must be told to pass over the `connect.*` keywords, as for Confluent's own converter.
  const registry = new SchemaRegistry(
    { host: `${worker.url}/registry` },
    { [SchemaType.JSON]: { strict: false } },
  );
  const kafka = new Kafka({ brokers: [worker.kafkaAddress], logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  const consumer = kafka.consumer({ groupId: 'reader' });
  onTestFinished(() => Promise.all([producer.disconnect(), consumer.disconnect()]));
  await Promise.all([producer.connect(), consumer.connect()]);

  for (const [name, { type, schema }] of Object.entries(FORMATS)) {
    const { id } = await registry.register({ type, schema }, { subject: `${name}-in-value` });
    await producer.send({
      topic: `${name}-in`,
      messages: [{ value: await registry.encode(id, { name: 'Bär', legs: 4 }) }],
    });
  }

  const topics = Object.keys(FORMATS).map((name) => `${name}-out`);
  const decoded = Object.fromEntries(topics.map((topic) => [topic, []]));
  await consumer.subscribe({ topics, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ topic, message }) => void decoded[topic].push(message.value) });
  for (const name of Object.keys(FORMATS)) {
    const values = decoded[`${name}-out`];
    await until(`the ${name} records`, () => values.length === lines.length);
    expect(await Promise.all(values.map(async (value) => (await registry.decode(value)).line))).toEqual(
      lines,
    );
    const file = path.join(dir, name);
    const printed = await until(
      `the ${name} sink`,
      () => fs.existsSync(file) && fs.readFileSync(file, 'utf8'),
    );
    expect(printed).toBe('Struct{name=Bär,legs=4}\n');
  }
});
