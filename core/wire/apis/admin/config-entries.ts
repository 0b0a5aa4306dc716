import type { Broker } from '../../../broker/broker.js';
import { brokerConfig, TOPIC_DEFAULTS } from '../../../broker/broker-config.js';
import { topicConfig } from '../../../broker/topic-config.js';
import type { ConfigSpec, RawConfig, Setting } from '../../../sdk/index.js';
import { NODE_ID } from '../../context.js';

/** Kafka's numbers for where a value comes from, and for the type of a setting. */
const SOURCES = { topic: 1, worker: 4, default: 5 };
const TYPES: Readonly<Record<Setting<unknown>['type'], number>> = {
  BOOLEAN: 1,
  STRING: 2,
  LONG: 5,
  LIST: 7,
  PASSWORD: 9,
};

const JAVA_LONG_MAX = String(2n ** 63n - 1n);

interface Synonym {
  readonly name: string;
  readonly value: string;
  readonly source: number;
}

export interface ConfigEntry extends Synonym {
  readonly readOnly: boolean;
  /** Every value that the setting has been given. The first is in force. */
  readonly synonyms: readonly Synonym[];
  readonly configType: number;
  readonly documentation: string;
}

type Values = Readonly<Record<string, unknown>>;

/** Tools read these to decide what to ask for. */
const FIXED: readonly ConfigEntry[] = (
  [
    ['node.id', NODE_ID, 'The embedded broker is one node.'],
    ['broker.id', NODE_ID, 'Another name for node.id.'],
    ['default.replication.factor', 1, 'The embedded broker does not replicate.'],
  ] as const
).map(([name, number, documentation]) => {
  const only = { name, value: String(number), source: SOURCES.default };
  return { ...only, readOnly: true, synonyms: [only], configType: TYPES.LONG, documentation };
});

function textOf(value: unknown): string {
  return value === Number.MAX_SAFE_INTEGER ? JAVA_LONG_MAX : String(value);
}

/** The worker's value, where that is not the default, and then the default. */
function brokerWide(name: string, setting: Setting<unknown>, inForce: unknown): Synonym[] {
  const standard = { name, value: textOf(setting.absent?.value), source: SOURCES.default };
  if (inForce === undefined) return [];
  const value = textOf(inForce);
  return value === standard.value ? [standard] : [{ name, value, source: SOURCES.worker }, standard];
}

function entryOf(
  name: string,
  setting: Setting<unknown>,
  synonyms: Synonym[],
  readOnly: boolean,
): ConfigEntry[] {
  const [first] = synonyms;
  if (!first) return [];
  return [
    { ...first, name, readOnly, synonyms, configType: TYPES[setting.type], documentation: setting.help },
  ];
}

function brokerKeyOf(key: string): string {
  return TOPIC_DEFAULTS.find(([, topicKey]) => topicKey === key)?.[0] ?? key;
}

/** Describes the settings of topics, each given what is set on it. */
export function topicEntries(broker: Broker): (config: RawConfig) => ConfigEntry[] {
  const defaults: Values = broker.topicDefaults;
  const keys = Object.entries(topicConfig.settings).map(([name, setting]) => ({
    name,
    setting,
    fallbacks: brokerWide(brokerKeyOf(name), setting, defaults[name]),
  }));
  return (config) =>
    keys.flatMap(({ name, setting, fallbacks }) => {
      const value = config[name];
      const own = value === undefined ? [] : [{ name, value, source: SOURCES.topic }];
      return entryOf(name, setting, [...own, ...fallbacks], false);
    });
}

/** All are read-only, since they come from the worker's config. None of the port's own settings is shown. */
export function brokerEntries(broker: Broker): ConfigEntry[] {
  const described = (
    spec: ConfigSpec,
    values: Values,
    nameOf = (key: string): string => key,
  ): ConfigEntry[] =>
    Object.entries(spec.settings).flatMap(([key, setting]) =>
      entryOf(nameOf(key), setting, brokerWide(nameOf(key), setting, values[key]), true),
    );
  const entries = [
    ...FIXED,
    ...described(brokerConfig, broker.settings),
    ...described(topicConfig, broker.topicDefaults, brokerKeyOf),
  ];
  return [...new Map(entries.map((entry) => [entry.name, entry])).values()];
}
