import {
  perSchema,
  type Converter,
  type ConverterContext,
  type RegistryRequest,
  type Schema,
  type SchemaAndValue,
  type Value,
} from '../../sdk/index.js';
import { Malformed } from '../binary/reader.js';
import type { Encoder } from '../binary/structs.js';
import { BinaryWriter } from '../binary/writer.js';
import { describeBytes } from '../describe.js';
import type { Place } from '../place.js';
import { RegistryClient, type Registered } from './client.js';
import { CONVERTER_CLASSES, type Fit, type Format, type Translation } from './format.js';
import { Lookups } from './lookups.js';
import type { RegistrySettings } from './settings.js';

/** A zero, then the schema's id. */
const FRAME_BYTES = 5;
const MAX_TOPICS = 10_000;
const TOMBSTONE: SchemaAndValue = { schema: null, value: null };

interface Layout {
  readonly frame: Buffer;
  readonly encode: Encoder;
}

interface Writing {
  readonly translation: Translation;
  readonly byTopic: Map<string, Layout>;
}

type Decode = (bytes: Buffer, start: number) => SchemaAndValue;

/** Confluent's wire format around any of the three formats. */
export async function registryConverter(
  format: Format,
  settings: RegistrySettings,
  root: Place,
  { registry, log }: ConverterContext,
): Promise<Converter> {
  const prefix = root.setting('');
  const transport =
    registry.standsIn || settings['schema.registry.url'].length === 0
      ? { name: 'The embedded schema registry', call: (request: RegistryRequest) => registry.call(request) }
      : await (await import('./http.js')).httpTransport(settings, prefix);
  const client = new RegistryClient(transport, prefix, settings['normalize.schemas']);
  return new RegistryConverter(format, settings, root, client, log);
}

class RegistryConverter implements Converter {
  readonly #out = new BinaryWriter();
  readonly #targets = new Lookups<Registered>();
  readonly #decoders = new Lookups<Decode>();
  readonly #writingOf = perSchema((schema: Schema) => this.#translate(schema));
  #schemaless: Writing | undefined;
  #last: { readonly id: number; readonly topic: string; readonly decode: Decode } | undefined;

  constructor(
    private readonly format: Format,
    private readonly settings: RegistrySettings,
    private readonly root: Place,
    private readonly client: RegistryClient,
    private readonly log: ConverterContext['log'],
  ) {}

  serialize(topic: string, schema: Schema | null, value: Value): Buffer | null {
    if (value === null && this.format.isTombstone(schema)) return null;
    const writing = schema ? this.#writingOf(schema) : (this.#schemaless ??= this.#translate(null));
    const { frame, encode } = writing.byTopic.get(topic) ?? this.#layOut(topic, schema, writing);
    const out = this.#out;
    out.begin();
    out.bytes(frame);
    encode(out, value);
    return out.finish();
  }

  reuseMemory(): void {
    this.#out.rewind();
  }

  deserialize(topic: string, bytes: Buffer | null): SchemaAndValue {
    if (bytes === null) return TOMBSTONE;
    const id = bytes.length >= FRAME_BYTES && bytes[0] === 0 ? bytes.readUInt32BE(1) : undefined;
    // Eight bytes that start with five zeros are a long, far more likely than a record of schema 0.
    if (id === undefined || (id === 0 && bytes.length === 8)) {
      return this.root.fail(
        `does not start with a zero and a schema id, as Confluent's framing does. ${describeBytes(bytes, this.root.rules.role)}`,
      );
    }
    if (this.#last?.id !== id || this.#last.topic !== topic) {
      const decode = this.#decoders.get(`${id} ${topic}`, () => this.#fetchDecoder(topic, id));
      this.#last = { id, topic, decode };
    }
    try {
      return this.#last.decode(bytes, FRAME_BYTES);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      return this.root.fail(
        `does not follow schema ${id}: it ${error.message}. ${this.#otherRegistryCure()}`,
      );
    }
  }

  #translate(schema: Schema | null): Writing {
    return { translation: this.format.translate(schema), byTopic: new Map() };
  }

  #layOut(topic: string, schema: Schema | null, { translation, byTopic }: Writing): Layout {
    const subject = this.#subject(topic, translation.recordName) ?? this.#nameless();
    const { fit, fetch } = this.#choose(subject, translation.text);
    // By text, since a record that is tried again may come with an equal schema in a new object.
    const target = this.#targets.get(`${subject}\n${translation.text}`, async () => {
      const found = await fetch();
      if (found.type !== this.format.type) this.#otherFormat(found);
      return { found, size: sizeOf(found) };
    });
    const frame = Buffer.alloc(FRAME_BYTES);
    frame.writeUInt32BE(target.id, 1);
    const layout = { frame, encode: this.format.encoder(schema, target, fit) };
    if (byTopic.size >= MAX_TOPICS) byTopic.clear();
    byTopic.set(topic, layout);
    return layout;
  }

  /** In Confluent's order of precedence. */
  #choose(subject: string, text: string): { fit: Fit; fetch: () => Promise<Registered> } {
    const { settings, client, root } = this;
    const { type } = this.format;
    const id = settings['use.schema.id'];
    const chosenBy = root.setting(id >= 0 ? 'use.schema.id' : 'use.latest.version');
    const chooses = id >= 0 || settings['use.latest.version'];
    const registers = settings['auto.register.schemas'];
    if (chooses && !registers) {
      return {
        fit: {
          chosenBy,
          strict: settings[id >= 0 ? 'id.compatibility.strict' : 'latest.compatibility.strict'],
        },
        fetch: () => (id >= 0 ? client.byId(id, `Check ${chosenBy}.`) : client.latest(subject)),
      };
    }
    if (chooses)
      this.log.warnOnce(
        chosenBy,
        `${chosenBy} has no effect until ${root.setting('auto.register.schemas')}=false.`,
      );
    const own = async (): Promise<Registered> => ({
      id: await (registers ? client.register(subject, type, text) : client.find(subject, type, text)),
      type,
      text,
      references: [],
    });
    return { fit: { strict: true }, fetch: own };
  }

  async #fetchDecoder(topic: string, id: number): Promise<{ found: Decode; size: number }> {
    if (this.settings['use.latest.version']) {
      const key = this.root.setting('use.latest.version');
      this.log.warnOnce(key, `${key} has no effect on reading: each record is read with its own schema.`);
    }
    const registered = await this.client.byId(id, this.#otherRegistryCure());
    if (registered.type !== this.format.type) this.#otherFormat(registered);
    const reading = this.format.read(registered);
    const subject = this.#subject(topic, reading.recordName);
    const version = subject === undefined ? undefined : await this.client.versionIn(subject, id);
    return { found: reading.decoder(version), size: sizeOf(registered) };
  }

  get #strategyKey(): `${'key' | 'value'}.subject.name.strategy` {
    return this.root.rules.role === 'key' ? 'key.subject.name.strategy' : 'value.subject.name.strategy';
  }

  #subject(topic: string, recordName: string | undefined): string | undefined {
    const strategy = this.settings[this.#strategyKey];
    if (strategy === 'TopicNameStrategy') return `${topic}-${this.root.rules.role}`;
    return strategy === 'RecordNameStrategy' || recordName === undefined
      ? recordName
      : `${topic}-${recordName}`;
  }

  #nameless(): never {
    return this.root.fail(
      `is not a named struct, so ${this.root.setting(this.#strategyKey)} gives it no subject. Use TopicNameStrategy.`,
    );
  }

  #otherFormat({ id, type }: Registered): never {
    const [, className = 'its converter'] =
      Object.entries(CONVERTER_CLASSES).find(([name]) => name === type) ?? [];
    return this.root.fail(
      `has schema ${id}, which is ${type}, not ${this.format.type}. Set ${this.root.rules.role}.converter=${className}.`,
    );
  }

  #otherRegistryCure(): string {
    return (
      `Check that ${this.root.setting('schema.registry.url')} names the registry that the record was written with, ` +
      `and ${this.root.rules.role}.converter the converter that wrote it.`
    );
  }
}

function sizeOf({ text, references }: Registered): number {
  return references.reduce((sum, reference) => sum + reference.text.length, text.length);
}
