import {
  boolean,
  choice,
  custom,
  duration,
  family,
  integer,
  keyStoreSettings,
  secret,
  string,
  type ConverterRole,
  type Problem,
  type Setting,
  type ValuesOf,
} from '../../sdk/index.js';
import type { Rules } from '../place.js';
import { simpleName } from './names.js';
import { parseUrls, urlSecrets } from './urls.js';

const STRATEGIES = ['TopicNameStrategy', 'RecordNameStrategy', 'TopicRecordNameStrategy'] as const;

function strategy(role: string): Setting<(typeof STRATEGIES)[number]> {
  const help = `The subject of a ${role}'s schema: <topic>-${role}, <record name> or <topic>-<record name>.`;
  const names = choice(STRATEGIES, { default: 'TopicNameStrategy', help });
  return { ...names, parse: (text) => names.parse(simpleName(text)) };
}

/** Confluent's client takes each of its keys with this prefix too. */
const alsoPrefixed = (key: string): string[] => [`schema.registry.${key}`];

function parseUserInfo(text: string): string {
  if (!text.includes(':')) throw new Error('must be user:password.');
  return text;
}

export const REGISTRY_SETTINGS = {
  'schema.registry.url': custom<readonly URL[], { default: readonly URL[]; help: string }>(
    { type: 'LIST', parse: parseUrls, secrets: urlSecrets },
    { default: [], help: "The registry's URLs, tried in turn. Left out, the embedded registry is used." },
  ),
  'auto.register.schemas': boolean({
    default: true,
    help: "Whether a record's schema is registered, rather than expected to be there.",
  }),
  'normalize.schemas': boolean({
    default: false,
    help: 'Whether the registry ignores differences of spelling and order between schemas.',
  }),
  'use.latest.version': boolean({
    default: false,
    help: "Write with the subject's latest schema. Needs auto.register.schemas=false.",
  }),
  'latest.compatibility.strict': boolean({
    default: true,
    help: 'Refuse a schema that the latest one cannot hold in full, not just the values that do not fit.',
  }),
  'use.schema.id': integer({
    default: -1,
    min: -1,
    max: 2 ** 31 - 1,
    help: 'Write with the schema of this id. Needs auto.register.schemas=false.',
  }),
  'id.compatibility.strict': boolean({
    default: true,
    help: 'Refuse a schema that use.schema.id cannot hold in full, not just the values that do not fit.',
  }),
  'key.subject.name.strategy': strategy('key'),
  'value.subject.name.strategy': strategy('value'),
  'basic.auth.credentials.source': choice(['URL', 'USER_INFO'], {
    default: 'URL',
    was: alsoPrefixed('basic.auth.credentials.source'),
    help: 'Which login comes first: the one in schema.registry.url, or basic.auth.user.info.',
  }),
  'basic.auth.user.info': custom(
    { type: 'PASSWORD', parse: parseUserInfo, secrets: (text) => [text, text.slice(text.indexOf(':') + 1)] },
    { optional: true, was: alsoPrefixed('basic.auth.user.info'), help: 'The login, as user:password.' },
  ),
  'bearer.auth.credentials.source': choice(['STATIC_TOKEN'], {
    default: 'STATIC_TOKEN',
    was: alsoPrefixed('bearer.auth.credentials.source'),
    help: 'Where the bearer token comes from. OAuth is not supported.',
  }),
  'bearer.auth.token': secret({
    optional: true,
    was: alsoPrefixed('bearer.auth.token'),
    help: 'A bearer token, in place of a login.',
  }),
  'request.header.<name>': family(
    /^request\.header\.([\w-]+)$/,
    (text, name = ''): [string, string] => [name.toLowerCase(), text],
    { secret: true, help: 'A header for each request to the registry.' },
  ),
  'http.connect.timeout.ms': duration({
    default: 60_000,
    max: 2 ** 31 - 1,
    was: alsoPrefixed('http.connect.timeout.ms'),
    help: 'How long to wait for a connection to the registry. 0 is no limit.',
  }),
  'http.read.timeout.ms': duration({
    default: 60_000,
    max: 2 ** 31 - 1,
    was: alsoPrefixed('http.read.timeout.ms'),
    help: "How long to wait for the registry's answer. 0 is no limit.",
  }),
  'proxy.host': string({
    optional: true,
    was: alsoPrefixed('proxy.host'),
    help: 'An HTTP proxy on the way to the registry.',
  }),
  'proxy.port': integer({
    default: -1,
    min: -1,
    max: 65_535,
    was: alsoPrefixed('proxy.port'),
    help: "The proxy's port.",
  }),
  ...keyStoreSettings('schema.registry.'),
};

export type RegistrySettings = ValuesOf<typeof REGISTRY_SETTINGS>;

export function* registryRules(settings: RegistrySettings): Iterable<Problem> {
  if (settings['proxy.host'] !== undefined && settings['proxy.port'] <= 0)
    yield { key: 'proxy.port', message: 'is required with proxy.host.' };
  if (!URL.canParse(`http://${settings['proxy.host'] ?? 'none'}:1`))
    yield { key: 'proxy.host', message: 'must be a host name or an address, with no port.' };
  const hasLogin = settings['basic.auth.user.info'] !== undefined;
  if (hasLogin && settings['bearer.auth.token'] !== undefined)
    yield { key: 'bearer.auth.token', message: 'cannot be used with basic.auth.user.info. Keep one.' };
  if (!hasLogin && settings['basic.auth.credentials.source'] === 'USER_INFO')
    yield {
      key: 'basic.auth.user.info',
      message: 'is required with basic.auth.credentials.source=USER_INFO.',
    };
}

export const SCRUB_NAMES = boolean({
  default: false,
  help: 'Whether a name that the format does not allow is mended, rather than refused.',
});

export const IGNORE_DEFAULTS = boolean({
  default: true,
  help: "Whether a null stays null. With false, it is written as its schema's default value.",
});

/** The rules of a converter whose `ignore.default.for.nullables` has this value. */
export function nullRules(role: ConverterRole, ignoreDefaults: boolean): Rules {
  return { role, replaceNull: !ignoreDefaults, replaceNullWith: 'ignore.default.for.nullables=false' };
}
