import {
  BadRecordError,
  isStruct,
  TransientError,
  type Rejection,
  type SinkContext,
} from '../../core/sdk/index.js';
import type { Batch } from './batch.js';
import type { Settings } from './config.js';
import { dispose } from './dead-letters.js';
import { displaced } from './displaced.js';
import { bulkBody, type Operation } from './operation.js';
import { dig, errorType, reasonOf, type Reply } from './reply.js';
import type { Server } from './server.js';
import { triage, type Answered, type Triage } from './triage.js';

const ONLY_OUTCOMES = { filter_path: 'errors,error,items.*.status,items.*.error' };

/** A conflict is settled in a request or two, unless something keeps writing the same document. */
const MAX_CONTESTED_REQUESTS = 10;

interface Exchange {
  readonly reply: Reply;
  /** Of the request. */
  readonly bytes: number;
}

/** However small the refused request was, later ones may be this large. */
const MIN_LEARNT_BYTES = 16 * 1024;

export class BulkSender {
  readonly #server: Server;
  readonly #settings: Settings;
  readonly #context: SinkContext;
  readonly #query: Readonly<Record<string, string>>;
  /** Lowered when the server calls a request too large, so that later ones need no splitting. */
  maxBytes = Infinity;

  constructor(server: Server, settings: Settings, context: SinkContext) {
    this.#server = server;
    this.#settings = settings;
    this.#context = context;
    const pipeline = settings['ingest.pipeline'];
    this.#query = { ...ONLY_OUTCOMES, ...(pipeline !== undefined && { pipeline }) };
  }

  /** As `deliver`, and with no look at the operations if the server takes them all. */
  async deliverBatch(batch: Batch): Promise<void> {
    const exchange = await this.#post(batch.index, batch.body);
    if (!tookAll(exchange.reply)) await this.deliver(batch.operations(), exchange);
  }

  /** Resolves when each operation is in the index, outdated by a later one, or disposed of. */
  async deliver(operations: readonly Operation[], sent?: Exchange): Promise<void> {
    let [retries, contested, waited] = [0, 0, false];
    for (let pending = operations; pending.length > 0;) {
      const outcome = triage(await this.#send(pending, pending === operations ? sent : undefined));
      const { again, malformed, taken, busy, fatal } = outcome;
      if (fatal) throw this.#server.refusal(fatal.reply, `write to index "${fatal.operation.index}"`);
      await this.#reject(malformed.map((answer) => rejection(answer, 'Mend the record or the mapping.')));
      if (again.length < pending.length) [retries, contested] = [0, 0];
      const others = await displaced(this.#server, taken);
      again.push(...others);
      this.#count(outcome, others.length);
      if (busy) {
        waited = true;
        await this.#server.backOff(retries++, this.#server.unavailable(busy));
      } else if (++contested > MAX_CONTESTED_REQUESTS) {
        throw new TransientError(
          `something else keeps writing document "${again[0]?.id}" of index "${again[0]?.index}" at ${this.#server.name}. Stop it, or use another index. (topic.index.map)`,
        );
      }
      pending = again;
    }
    if (waited) this.#server.recovered();
  }

  /** Gives the answer to each operation, or none when all of them are dealt with. */
  async #send(operations: readonly Operation[], sent: Exchange | undefined): Promise<Answered[]> {
    const [first] = operations;
    if (!first) return [];
    const { reply, bytes } = sent ?? (await this.#post(first.index, bulkBody(operations, first.index)));
    if (reply.status === 200) return tookAll(reply) ? [] : this.#pair(operations, reply);

    // The server reads upserts before it runs any, and refuses them all for one that it cannot read.
    const isUnreadable = reply.status === 400 && /pars(?:e|ing)_exception$/.test(errorType(reply));
    if (reply.status !== 413 && !isUnreadable)
      throw this.#server.refusal(reply, `write to index "${first.index}"`);
    if (operations.length === 1) {
      const tooLarge = `It is ${bytes} bytes: raise http.max_content_length on the server, or the limit of its proxy.`;
      await this.#reject([
        rejection({ operation: first, reply }, isUnreadable ? 'Mend the record.' : tooLarge),
      ]);
      return [];
    }
    if (!isUnreadable) this.maxBytes = Math.min(this.maxBytes, Math.max(bytes / 2, MIN_LEARNT_BYTES));
    const half = operations.length >> 1;
    await this.deliver(operations.slice(0, half));
    await this.deliver(operations.slice(half));
    return [];
  }

  async #post(index: string, ndjson: Buffer): Promise<Exchange> {
    const patient = this.#settings['write.method'] === 'upsert';
    const reply = await this.#server.request({
      method: 'POST',
      path: [index, '_bulk'],
      query: this.#query,
      ndjson,
      patient,
    });
    return { reply, bytes: ndjson.length };
  }

  #pair(operations: readonly Operation[], { body }: Reply): Answered[] {
    const items = dig(body, 'items');
    const isWhole = Array.isArray(items) && items.length === operations.length;
    return operations.map((operation, at) => {
      const item = isWhole ? dig(items[at], operation.action) : undefined;
      const status = dig(item, 'status');
      if (isStruct(item) && typeof status === 'number') return { operation, reply: { status, body: item } };
      throw new TransientError(
        `${this.#server.name} did not say what became of each document. Check any proxy in between. (connection.url)`,
      );
    });
  }

  #reject(rejections: readonly Rejection[]): Promise<void> {
    const behavior = this.#settings['behavior.on.malformed.documents'];
    return dispose(rejections, behavior === 'report' ? 'fail' : behavior, this.#context);
  }

  #count({ replays, outdated, overrides, taken }: Triage, repeated: number): void {
    const skipped = replays + taken.length - repeated;
    if (skipped > 0) this.#context.count('replays skipped', skipped);
    if (outdated > 0) this.#context.count('older versions skipped', outdated);
    if (repeated > 0) this.#context.count('repeated keys', repeated);
    if (overrides === 0) return;
    this.#context.count('versions overridden', overrides);
    this.#context.log.warnOnce(
      'versions overridden',
      "replacing documents that were edited or came from another partition, topic or life of the topic. The task's status counts them as versions overridden.",
    );
  }
}

function tookAll({ status, body }: Reply): boolean {
  return status === 200 && dig(body, 'errors') === false;
}

function rejection({ operation, reply }: Answered, cure: string): Rejection {
  const { index, id, origin, stored } = operation;
  const error = new BadRecordError(
    `index "${index}" refused document ${JSON.stringify(id)}: ${reasonOf(reply)}. ${cure}`,
  );
  return { record: { origin, stored }, error };
}
