import type { Problem } from '../../../core/sdk/index.js';
import type { Settings } from '../config.js';
import { fieldsOf } from '../name-pattern.js';
import { nodesOf, proxyOf } from './connection.js';
import { routingFieldOf, writesToStreams } from './target.js';

type Key = keyof Settings;
type Rule = (settings: Settings) => Iterable<Problem>;

/** Something that a config may ask for. */
interface Wish {
  readonly key: Key;
  /** How messages name it. */
  readonly name: string;
  holds(settings: Settings): boolean;
}

function wish(key: Key, name: string, holds: (settings: Settings) => boolean): Wish {
  return { key, name, holds };
}

function given(key: Key): Wish {
  return wish(key, key, ({ [key]: value }) =>
    Array.isArray(value) ? value.length > 0 : value !== undefined && value !== false,
  );
}

function clash(first: Wish, others: readonly Wish[], why: string): Rule[] {
  return others.map((other) => (settings) => {
    const message = `cannot be used with ${first.name}, ${why}. Remove one of them.`;
    return first.holds(settings) && other.holds(settings) ? [{ key: other.key, message }] : [];
  });
}

function needs(first: Wish, other: Wish): Rule {
  const message = `${other.name === other.key ? 'is' : `${other.name} is`} required with ${first.name}.`;
  return (settings) => (first.holds(settings) && !other.holds(settings) ? [{ key: other.key, message }] : []);
}

function together(first: Wish, other: Wish): Rule[] {
  return [needs(first, other), needs(other, first)];
}

const mirrors = wish('cdc.mode', 'cdc.mode=apply', (s) => s['cdc.mode'] === 'apply');
const deletes = wish(
  'behavior.on.null.values',
  'behavior.on.null.values=delete',
  (s) => s['behavior.on.null.values'] === 'delete',
);
const upserts = wish('write.method', 'write.method=upsert', (s) => s['write.method'] === 'upsert');
const existing = wish(
  'external.resource.usage',
  'external.resource.usage',
  (s) => s['external.resource.usage'] !== 'DISABLED',
);
const streams = wish('data.stream.type', 'a data stream', writesToStreams);
const streamType = wish('data.stream.type', 'data.stream.type', (s) => s['data.stream.type'] !== 'none');
const routes = wish('routing.type', 'routing.type', (s) => s['routing.type'] !== 'none');
const keyless = (['key.ignore', 'topic.key.ignore'] as const).map((key) =>
  wish(key, key, (s) => given(key).holds(s) && s['key.ignore.id.strategy'] !== 'record.key'),
);

/** A tombstone has only its key to say where its document is. */
function* deletesFindDocuments(settings: Settings): Iterable<Problem> {
  const deleting = [mirrors, deletes].find((each) => each.holds(settings));
  if (!deleting) return;
  const routing = routingFieldOf(settings);
  const used = {
    'index.name': fieldsOf(settings['index.name'] ?? []),
    'document.id.fields': settings['document.id.fields'] ?? [],
    [routes.holds(settings) ? 'routing.type' : 'routing.field']: routing ? [routing] : [],
  };
  for (const [key, fields] of Object.entries(used)) {
    const field = fields.find(({ root }) => root !== 'key' && root !== 'topic');
    if (!field) continue;
    const message = `reads ${field.text}, so a delete under ${deleting.name} could not find its document. Read fields of the key; ValueToKey can put them there.`;
    yield { key, message };
  }
}

export const rules: readonly Rule[] = [
  function* (settings: Settings): Iterable<Problem> {
    const [key, nodes] = ['connection.url', nodesOf(settings)];
    if (nodes.length === 0) {
      yield {
        key,
        message: 'is required. Give addresses such as http://localhost:9200, or connection.cloud.id.',
      };
    }
    if (
      settings['elastic.security.protocol'] === 'SSL' &&
      nodes.some((node) => node.address.startsWith('http:'))
    ) {
      yield { key, message: 'must start with https:// when elastic.security.protocol is SSL.' };
    }
  },
  function* (settings: Settings): Iterable<Problem> {
    if (proxyOf(settings) === null)
      yield { key: 'proxy.host', message: 'is not a host name. Give the port in proxy.port.' };
  },
  ...clash(given('connection.url'), [given('connection.cloud.id')], 'which names the cluster too'),
  ...clash(given('connection.username'), [given('connection.api.key')], 'which is another way to log in'),
  ...together(given('connection.username'), given('connection.password')),
  ...together(given('proxy.username'), given('proxy.password')),
  needs(given('proxy.username'), given('proxy.host')),

  ...together(existing, given('topic.to.external.resource.mapping')),
  ...together(streamType, given('data.stream.dataset')),
  needs(given('data.stream.prefix'), given('data.stream.enabled')),
  needs(given('data.streams.existing.index.template.name'), given('data.stream.enabled')),
  needs(given('index.name.timezone'), given('index.name')),
  ...clash(
    existing,
    [streamType, given('data.stream.prefix'), given('topic.index.map'), given('index.name')],
    'which takes names from its own mapping',
  ),
  ...clash(
    streamType,
    [given('data.stream.enabled'), given('topic.index.map'), given('index.name')],
    'which names the data stream',
  ),
  ...clash(
    streams,
    [mirrors, deletes, upserts, routes, given('routing.field'), given('external.version.header')],
    'which only takes new documents, with no version or routing',
  ),

  ...clash(mirrors, [...keyless, given('use.autogenerated.ids')], "which finds a row's document by its key"),
  ...clash(given('document.id.fields'), [...keyless, given('use.autogenerated.ids')], 'which makes the ids'),
  ...clash(upserts, [given('external.version.header')], 'which carries no version'),
  ...clash(upserts, [given('ingest.pipeline')], 'since servers do not run a pipeline on every merge'),
  ...clash(routes, [given('routing.field')], 'which chooses the shard too'),
  ...together(
    wish('routing.type', 'routing.type=value', (s) => s['routing.type'] === 'value'),
    given('routing.type.record.value.path'),
  ),
  deletesFindDocuments,
];
