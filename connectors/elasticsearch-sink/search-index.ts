import {
  isStruct,
  stringifyJson,
  TransientError,
  type Logger,
  type Struct,
  type TopicPartition,
} from '../../core/sdk/index.js';
import type { Creator } from './creator.js';
import { missingProperties } from './mapping.js';
import { dig, errorType, reasonOf, structOr, textAt, type Reply } from './reply.js';
import type { Server } from './server.js';

type Life = Pick<TopicPartition, 'topic' | 'topicId'>;

/** The mapping of an index, or of the one that an alias or a data stream writes to. */
interface Described {
  readonly concrete: string;
  readonly mapping: Struct;
  readonly isAlias: boolean;
}

/** What `prepare` would do, were the index not only being looked at. */
export interface Plan {
  exists: boolean;
  properties: Struct;
}

/**
 * One index on the server, and our notes in its mapping, unless the user made that. They are a stored format:
 *
 *   _meta.headrace.mapped     true if the fields were mapped by this sink, which may then add more
 *   _meta.headrace.plain_ids  for each topic name, the id of the life that owns the ids `topic+partition+offset`
 *   _meta.headrace.long_ids   true if no life does, since the index was built to stand behind an alias
 */
export class SearchIndex {
  readonly name: string;
  readonly #server: Server;
  readonly #log: Logger;
  readonly #creator: Creator;
  /** Set where nothing may be changed. */
  readonly plan: Plan | undefined;
  /** The field that orders a data stream. Known after `prepare`. */
  timestampField = '@timestamp';
  /** The owners that this task relies on, by topic name. */
  readonly #claims = new Map<string, string>();
  #last: { readonly wanted: string; readonly mapping: Struct } | undefined;

  constructor(name: string, server: Server, creator: Creator, log: Logger, readOnly: boolean) {
    this.name = name;
    this.#server = server;
    this.#log = log;
    this.#creator = creator;
    this.plan = readOnly ? { exists: true, properties: {} } : undefined;
  }

  /** Makes sure that the index exists and, unless the user mapped it, has the `wanted` fields. Gives its mapping. */
  async prepare(wanted: Struct): Promise<Struct> {
    const text = stringifyJson(wanted);
    if (this.#last?.wanted === text) return this.#last.mapping;
    if (!this.#last) {
      const field = await this.#creator.admit(this.name, this.plan ? undefined : wanted);
      this.timestampField = field ?? this.timestampField;
    }
    const { concrete, mapping } = await this.#describe();
    const isOurs =
      dig(notesOf(mapping), 'mapped') === true ||
      (!isUsers(mapping) && Object.keys(mapping).every((key) => key === '_meta'));
    const properties = isOurs && missingProperties(wanted, mapping);
    if (properties && this.plan) this.plan.properties = { ...this.plan.properties, ...properties };
    else if (properties) await this.#addFields(concrete, mapping, properties);
    this.#last = { wanted: text, mapping };
    return mapping;
  }

  async mapping(): Promise<Struct> {
    return (await this.#describe()).mapping;
  }

  /** Whether this life of a topic may use the ids `topic+partition+offset`, which another life would use too. */
  async claimPlainIds({ topic, topicId }: Life): Promise<boolean> {
    let { mapping, isAlias } = await this.#describe();
    if (dig(notesOf(mapping), 'long_ids') === true || isUsers(mapping)) return false;
    if (!isAlias && ownersOf(mapping) === undefined) {
      const isEmpty = await this.#isEmpty();
      // Read after the count: another task records its claim before it writes a document.
      ({ mapping, isAlias } = await this.#describe());
      if (!isEmpty && ownersOf(mapping) === undefined) return false;
    }
    if (isAlias) return false;
    if (ownerOf(mapping, topic) === '' && !this.plan) {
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
    if (reply.status === 404 && this.plan) {
      this.plan.exists = false;
      return { concrete: this.name, mapping: {}, isAlias: this.#creator.makesStreams };
    }
    if (reply.status === 404) {
      await this.#creator.create(this.name, {});
      reply = await read();
    }
    this.#expectDone(reply, 'show the mapping of');
    const names = isStruct(reply.body) ? Object.keys(reply.body).sort() : [];
    const concrete =
      (names.length > 1 ? await this.#writeIndex(names) : undefined) ?? names.at(-1) ?? this.name;
    return {
      concrete,
      mapping: structOr(dig(reply.body, concrete, 'mappings')) ?? {},
      isAlias: concrete !== this.name,
    };
  }

  async #writeIndex(names: readonly string[]): Promise<string | undefined> {
    if (this.#creator.makesStreams) return undefined;
    const { body } = await this.#server.request({ method: 'GET', path: ['_alias', this.name] });
    return names.find((name) => dig(body, name, 'aliases', this.name, 'is_write_index') === true);
  }

  async #isEmpty(): Promise<boolean> {
    if (this.plan?.exists === false) return true;
    // Without the permission to refresh, the count is at most one refresh interval old.
    await this.#server.request({ method: 'POST', path: [this.name, '_refresh'] });
    const { body } = await this.#server.request({ method: 'GET', path: [this.name, '_count'] });
    return dig(body, 'count') === 0 && dig(body, '_shards', 'failed') === 0;
  }

  async #addFields(concrete: string, mapping: Struct, properties: Struct): Promise<void> {
    const isNoted = dig(notesOf(mapping), 'mapped') === true;
    const reply = await this.#putMapping(this.#creator.makesStreams ? this.name : concrete, {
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
    const reply = await this.#putMapping(this.name, withNotes(mapping, { plain_ids: plainIds }));
    if (reply.status !== 403) this.#expectDone(reply, 'map');
    return reply.status !== 403;
  }

  #putMapping(index: string, json: Struct): Promise<Reply> {
    return this.#server.request({ method: 'PUT', path: [index, '_mapping'], json });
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

export function notesOf(mapping: Struct): Struct | undefined {
  return structOr(dig(mapping, '_meta', 'headrace'));
}

/** Our first note goes into an empty mapping, before any document, so one that has none is someone else's. */
export function isUsers(mapping: Struct): boolean {
  return notesOf(mapping) === undefined && Object.keys(mapping).length > 0;
}

function ownersOf(mapping: Struct): Struct | undefined {
  return structOr(dig(notesOf(mapping), 'plain_ids'));
}

function ownerOf(mapping: Struct, topic: string): string {
  return textAt(ownersOf(mapping), topic);
}

export function withNotes(mapping: Struct, notes: Struct): Struct {
  return { _meta: { ...structOr(dig(mapping, '_meta')), headrace: { ...notesOf(mapping), ...notes } } };
}
