import {
  getField,
  isStruct,
  parseJson,
  type SinkContext,
  stringifyJson,
  type Struct,
  type Value,
} from '../../core/sdk/index.js';
import { nameOf, type Operation, payloadOf, payloadText, type Place } from './operation.js';
import { readDocuments } from './read-documents.js';
import { dig } from './reply.js';
import type { Server } from './server.js';

/** The values that are read are large ones, so a request is completed in parts of about this size. */
const PART_BYTES = 4 * 1024 * 1024;
const MAX_READS = 256;

/**
 * Gives an operation the columns that its event lacks, from the document that it replaces. A partial update would
 * spare the read, but it cannot carry an external version, so a replay could not be told from a new record.
 * The read is safe because the lane that calls this is the only writer of its documents, and the other lanes are
 * idle when a former key's is read.
 */
export class KeptValues {
  readonly #server: Server;
  readonly #context: SinkContext;

  #readsPerPart = 8;

  constructor(server: Server, context: SinkContext) {
    this.#server = server;
    this.#context = context;
  }

  /** Each part must be delivered before the next is asked for, since the next reads what it wrote. */
  async *complete(operations: readonly Operation[]): AsyncGenerator<readonly Operation[]> {
    let [from, reads] = [0, 0];
    for (let at = 0; at < operations.length; at++) {
      if (!operations[at]?.reads || ++reads < this.#readsPerPart) continue;
      yield await this.#fill(operations.slice(from, at + 1));
      [from, reads] = [at + 1, 0];
    }
    const rest = from === 0 ? operations : operations.slice(from);
    yield reads === 0 ? rest : await this.#fill(rest);
  }

  async #fill(operations: readonly Operation[]): Promise<Operation[]> {
    const documents = await readDocuments(
      this.#server,
      operations.flatMap(sourcesOf),
      'keep the values that an update left out',
    );
    const largest = Math.max(...[...documents.values()].map((source) => stringifyJson(source).length));
    this.#readsPerPart = Math.max(
      1,
      Math.min(Math.floor(PART_BYTES / largest), this.#readsPerPart * 2, MAX_READS),
    );

    let missing = 0;
    const filled = operations.map((given) => {
      const { action, reads } = given;
      const name = nameOf(given);
      const stored = documents.get(name);
      if (stored === undefined) return given;
      let operation = given;
      if (reads) {
        const { former } = reads;
        // A document under the new key shows that this is a replay, and the former key may be another row's by now.
        const from = stored ?? (former && documents.get(nameOf(former))) ?? {};
        const kept = reads.columns.filter((column) => Object.hasOwn(from, column));
        missing += reads.columns.length - kept.length;
        operation = { ...given, payload: payloadOf(action, withMembers(reads.source, from, kept)) };
      }
      documents.set(name, after(operation, stored));
      return operation;
    });
    if (missing > 0) this.#noteMissing(missing);
    return filled;
  }

  #noteMissing(count: number): void {
    this.#context.count('unavailable values left out', count);
    this.#context.log.warnOnce(
      'unavailable values',
      "an event lacks a column's value, and the index has none to keep, so the field is left out. To fill it, snapshot the table again; to prevent this, give the table REPLICA IDENTITY FULL.",
    );
  }
}

/** The documents that an operation may take values from. */
function sourcesOf(operation: Operation): Place[] {
  if (!operation.reads) return [];
  return operation.reads.former ? [operation, operation.reads.former] : [operation];
}

function structOf(value: Value | undefined): Struct | null {
  return isStruct(value) ? value : null;
}

/** The document as an operation leaves it. */
function after(operation: Operation, stored: Struct | null): Struct | null {
  const { action } = operation;
  if (action === 'delete') return null;
  const sent = parseJson(payloadText(operation));
  return action === 'index' ? structOf(sent) : { ...stored, ...structOf(dig(sent, 'doc')) };
}

/** `source` is a JSON object and a newline. Its own text is left alone, so `1.0` stays a float. */
function withMembers(source: string, from: Struct, names: readonly string[]): string {
  const members = names.map(
    (name) => `${JSON.stringify(name)}:${stringifyJson(getField(from, name) ?? null)}`,
  );
  const own = source.slice(1, -2);
  return `{${(own === '' ? members : [own, ...members]).join(',')}}\n`;
}
