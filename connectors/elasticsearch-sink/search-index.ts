import {
  isStruct,
  stringifyJson,
  TransientError,
  type Logger,
  type Struct,
  type TopicPartition,
  type Value,
} from '../../core/sdk/index.js';
import { missingProperties } from './mapping.js';
import { dig, errorType, reasonOf, textAt, type Reply } from './reply.js';
import type { Server } from './server.js';

type Life = Pick<TopicPartition, 'topic' | 'topicId'>;

/** The mapping of an index, or of the last index behind an alias. */
interface Described {
  readonly mapping: Struct;
  readonly isAlias: boolean;
}

/**
 * One index on the server, and our notes in its mapping. They are a stored format:
 *
 *   _meta.headrace.mapped     true if the fields were mapped by this sink, which may then add more
 *   _meta.headrace.plain_ids  for each topic name, the id of the life that owns the ids `topic+partition+offset`
 */
export class SearchIndex {
  readonly name: string;
  readonly #server: Server;
  readonly #log: Logger;
  /** The owners that this task relies on, by topic name. */
  readonly #claims = new Map<string, string>();
  #last: { readonly wanted: string; readonly mapping: Struct } | undefined;

  constructor(name: string, server: Server, log: Logger) {
    this.name = name;
    this.#server = server;
    this.#log = log;
  }

  /** Makes sure that the index exists and, unless the user mapped it, has the `wanted` fields. Gives its mapping. */
  async prepare(wanted: Struct): Promise<Struct> {
    const text = stringifyJson(wanted);
    if (this.#last?.wanted === text) return this.#last.mapping;
    const { mapping, isAlias } = await this.#describe();
    const isOurs =
      dig(notesOf(mapping), 'mapped') === true || Object.keys(mapping).every((key) => key === '_meta');
    const properties = isOurs && !isAlias && missingProperties(wanted, mapping);
    if (properties) await this.#addFields(mapping, properties);
    this.#last = { wanted: text, mapping };
    return mapping;
  }

  /** Whether this life of a topic may use the ids `topic+partition+offset`, which another life would use too. */
  async claimPlainIds({ topic, topicId }: Life): Promise<boolean> {
    let { mapping, isAlias } = await this.#describe();
    if (!isAlias && ownersOf(mapping) === undefined) {
      const isEmpty = await this.#isEmpty();
      // Read after the count: another task records its claim before it writes a document.
      ({ mapping, isAlias } = await this.#describe());
      if (!isEmpty && ownersOf(mapping) === undefined) return false;
    }
    if (isAlias) return false;
    if (ownerOf(mapping, topic) === '') {
      if (!(await this.#recordOwners(mapping, [[topic, topicId]]))) return false;
      ({ mapping } = await this.#describe());
    }
    // No owner now means that another topic's claim has replaced ours, which `confirmClaims` mends.
    const isOwner = [topicId, ''].includes(ownerOf(mapping, topic));
    if (isOwner) this.#claims.set(topic, topicId);
    return isOwner;
  }

  /** `_meta` is replaced whole, with no compare-and-set, so a claim is looked at again before offsets rest on it. */
  async confirmClaims(): Promise<void> {
    if (this.#claims.size === 0) return;
    const { mapping } = await this.#describe();
    const lost = [...this.#claims].filter(([topic, topicId]) => ownerOf(mapping, topic) !== topicId);
    const [taken] = lost.find(([topic]) => ownerOf(mapping, topic) !== '') ?? [];
    if (taken !== undefined) {
      throw new TransientError(
        `another topic named "${taken}" has taken its document ids in index "${this.name}". The records since the last commit will be written again under other ids. (key.ignore)`,
      );
    }
    if (lost.length > 0) await this.#recordOwners(mapping, lost);
  }

  async #describe(): Promise<Described> {
    const read = (): Promise<Reply> => this.#server.request({ method: 'GET', path: [this.name, '_mapping'] });
    let reply = await read();
    if (reply.status === 404) {
      // Created bare: a mapping sent along would take precedence over the user's index templates.
      const created = await this.#server.request({ method: 'PUT', path: [this.name] });
      if (errorType(created) !== 'resource_already_exists_exception') this.#expectDone(created, 'create');
      reply = await read();
    }
    this.#expectDone(reply, 'show the mapping of');
    const concrete = isStruct(reply.body) ? Object.keys(reply.body).sort().at(-1) : undefined;
    const mapping = dig(reply.body, concrete ?? this.name, 'mappings');
    return { mapping: isStruct(mapping) ? mapping : {}, isAlias: concrete !== this.name };
  }

  async #isEmpty(): Promise<boolean> {
    // Without the permission to refresh, the count is at most one refresh interval old.
    await this.#server.request({ method: 'POST', path: [this.name, '_refresh'] });
    const { body } = await this.#server.request({ method: 'GET', path: [this.name, '_count'] });
    return dig(body, 'count') === 0 && dig(body, '_shards', 'failed') === 0;
  }

  async #addFields(mapping: Struct, properties: Struct): Promise<void> {
    const isNoted = dig(notesOf(mapping), 'mapped') === true;
    const reply = await this.#putMapping({
      properties,
      ...(!isNoted && withNotes(mapping, { mapped: true })),
    });
    if (reply.status !== 400) return this.#expectDone(reply, 'map');
    // The documents themselves may still be taken; each that is not gets its own reason.
    this.#log.warn(
      `index "${this.name}" did not take the mapping of a schema, so the server will guess its types: ${reasonOf(reply)}. To choose them, map the index yourself.`,
    );
  }

  /** False if the user may not change mappings. */
  async #recordOwners(mapping: Struct, owners: readonly [string, string][]): Promise<boolean> {
    const plainIds = { ...ownersOf(mapping), ...Object.fromEntries(owners) };
    const reply = await this.#putMapping(withNotes(mapping, { plain_ids: plainIds }));
    if (reply.status !== 403) this.#expectDone(reply, 'map');
    return reply.status !== 403;
  }

  #putMapping(json: Struct): Promise<Reply> {
    return this.#server.request({ method: 'PUT', path: [this.name, '_mapping'], json });
  }

  #expectDone(reply: Reply, verb: string): void {
    if (errorType(reply) === 'index_not_found_exception') {
      throw new TransientError(
        `index "${this.name}" was deleted from ${this.#server.name}, and will be made again.`,
      );
    }
    if (reply.status !== 200) throw this.#server.refusal(reply, `${verb} index "${this.name}"`);
  }
}

function structOr(value: Value | undefined): Struct | undefined {
  return isStruct(value) ? value : undefined;
}

function notesOf(mapping: Struct): Struct | undefined {
  return structOr(dig(mapping, '_meta', 'headrace'));
}

function ownersOf(mapping: Struct): Struct | undefined {
  return structOr(dig(notesOf(mapping), 'plain_ids'));
}

function ownerOf(mapping: Struct, topic: string): string {
  return textAt(ownersOf(mapping), topic);
}

function withNotes(mapping: Struct, notes: Struct): Struct {
  return { _meta: { ...structOr(dig(mapping, '_meta')), headrace: { ...notesOf(mapping), ...notes } } };
}
