import kafkajs, { type Kafka, type SASLOptions } from 'kafkajs';
import { CODEC_NAMES, CODECS, MAX_INFLATED_BYTES } from '../../log/batch/compression.js';
import {
  choice,
  defineConfig,
  FatalError,
  keyStoreSettings,
  list,
  type RawConfig,
  secret,
  settingsFrom,
  tlsOptionsFrom,
} from '../../sdk/index.js';

const clientConfig = defineConfig({
  'bootstrap.servers': list({ help: "The brokers' addresses." }),
  'security.protocol': choice(['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'], {
    default: 'PLAINTEXT',
    help: 'Whether to use TLS and a login.',
  }),
  'sasl.mechanism': choice(['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'], {
    optional: true,
    help: 'The kind of login.',
  }),
  'sasl.jaas.config': secret({ optional: true, help: 'Holds the username and the password.' }),
  ...keyStoreSettings(''),
});

// kafkajs has only gzip.
for (const name of ['snappy', 'lz4', 'zstd'] as const) {
  const codec = {
    compress: async ({ buffer }: { buffer: Buffer }) => CODECS[name].compress(buffer),
    decompress: async (packed: Buffer) => CODECS[name].inflate(packed, MAX_INFLATED_BYTES),
  };
  Object.assign(kafkajs.CompressionCodecs, { [CODEC_NAMES.indexOf(name)]: () => codec });
}

function loginFrom(mechanism: string | undefined, jaas = ''): SASLOptions {
  const [username, password] = ['username', 'password'].map((field) =>
    new RegExp(`\\b${field}\\s*=\\s*(["'])((?:\\\\.|(?!\\1)[^\\\\])*)\\1`)
      .exec(jaas)?.[2]
      ?.replace(/\\(.)/g, '$1'),
  );
  if (mechanism === undefined || username === undefined || password === undefined)
    throw new FatalError(
      'A login to Kafka needs sasl.mechanism, and a username and a password in sasl.jaas.config.',
    );
  if (mechanism === 'PLAIN') return { mechanism: 'plain', username, password };
  return mechanism === 'SCRAM-SHA-256'
    ? { mechanism: 'scram-sha-256', username, password }
    : { mechanism: 'scram-sha-512', username, password };
}

/** A client for the cluster that Java's client properties describe. */
export async function kafkaFrom(properties: RawConfig): Promise<Kafka> {
  const settings = settingsFrom(clientConfig, properties);
  const protocol = settings['security.protocol'];
  return new kafkajs.Kafka({
    clientId: 'headrace',
    brokers: settings['bootstrap.servers'].map((address) => address.replace(/^\w+:\/\//, '')),
    ssl: protocol.endsWith('SSL') && (await tlsOptionsFrom(settings, '')),
    sasl: protocol.startsWith('SASL')
      ? loginFrom(settings['sasl.mechanism'], settings['sasl.jaas.config'])
      : undefined,
    connectionTimeout: 10_000,
    retry: { retries: 4 },
    logLevel: kafkajs.logLevel.NOTHING,
  });
}
