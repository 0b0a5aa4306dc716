import { Decoder, Encoder } from '@toondepauw/node-zstd';
import kafkajs from 'kafkajs';
import { compressFrameSync, decompressFrameSync } from 'lz4-napi';
import { compressSync, uncompressSync } from 'snappy';
import { onTestFinished } from 'vitest';

const { Kafka, CompressionCodecs, logLevel, Partitioners } = kafkajs;

/** In the order of their numbers in a batch's attributes. */
export const CODECS = ['none', 'gzip', 'snappy', 'lz4', 'zstd'];

// Straight on the libraries, so that no framing of ours is on both sides of a test.
for (const [name, compress, decompress] of [
  ['snappy', compressSync, uncompressSync],
  ['lz4', compressFrameSync, decompressFrameSync],
  ['zstd', (plain) => new Encoder(3).encodeSync(plain), (packed) => new Decoder().decodeSync(packed)],
]) {
  CompressionCodecs[CODECS.indexOf(name)] = () => ({
    compress: async ({ buffer }) => compress(buffer),
    decompress: async (packed) => decompress(packed),
  });
}

/** Connected kafkajs clients, which last as long as the running test. */
export function kafkajsOn(address: string) {
  const kafka = (clientId = 'kafkajs') =>
    new Kafka({ clientId, brokers: [address], logLevel: logLevel.NOTHING });
  const connected = async (client) => {
    onTestFinished(() => client.disconnect());
    await client.connect();
    return client;
  };
  return {
    admin: () => connected(kafka().admin({ retry: { retries: 0 } })),
    producer: (options = {}) =>
      connected(kafka().producer({ createPartitioner: Partitioners.DefaultPartitioner, ...options })),
    /** A running member of a group, with what it has read and the partitions it holds now. */
    async member(groupId, topic, clientId = undefined) {
      const consumer = kafka(clientId).consumer({ groupId, heartbeatInterval: 100, maxWaitTimeInMs: 100 });
      const member = { consumer, read: [], partitions: undefined };
      consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
        member.partitions = payload.memberAssignment[topic] ?? [];
      });
      await connected(consumer);
      await consumer.subscribe({ topic, fromBeginning: true });
      await consumer.run({
        async eachMessage({ partition, message }) {
          member.read.push({ partition, key: String(message.key), value: String(message.value) });
        },
      });
      return member;
    },
  };
}
