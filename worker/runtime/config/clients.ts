import {
  choice,
  type ConfigSpec,
  custom,
  defineConfig,
  type Findings,
  list,
  parseConfig,
  type RawConfig,
  withPrefix,
} from '../../../core/sdk/index.js';
import { isOnKafka } from './back-end.js';
import { adminConfig, consumerConfig, producerConfig } from './client-config.js';
import { kafkaClientSpecs } from './kafka-clients.js';
import { merge, parseTogether, under } from './parse-together.js';

const CLIENTS = { producer: producerConfig, consumer: consumerConfig, admin: adminConfig };
const POLICY = 'connector.client.config.override.policy';
const ALLOWLIST = 'connector.client.config.override.allowlist';
const LOGIN_KEYS = ['sasl.jaas.config', 'sasl.mechanism', 'security.protocol'];
const NO_CONSUMER = defineConfig({}, { inert: { '*': 'A source reads no topic.' } });

const policyName = choice(['All', 'None', 'Principal', 'Allowlist'], { help: '' });

/** The worker's keys that say what a connector may override. */
export const overridePolicyConfig = defineConfig({
  [POLICY]: custom(
    {
      choices: policyName.choices,
      parse: (text) =>
        policyName.parse(
          text.replace(
            /^org\.apache\.kafka\.connect\.connector\.policy\.|ConnectorClientConfigOverridePolicy$/g,
            '',
          ),
        ),
    },
    { default: 'All', help: 'Which client keys a connector may override. Principal allows only a login.' },
  ),
  [ALLOWLIST]: list({ help: 'The client keys that the Allowlist policy allows.' }),
});

export const DEFAULT_KEYS = Object.keys(CLIENTS).map((client) => `${client}.*`);
export const OVERRIDE_KEYS = Object.keys(CLIENTS).map((client) => `${client}.override.*`);

/** A task's keys for one client: the worker's, and the connector's over them. */
export function clientKeys(
  client: keyof typeof CLIENTS,
  config: RawConfig,
  workerConfig: RawConfig,
): RawConfig {
  const overrides = Object.entries(withPrefix(config, `${client}.override.`));
  return {
    ...withPrefix(workerConfig, `${client}.`),
    ...Object.fromEntries(overrides.filter(([, text]) => text.trim() !== '')),
  };
}

function specsFor(workerConfig: RawConfig): Record<keyof typeof CLIENTS, ConfigSpec> {
  return isOnKafka(workerConfig)
    ? kafkaClientSpecs(workerConfig['bootstrap.servers']?.trim() ?? '')
    : CLIENTS;
}

function checkClient(spec: ConfigSpec, prefix: string, config: RawConfig): Findings {
  const own = withPrefix(config, prefix);
  const found = parseTogether([spec], own);
  if ('acks' in spec.settings && /^[01]$/.test(own.acks?.trim() ?? ''))
    found.warnings.push({
      key: 'acks',
      message: 'has no effect. A source waits until its records are durable.',
    });
  return under(prefix, found);
}

/** The worker's `producer.*`, `consumer.*` and `admin.*`. */
export function checkClientDefaults(config: RawConfig): Findings {
  const found = merge(
    Object.entries(specsFor(config)).map(([client, spec]) => checkClient(spec, `${client}.`, config)),
  );
  if (config['consumer.group.id']?.trim()) {
    found.errors.push({
      key: 'consumer.group.id',
      message:
        "is not supported. Sinks that share a group each miss the others' records. Set consumer.override.group.id in each.",
    });
  }
  return found;
}

/** A connector's `producer.override.*`, `consumer.override.*` and `admin.override.*`. */
export function checkOverrides(
  type: 'source' | 'sink',
  config: RawConfig,
  workerConfig: RawConfig,
): Findings {
  const { [POLICY]: policy = 'All', [ALLOWLIST]: listed = [] } =
    parseConfig(overridePolicyConfig, workerConfig).settings ?? {};
  const allowed = { All: undefined, None: [], Principal: LOGIN_KEYS, Allowlist: listed }[policy];
  const specs = { ...specsFor(workerConfig), ...(type === 'source' && { consumer: NO_CONSUMER }) };
  return merge(
    Object.entries(specs).map(([client, spec]) => {
      const prefix = `${client}.override.`;
      const message = `is not supported. The worker's ${POLICY} is ${policy}, which does not allow it.`;
      const errors = Object.keys(withPrefix(config, prefix))
        .filter((key) => allowed && !allowed.some((each) => each === key))
        .map((key) => ({ key: prefix + key, message }));
      return errors.length > 0 ? { errors, warnings: [] } : checkClient(spec, prefix, config);
    }),
  );
}
