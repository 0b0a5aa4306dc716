import { type Header, parseJson } from '../../core/sdk/index.js';
import { ByteList } from './byte-list.js';
import { type Operation, uniqueId, writeActionLine, writePayload } from './operation.js';
import { dig, textAt } from './reply.js';

/** What is noted of each operation: where it ends in the body, and its record. A length of -1 is null. */
const [END, OFFSET, TIMESTAMP, RECORD_START, KEY_LENGTH, VALUE_LENGTH, COLUMNS] = [0, 1, 2, 3, 4, 5, 6];
/** The length of a value that is its own document, and so needs no copy. */
const IN_BODY = -2;

/** What neighbouring operations tend to have in common. */
interface Run extends Pick<Operation, 'action' | 'identity' | 'index' | 'origin' | 'reads'> {
  readonly headers: readonly Header[];
}

/**
 * The body of one bulk request, with a copy of each record for its dead letter. Operations are kept as bytes and
 * numbers, and made again only if the server refuses one. As objects they would outlive a few collections each, and
 * keep their whole fetches in memory, which costs more than encoding them.
 */
export class Batch {
  /** That of the first operation. The request's path names it. */
  index = '';
  /** Whether an operation has to be completed from a stored document. */
  hasReads = false;
  readonly #body = new ByteList();
  readonly #records = new ByteList();
  /** Where the last whole operation ends. */
  #bodyBytes = 0;
  #headerBytes = 0;
  #numbers = new Float64Array(64 * COLUMNS);
  /** A forced operation stands for itself, since its caller knows its record by identity. */
  #sources: (Run | Operation)[] = [];
  #run: Run | undefined;

  get length(): number {
    return this.#sources.length;
  }

  get body(): Buffer {
    return this.#body.view(0, this.#bodyBytes);
  }

  get recordBytes(): number {
    return this.#records.size + this.#headerBytes;
  }

  /** False if it would take the body past `maxBytes`. The first operation always fits. */
  add(operation: Operation, maxBytes: number): boolean {
    const count = this.#sources.length;
    const body = this.#body;
    if (count === 0) this.index = operation.index;
    body.cutTo(this.#bodyBytes);
    writeActionLine(body, operation, this.index);
    writePayload(body, operation.payload);
    if (count > 0 && body.size > maxBytes) return false;

    const { offset, timestamp, key, value } = operation.stored;
    const row = count * COLUMNS;
    const numbers = row < this.#numbers.length ? this.#numbers : this.#moreNumbers();
    numbers[row + END] = this.#bodyBytes = body.size;
    numbers[row + OFFSET] = offset;
    numbers[row + TIMESTAMP] = timestamp;
    numbers[row + RECORD_START] = this.#records.size;
    numbers[row + KEY_LENGTH] = key?.length ?? -1;
    numbers[row + VALUE_LENGTH] = value === operation.payload ? IN_BODY : (value?.length ?? -1);
    if (key) this.#records.bytes(key);
    if (value && value !== operation.payload) this.#records.bytes(value);
    this.hasReads ||= operation.reads !== undefined;
    this.#sources.push(operation.forced ? operation : this.#runOf(operation));
    return true;
  }

  /** They share no memory with the batch. */
  operations(): Operation[] {
    return this.#sources.map((source, at): Operation => {
      if ('stored' in source) return source;
      const { headers, ...shared } = source;
      const number = (column: number): number => this.#numbers[at * COLUMNS + column] ?? 0;
      const copy = (start: number, length: number): Buffer | null =>
        length < 0 ? null : Buffer.from(this.#records.view(start, start + length));
      const text = this.#body.view(number(END - COLUMNS), number(END)).toString();
      const payloadAt = text.indexOf('\n') + 1;
      const line = dig(parseJson(text.slice(0, payloadAt)), shared.action);
      const version = dig(line, 'version');
      const key = copy(number(RECORD_START), number(KEY_LENGTH));
      const value =
        number(VALUE_LENGTH) === IN_BODY
          ? Buffer.from(text.slice(payloadAt, -1))
          : copy(number(RECORD_START) + (key?.length ?? 0), number(VALUE_LENGTH));
      const stored = { offset: number(OFFSET), timestamp: number(TIMESTAMP), key, value, headers };
      return {
        ...shared,
        id: shared.identity === 'server' ? uniqueId({ origin: shared.origin, stored }) : textAt(line, '_id'),
        routing: textAt(line, 'routing') || undefined,
        version: typeof version === 'number' || typeof version === 'bigint' ? BigInt(version) : undefined,
        payload: text.slice(payloadAt),
        stored,
      };
    });
  }

  /** Empties it, and keeps its memory for the next request. */
  clear(): this {
    this.#bodyBytes = this.#headerBytes = 0;
    this.#records.cutTo(0);
    [this.#sources, this.#run, this.hasReads] = [[], undefined, false];
    return this;
  }

  #runOf({ action, identity, index, origin, reads, stored }: Operation): Run {
    const run = this.#run;
    const isSame =
      run?.action === action &&
      run.identity === identity &&
      run.index === index &&
      run.origin === origin &&
      run.reads === reads;
    if (isSame && run.headers.length + stored.headers.length === 0) return run;
    const headers = stored.headers.map(({ key, value }) => ({ key, value: value && Buffer.from(value) }));
    for (const { key, value } of headers) this.#headerBytes += key.length + (value?.length ?? 0);
    return (this.#run = { action, identity, index, origin, reads, headers });
  }

  #moreNumbers(): Float64Array {
    const numbers = new Float64Array(this.#numbers.length * 2);
    numbers.set(this.#numbers);
    return (this.#numbers = numbers);
  }
}
