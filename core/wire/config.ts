import {
  choice,
  custom,
  defineConfig,
  duration,
  IDENTITY_SETTINGS,
  integer,
  parseConfig,
  type RawConfig,
  type SettingsOf,
  splitList,
  string,
} from '../sdk/index.js';
import { parseAdvertised } from './access/advertised.js';
import { MECHANISMS, type MechanismName } from './access/mechanism.js';
import { parseUsers, passwordsIn } from './access/users.js';

const MAX_INT32 = 2 ** 31 - 1;
const mechanism = choice(MECHANISMS, { help: 'A SASL mechanism.' });

export const wireConfig = defineConfig(
  {
    'advertised.listeners': custom(
      { parse: parseAdvertised },
      {
        optional: true,
        help: 'The host:port at which clients find the Kafka port; by default, the one they connected to.',
      },
    ),
    ...IDENTITY_SETTINGS,
    'ssl.keystore.location': string({
      optional: true,
      help: 'A PEM or PKCS12 file with the certificate chain and the private key. It turns TLS on for the Kafka port.',
    }),
    'ssl.key.location': string({
      optional: true,
      help: 'A PEM file with the private key, if that is kept apart.',
    }),
    'sasl.users': custom(
      { type: 'PASSWORD', parse: parseUsers, secrets: passwordsIn },
      {
        optional: true,
        help: 'Who may log in to the Kafka port: name:password, comma-separated, or a JSON object.',
      },
    ),
    'sasl.enabled.mechanisms': custom(
      {
        type: 'LIST',
        parse: (text): readonly MechanismName[] => splitList(text).map((name) => mechanism.parse(name)),
      },
      { optional: true, help: `How they may log in; by default any of ${MECHANISMS.join(', ')}.` },
    ),
    'connection.failed.authentication.delay.ms': duration({
      default: 100,
      help: 'How long a wrong password waits for its answer.',
    }),
    'connection.login.timeout.ms': duration({
      default: 10_000,
      min: 1,
      max: MAX_INT32,
      help: 'How long a client has for the TLS handshake, and again to log in.',
    }),
    'connection.stall.timeout.ms': duration({
      default: 30_000,
      min: 1,
      help: 'How long a half-sent request or an unread response may hold memory that others are waiting for.',
    }),
    'connections.max.idle.ms': duration({
      default: 600_000,
      min: -1,
      help: 'Close a connection that has been idle this long; -1 never does.',
    }),
    // With the log's 400 open files, this stays within the usual limit of 1,024 descriptors.
    'max.connections': integer({ default: 500, min: 1, help: 'The most connections to the Kafka port.' }),
    'max.connections.per.ip': integer({
      default: MAX_INT32,
      min: 1,
      help: 'The most of them from one address.',
    }),
    'socket.request.max.bytes': integer({
      default: 100 * 2 ** 20,
      min: 1024,
      max: MAX_INT32,
      help: 'The largest request on the Kafka port.',
    }),
    'queued.max.request.bytes': integer({
      default: 128 * 2 ** 20,
      min: 1,
      help: 'The Kafka port stops reading large requests while it holds this much of unanswered ones.',
    }),
    'fetch.max.bytes': integer({
      default: 55 * 2 ** 20,
      min: 1024,
      max: MAX_INT32,
      help: 'The most that one fetch returns, unless its first batch is larger.',
    }),
  },
  {
    refused: {
      'ssl.client.auth': { why: 'Client certificates are not checked. Set sasl.users.', unless: ['none'] },
      'authorizer.class.name': { why: 'There are no ACLs: whoever logs in may do everything.' },
    },
    rules: [
      function* (settings) {
        if (settings['sasl.enabled.mechanisms'] && !settings['sasl.users']) {
          yield { key: 'sasl.users', message: 'is required with sasl.enabled.mechanisms.' };
        }
      },
      function* (settings) {
        if (settings['ssl.key.location'] && !settings['ssl.keystore.location']) {
          yield { key: 'ssl.keystore.location', message: 'is required with ssl.key.location.' };
        }
      },
      function* (settings) {
        const protocol = settings['advertised.listeners']?.protocol;
        if (
          protocol?.endsWith('SSL') &&
          !settings['ssl.keystore.location'] &&
          !settings['ssl.keystore.key']
        ) {
          yield {
            key: 'ssl.keystore.location',
            message: `is required, since advertised.listeners says ${protocol}.`,
          };
        }
        if (protocol?.startsWith('SASL') && !settings['sasl.users']) {
          yield { key: 'sasl.users', message: `is required, since advertised.listeners says ${protocol}.` };
        }
      },
    ],
  },
);

export type WireSettings = SettingsOf<typeof wireConfig>;

/** Whether a client of the Kafka port must prove who it is. False for a config that is not valid. */
export function requiresLogin(config: RawConfig): boolean {
  return parseConfig(wireConfig, config).settings?.['sasl.users'] !== undefined;
}
