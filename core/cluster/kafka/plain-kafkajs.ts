import kafkajs, { type Kafka } from 'kafkajs';
import { CODEC_NAMES, CODECS, MAX_INFLATED_BYTES } from '../../log/batch/compression.js';
import { type RawConfig, settingsFrom } from '../../sdk/index.js';
import { securityOf } from './security.js';
import { connectionConfig, describeAddress } from './settings.js';

// kafkajs has only gzip.
for (const name of ['snappy', 'lz4', 'zstd'] as const) {
  const codec = {
    compress: async ({ buffer }: { buffer: Buffer }) => CODECS[name].compress(buffer),
    decompress: async (packed: Buffer) => CODECS[name].inflate(packed, MAX_INFLATED_BYTES),
  };
  Object.assign(kafkajs.CompressionCodecs, { [CODEC_NAMES.indexOf(name)]: () => codec });
}

/** kafkajs's own clients, for the cluster that Java's client properties describe. */
export async function kafkaFrom(properties: RawConfig): Promise<Kafka> {
  const settings = settingsFrom(connectionConfig, properties);
  const { tls, sasl } = await securityOf(settings);
  return new kafkajs.Kafka({
    clientId: settings['client.id'],
    brokers: settings['bootstrap.servers'].map(describeAddress),
    ssl: tls,
    sasl,
    connectionTimeout: settings['socket.connection.setup.timeout.ms'],
    retry: { retries: 4 },
    logLevel: kafkajs.logLevel.NOTHING,
  });
}
