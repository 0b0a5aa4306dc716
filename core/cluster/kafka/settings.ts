import {
  choice,
  custom,
  defineConfig,
  duration,
  integer,
  keyStoreSettings,
  MAX_TIMER_MS,
  otherTlsKeys,
  secret,
  type SettingsOf,
  splitList,
  string,
} from '../../sdk/index.js';

export interface Address {
  readonly host: string;
  readonly port: number;
}

const ADDRESS = /^(?:\w+:\/\/)?(?:\[([\da-f:.%\w]+)\]|([\w.-]+)):(\d{1,5})$/i;
const max = Math.floor(MAX_TIMER_MS / 4);

function parseAddresses(text: string): readonly Address[] {
  const addresses = splitList(text).map((each) => {
    const [, ipv6, name, port] = ADDRESS.exec(each) ?? [];
    const host = ipv6 ?? name;
    if (host === undefined || Number(port) < 1 || Number(port) > 65_535)
      throw new Error(`"${each}" is not a host and a port, like kafka-1:9092.`);
    return { host, port: Number(port) };
  });
  if (addresses.length === 0) throw new Error('must name a broker, like kafka-1:9092.');
  return addresses;
}

export function describeAddress({ host, port }: Address): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

/** The login in a JAAS entry, whose values are in either kind of quotes or in none. */
export function loginIn(jaas = ''): { username: string; password: string } | undefined {
  const options = new Map<string, string>();
  for (const [, name = '', , quoted, bare = ''] of jaas.matchAll(
    /(\w+)\s*=\s*(?:(["'])((?:\\.|(?!\2)[^\\])*)\2|([^\s;"']+))/g,
  ))
    options.set(name, quoted?.replace(/\\(.)/g, '$1') ?? bare);
  const [username, password] = [options.get('username'), options.get('password')];
  return username === undefined || password === undefined ? undefined : { username, password };
}

/** The keys that a task's producer and consumer take from the worker unless they have their own. */
export const CONNECTION_SETTINGS = {
  'security.protocol': choice(['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'], {
    default: 'PLAINTEXT',
    help: 'Whether to reach the Kafka cluster with TLS, and with a login.',
  }),
  'sasl.mechanism': choice(['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'], {
    optional: true,
    help: 'The kind of login at the Kafka cluster.',
  }),
  'sasl.jaas.config': secret({ optional: true, help: 'Holds the username and the password of that login.' }),
  ...keyStoreSettings(''),
  'client.rack': string({
    optional: true,
    help: "This worker's broker.rack. Sinks read from a replica there, if the brokers have a replica.selector.class.",
  }),
  'request.timeout.ms': duration({
    default: 30_000,
    min: 1,
    max,
    help: 'How long a broker has to answer before the request is sent again.',
  }),
  'socket.connection.setup.timeout.ms': duration({
    default: 10_000,
    min: 1,
    max,
    help: 'How long a broker has to accept a connection and its login.',
  }),
  'metadata.max.age.ms': duration({
    default: 5_000,
    min: 100,
    max,
    help: 'How soon tasks notice new topics and partitions on a Kafka cluster.',
  }),
  'retry.backoff.max.ms': duration({
    default: 1_000,
    min: 1,
    max,
    help: 'The longest pause before a request is sent again.',
  }),
};

const tls = otherTlsKeys('');
const NO_JAVA = { why: 'Java classes cannot be loaded. Log in with PLAIN, SCRAM or a client certificate.' };

/** The rest of the keys of a Java client's connection. */
export const OTHER_CONNECTION_KEYS = {
  inert: {
    ...tls.inert,
    'sasl.*': 'It is for Kerberos or OAuth, and PLAIN and SCRAM do not use it.',
    'security.providers': "It chooses among Java's security providers.",
    'client.dns.lookup': "Each of a name's addresses is tried.",
    ...Object.fromEntries(
      ['receive.buffer.bytes', 'send.buffer.bytes'].map((key) => [key, 'The system sizes socket buffers.']),
    ),
    ...Object.fromEntries(
      [
        'connections.max.idle.ms',
        'metadata.max.idle.ms',
        'metadata.recovery.*',
        'reconnect.backoff.*',
        'retries',
        'retry.backoff.ms',
        'socket.connection.setup.timeout.max.ms',
      ].map((key) => [
        key,
        'Tasks reconnect and try again without end, with pauses that grow to retry.backoff.max.ms.',
      ]),
    ),
  },
  refused: { ...tls.refused, 'sasl.client.callback.handler.class': NO_JAVA, 'sasl.login.class': NO_JAVA },
};

/** How a worker reaches a Kafka cluster. */
export const connectionConfig = defineConfig(
  {
    'bootstrap.servers': custom(
      { type: 'LIST', parse: parseAddresses },
      { help: 'Brokers of the Kafka cluster to run on, in place of the embedded broker.' },
    ),
    'client.id': string({ default: 'headrace', help: "What the brokers' logs and quotas call this worker." }),
    'default.api.timeout.ms': duration({
      default: 15_000,
      min: 1,
      max,
      help: 'How long a REST call, or the start of the worker, waits for a Kafka cluster that cannot serve it.',
    }),
    ...CONNECTION_SETTINGS,
  },
  {
    ...OTHER_CONNECTION_KEYS,
    rules: [
      function* (settings) {
        const protocol = settings['security.protocol'];
        if (protocol.startsWith('SASL') && settings['sasl.mechanism'] === undefined)
          yield {
            key: 'sasl.mechanism',
            message: `is needed with ${protocol}: PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.`,
          };
      },
      function* (settings) {
        if (settings['security.protocol'].startsWith('SASL') && !loginIn(settings['sasl.jaas.config']))
          yield { key: 'sasl.jaas.config', message: 'must hold username="..." and password="...".' };
      },
    ],
  },
);

export type ConnectionSettings = SettingsOf<typeof connectionConfig>;

/** The keys of a sink's consumer that mean something only on a Kafka cluster. */
export const memberConfig = defineConfig({
  'session.timeout.ms': duration({
    default: 10_000,
    min: 1,
    max,
    help: "How long after a worker's death its sinks' partitions are handed on.",
  }),
  'heartbeat.interval.ms': duration({
    default: 1_000,
    min: 1,
    max,
    help: 'How often a task tells its group that it lives. At most a third of session.timeout.ms is used.',
  }),
  'fetch.min.bytes': integer({
    default: 1,
    min: 0,
    max,
    help: 'How much a broker gathers before it answers.',
  }),
  'fetch.max.wait.ms': duration({ default: 500, min: 1, max, help: 'How long it waits for that much.' }),
});

export type MemberSettings = SettingsOf<typeof memberConfig>;
