import {
  BadRecordError,
  FatalError,
  parseJson,
  TransientError,
  type RegistryRequest,
  type RegistryResponse,
  type Value,
} from '../../sdk/index.js';
import type { SchemaSource } from './format.js';
import { integerOf, listOf, textOf } from './json-members.js';

const MAX_REFERENCES = 1000;
const MAX_SOURCE_CHARACTERS = 32 * 2 ** 20;
/** The registry's code for a subject that is read-only, or being imported into. */
const NOT_PERMITTED = 42205;

export interface Transport {
  /** Such as "The schema registry at http://host:8081". */
  readonly name: string;
  call(request: RegistryRequest): Promise<RegistryResponse>;
}

export interface Registered extends SchemaSource {
  readonly id: number;
  readonly type: string;
}

/** The registry understood, and said no. */
class Declined extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function isOverloaded(status: number): boolean {
  return status >= 500 || status === 408 || status === 429;
}

/** The calls that converters make. Only an answer about one schema or subject counts against a record. */
export class RegistryClient {
  constructor(
    private readonly transport: Transport,
    /** Such as `value.converter.`. */
    private readonly prefix: string,
    private readonly normalize: boolean,
  ) {}

  async register(subject: string, type: string, text: string): Promise<number> {
    const path = `${subjectPath(subject)}/versions?normalize=${this.normalize}`;
    const answer = await this.#ask({ method: 'POST', path, body: schemaBody(type, text) }).catch(
      this.#asBadRecord(({ status }) =>
        status === 409
          ? `finds the record's schema incompatible with subject "${subject}". Make the schema compatible, ` +
            `or change the subject's level with PUT /config/${encodeURIComponent(subject)} on the registry.`
          : `refuses the record's schema for subject "${subject}".`,
      ),
    );
    return integerOf(answer, 'id') ?? this.#notARegistry();
  }

  async find(subject: string, type: string, text: string): Promise<number> {
    const path = `${subjectPath(subject)}?normalize=${this.normalize}`;
    const answer = await this.#ask({ method: 'POST', path, body: schemaBody(type, text) }).catch(
      this.#asBadRecord(
        () =>
          `does not have the record's schema under subject "${subject}". Register it, or set ` +
          `${this.prefix}auto.register.schemas=true or ${this.prefix}use.latest.version=true.`,
      ),
    );
    return integerOf(answer, 'id') ?? this.#notARegistry();
  }

  async latest(subject: string): Promise<Registered> {
    const answer = await this.#get(`${subjectPath(subject)}/versions/latest`).catch(
      this.#asBadRecord(
        () =>
          `has no subject "${subject}", which ${this.prefix}use.latest.version needs. Register a schema there.`,
      ),
    );
    return this.#resolve(integerOf(answer, 'id') ?? this.#notARegistry(), answer);
  }

  async byId(id: number, cure: string): Promise<Registered> {
    const answer = await this.#get(`/schemas/ids/${id}`).catch(
      this.#asBadRecord(() => `has no schema with id ${id}. ${cure}`),
    );
    return this.#resolve(id, answer);
  }

  /** A record can be read without this, so a refusal is no error. */
  async versionIn(subject: string, id: number): Promise<number | undefined> {
    try {
      const answer = await this.#get(`/schemas/ids/${id}/versions?deleted=true`);
      const uses = Array.isArray(answer) ? answer : [];
      return integerOf(
        uses.find((use) => textOf(use, 'subject') === subject),
        'version',
      );
    } catch (error) {
      if (error instanceof Declined || error instanceof FatalError) return undefined;
      throw error;
    }
  }

  async #resolve(id: number, top: Value): Promise<Registered> {
    const references: { name: string; text: string }[] = [];
    const seen = new Set<string>();
    let characters = 0;
    const visit = async (answer: Value): Promise<string> => {
      const text = textOf(answer, 'schema') ?? this.#notARegistry();
      characters += text.length;
      for (const reference of listOf(answer, 'references') ?? []) {
        const [name = '', subject = ''] = [textOf(reference, 'name'), textOf(reference, 'subject')];
        if (seen.has(name)) continue;
        if (seen.add(name).size > MAX_REFERENCES || characters > MAX_SOURCE_CHARACTERS)
          throw new BadRecordError(
            `Schema ${id} refers to more than ${MAX_REFERENCES} schemas, or 32 MiB of them.`,
          );
        const version = integerOf(reference, 'version') ?? -1;
        const found = await this.#get(`${subjectPath(subject)}/versions/${version}?deleted=true`).catch(
          this.#asBadRecord(
            () =>
              `lacks version ${version} of subject "${subject}", which schema ${id} refers to. Register it.`,
          ),
        );
        references.push({ name, text: await visit(found) });
      }
      return text;
    };
    return { id, type: textOf(top, 'schemaType') ?? 'AVRO', text: await visit(top), references };
  }

  #get(path: string): Promise<Value> {
    return this.#ask({ method: 'GET', path });
  }

  async #ask(request: RegistryRequest): Promise<Value> {
    const { name } = this.transport;
    const { status, body } = await this.transport.call(request);
    const answer = jsonIn(body);
    if (status === 200) return answer ?? this.#notARegistry();
    const message = textOf(answer, 'message')?.slice(0, 1000);
    const said = message ? `It said: ${message}` : `It answered ${status}.`;
    if (isOverloaded(status)) throw new TransientError(`${name} cannot serve requests now. ${said}`);
    if (status === 401 || status === 403) {
      throw new FatalError(
        `${name} refuses ${status === 401 ? 'the login' : `this login access to ${request.path}`} (${status}). ` +
          `Check ${this.prefix}basic.auth.user.info or ${this.prefix}bearer.auth.token.`,
      );
    }
    // A registry's own codes have five digits, but for 409. A bare 404 means a wrong URL, and no fault of a record.
    const code = integerOf(answer, 'error_code') ?? 0;
    if (code === NOT_PERMITTED)
      throw new FatalError(`${name} takes no new schemas. Set its mode to READWRITE. ${said}`);
    if (code < 10_000 && ![409, 413, 422].includes(status)) return this.#notARegistry(` ${said}`);
    throw new Declined(status, said);
  }

  #asBadRecord(explain: (declined: Declined) => string): (error: unknown) => never {
    return (error) => {
      if (!(error instanceof Declined)) throw error;
      const detail = error.status === 404 ? '' : ` ${error.message}`;
      throw new BadRecordError(`${this.transport.name} ${explain(error)}${detail}`);
    };
  }

  #notARegistry(detail = ''): never {
    throw new FatalError(
      `${this.transport.name} does not answer as a schema registry does. Check ${this.prefix}schema.registry.url.${detail}`,
    );
  }
}

function subjectPath(subject: string): string {
  return `/subjects/${encodeURIComponent(subject)}`;
}

/** Registries from before there were three formats refuse the member that names one. */
function schemaBody(type: string, schema: string): string {
  return JSON.stringify(type === 'AVRO' ? { schema } : { schemaType: type, schema });
}

function jsonIn(body: string): Value | undefined {
  try {
    return parseJson(body);
  } catch {
    return undefined;
  }
}
