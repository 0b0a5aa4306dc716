import { FatalError, type Struct, type Value } from '../../core/sdk/index.js';
import { dig, errorType, reasonOf, type Reply, structOr, textAt } from './reply.js';
import type { Server } from './server.js';
import { type TargetSettings, type Usage, writesToStreams } from './settings/target.js';

const KINDS = {
  INDEX: 'an index',
  DATASTREAM: 'a data stream',
  ALIAS_INDEX: 'an alias of indices',
  ALIAS_DATASTREAM: 'an alias of data streams',
} as const;

interface Found {
  readonly kind: Exclude<Usage, 'DISABLED'>;
  readonly timestampField?: string;
}

/** Sees to it that a name is the index, alias or data stream that the config takes it for. */
export class Creator {
  readonly makesStreams: boolean;
  readonly #server: Server;
  readonly #settings: TargetSettings;

  constructor(server: Server, settings: TargetSettings) {
    this.makesStreams = writesToStreams(settings);
    this.#server = server;
    this.#settings = settings;
  }

  /** Throws if the name is something else. With `mapping`, makes a missing data stream. Gives its timestamp field. */
  async admit(name: string, mapping: Struct | undefined): Promise<string | undefined> {
    const usage = this.#settings['external.resource.usage'];
    if (usage === 'DISABLED' && !this.makesStreams) return undefined;
    let found = await this.#find(name);
    if (!found && (mapping || usage !== 'DISABLED')) {
      await this.create(name, mapping ?? {});
      found = await this.#find(name);
    }
    const fits = usage === 'DISABLED' ? found?.kind.endsWith('DATASTREAM') : found?.kind === usage;
    if (!found || fits) return found?.timestampField;
    const [wanted, setting] =
      usage === 'DISABLED' ? [KINDS.DATASTREAM, 'data.stream.*'] : [KINDS[usage], 'external.resource.usage'];
    throw new FatalError(
      `"${name}" at ${this.#server.name} is ${KINDS[found.kind]}, not ${wanted}. Change the name or the setting. (${setting})`,
    );
  }

  /** `mapping` is only for a data stream's new template. Sent with an index, it would outrank the user's templates. */
  async create(name: string, mapping: Struct): Promise<void> {
    const usage = this.#settings['external.resource.usage'];
    if (usage !== 'DISABLED') {
      throw new FatalError(
        `"${name}" does not exist at ${this.#server.name}. Create it as ${KINDS[usage]}, or correct its name. (topic.to.external.resource.mapping)`,
      );
    }
    const path = this.makesStreams ? ['_data_stream', name] : [name];
    let reply = await this.#server.request({ method: 'PUT', path });
    if (this.makesStreams && /no matching index template/.test(reasonOf(reply))) {
      await this.#addTemplate(name, mapping);
      reply = await this.#server.request({ method: 'PUT', path });
    }
    if (errorType(reply) !== 'resource_already_exists_exception')
      this.#expectDone(reply, `create ${this.makesStreams ? 'data stream' : 'index'} "${name}"`);
  }

  /** Only for a name that no template matches, and never in place of one. */
  async #addTemplate(stream: string, mapping: Struct): Promise<void> {
    const given = this.#settings['data.streams.existing.index.template.name'];
    const name = given ?? `${stream}-connector-datastream-template`;
    const properties = { ...structOr(dig(mapping, 'properties')), '@timestamp': { type: 'date' } };
    const reply = await this.#server.request({
      method: 'PUT',
      path: ['_index_template', name],
      query: { create: 'true' },
      json: {
        index_patterns: [stream],
        data_stream: {},
        template: { mappings: { properties, _meta: { headrace: { mapped: true } } } },
      },
    });
    // Another task may have made it. If not, the data stream will be refused again.
    if (!/already exists/.test(reasonOf(reply))) this.#expectDone(reply, `create index template "${name}"`);
  }

  async #find(name: string): Promise<Found | undefined> {
    const reply = await this.#server.request({ method: 'GET', path: ['_resolve', 'index', name] });
    if (reply.status === 404) return undefined;
    this.#expectDone(reply, `say what "${name}" is`);
    const named = (list: string): Value | undefined => {
      const entries = dig(reply.body, list);
      return Array.isArray(entries) ? entries.find((entry) => textAt(entry, 'name') === name) : undefined;
    };
    const [stream, alias] = [named('data_streams'), named('aliases')];
    if (stream) return { kind: 'DATASTREAM', timestampField: textAt(stream, 'timestamp_field') || undefined };
    if (!alias) return named('indices') ? { kind: 'INDEX' } : undefined;
    return { kind: (await this.#leadsToStream(name)) ? 'ALIAS_DATASTREAM' : 'ALIAS_INDEX' };
  }

  async #leadsToStream(alias: string): Promise<boolean> {
    const { body } = await this.#server.request({ method: 'GET', path: [alias, '_mapping'] });
    return Object.values(structOr(body) ?? {}).some(
      (index) => dig(index, 'mappings', '_data_stream_timestamp', 'enabled') === true,
    );
  }

  #expectDone(reply: Reply, action: string): void {
    if (reply.status !== 200) throw this.#server.refusal(reply, action);
  }
}
