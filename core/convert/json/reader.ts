import {
  isStruct,
  parseJson,
  stringifyJson,
  type Schema,
  type SchemaAndValue,
  type Struct,
  type Value,
} from '../../sdk/index.js';
import { decodeUtf8 } from '../utf8.js';
import { parseDocument } from './document.js';
import { Place, type Rules } from '../place.js';
import { know, SchemaCache, SCHEMALESS, type Known } from './schema-cache.js';
import { ShapeScanner } from './shapes.js';
import { escapesLoneSurrogate } from './strings.js';

/** What records hold: a schema and a payload, plain JSON, either of those, or plain JSON of a given schema. */
export type Expected = 'envelope' | 'plain' | 'either' | Schema;

const TOMBSTONE: SchemaAndValue = { schema: null, value: null };
const OPENING = Buffer.from('{"schema":');
const PAYLOAD = Buffer.from(',"payload":');
const CLOSE_OBJECT = 0x7d;

export class JsonReader {
  readonly #root: Place;
  readonly #schemas: SchemaCache;
  readonly #shapes = new ShapeScanner();
  readonly #acceptsPlain: boolean;
  /** Set where records never carry a schema. */
  readonly #fixed: Known | undefined;
  /** The last record's bytes up to its payload. The next record nearly always starts with the same. */
  #last: { readonly prefix: Buffer; readonly known: Known } | undefined;

  constructor(rules: Rules, expected: Expected) {
    this.#root = new Place(rules);
    this.#schemas = new SchemaCache(this.#root);
    this.#acceptsPlain = expected === 'either';
    if (expected === 'plain') this.#fixed = SCHEMALESS;
    else if (typeof expected === 'object') this.#fixed = know(expected, this.#root);
  }

  read(bytes: Buffer | null): SchemaAndValue {
    return bytes === null ? TOMBSTONE : (this.#readPayloadOnly(bytes) ?? this.readWhole(bytes));
  }

  /** The plain way, which takes any layout and is the one that explains what is wrong. */
  readWhole(bytes: Buffer): SchemaAndValue {
    const json = parseDocument(bytes, this.#root);
    if (this.#fixed) return this.#decode(this.#fixed, json);
    if (isEnvelope(json) && (!this.#acceptsPlain || mayBeSchema(json.schema))) {
      return this.#decode(this.#schemas.get(stringifyJson(json.schema)), json.payload);
    }
    if (this.#acceptsPlain) return { schema: null, value: json };
    const setting = `${this.#root.rules.role}.converter.schemas.enable`;
    return this.#root.fail(
      `looks like plain JSON, but ${setting}=true calls for an object with just "schema" and "payload". ` +
        `To read plain JSON, set ${setting}=false.`,
    );
  }

  #decode({ schema, decode }: Known, json: Value): SchemaAndValue {
    try {
      return { schema, value: decode(json) };
    } catch (error) {
      if (error instanceof RangeError) return this.#root.fail(`is past a limit: ${error.message}.`);
      throw error;
    }
  }

  #readPayloadOnly(bytes: Buffer): SchemaAndValue | undefined {
    try {
      if (this.#fixed === SCHEMALESS) return this.#readPlain(bytes);
      if (this.#fixed) return scan(this.#fixed, decodeUtf8(bytes));
      if (bytes[bytes.length - 1] !== CLOSE_OBJECT) return undefined;
      const last = this.#last && startsWith(bytes, this.#last.prefix) ? this.#last : this.#recognise(bytes);
      if (last === undefined) {
        const plain = this.#acceptsPlain ? this.#readPlain(bytes) : undefined;
        return plain && !isEnvelope(plain.value) ? plain : undefined;
      }
      this.#last = last;
      return scan(last.known, decodeUtf8(bytes, last.prefix.length, bytes.length - 1));
    } catch {
      // Whatever went wrong, reading the whole record either gets past it or reports it properly.
      return undefined;
    }
  }

  #readPlain(bytes: Buffer): SchemaAndValue | undefined {
    const text = decodeUtf8(bytes);
    if (text === undefined || escapesLoneSurrogate(text)) return undefined;
    const scanned = this.#shapes.scan(text);
    if (scanned !== undefined) return { schema: null, value: scanned, json: bytes };
    const value = parseJson(text);
    this.#shapes.missed(value);
    return { schema: null, value };
  }

  /** If `,"payload":` is also inside the schema, the text before it is not whole JSON, and this throws. */
  #recognise(bytes: Buffer): { prefix: Buffer; known: Known } | undefined {
    const end = startsWith(bytes, OPENING) ? bytes.indexOf(PAYLOAD) : -1;
    const text = end < 0 ? undefined : decodeUtf8(bytes, OPENING.length, end);
    if (text === undefined || escapesLoneSurrogate(text)) return undefined;
    return { known: this.#schemas.get(text), prefix: Buffer.from(bytes.subarray(0, end + PAYLOAD.length)) };
  }
}

function scan(known: Known, text: string | undefined): SchemaAndValue | undefined {
  if (text === undefined || escapesLoneSurrogate(text)) return undefined;
  const value = known.scan(text);
  return { schema: known.schema, value: value === undefined ? known.decode(parseJson(text)) : value };
}

function startsWith(bytes: Buffer, prefix: Buffer): boolean {
  return bytes.length > prefix.length && prefix.compare(bytes, 0, prefix.length) === 0;
}

function isEnvelope(json: Value): json is Struct & { schema: Value; payload: Value } {
  return isStruct(json) && 'schema' in json && 'payload' in json && Object.keys(json).length === 2;
}

/** Plain data may have these two members too, as in `{"schema": "public", "payload": ...}`. */
function mayBeSchema(json: Value): boolean {
  return json === null || (isStruct(json) && 'type' in json);
}
