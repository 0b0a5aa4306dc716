import {
  BadRecordError,
  type SinkContext,
  type SinkRecord,
  type Struct,
  TransientError,
  type Value,
} from '../../core/sdk/index.js';
import { isOwnTopic, tableOf } from '../change-event/read.js';
import type { Settings } from './config.js';
import type { Queue } from './queue.js';
import { dig, errorType, textAt, type Reply } from './reply.js';
import type { Server } from './server.js';
import { markOf, resolveConflict } from './version.js';

const PAGE = 2000;
const KEEP_SCROLL = '5m';

/**
 * Applies a truncate as a versioned delete of each document that an earlier record of its partition wrote. So a
 * replay spares later rows, and documents from elsewhere are never touched.
 */
export class Truncator {
  readonly #server: Server;
  readonly #queue: Queue;
  readonly #settings: Settings;
  readonly #context: SinkContext;

  constructor(server: Server, queue: Queue, settings: Settings, context: SinkContext) {
    this.#server = server;
    this.#queue = queue;
    this.#settings = settings;
    this.#context = context;
  }

  /** Throws a BadRecordError where the index cannot be made to match the table. */
  async apply({ origin, stored }: SinkRecord, source: Struct, index: string): Promise<void> {
    const subject = `the truncate of table "${tableOf(source)}"`;
    const obstacle = await this.#obstacle(origin.topic, source);
    if (obstacle) {
      throw new BadRecordError(
        `${subject} cannot be applied to index "${index}": ${obstacle}. Or delete its old documents yourself, and pass the event with errors.tolerance=all. (cdc.mode)`,
      );
    }

    await this.#queue.drain();
    let strangers = 0;
    for await (const hits of this.#scan(index)) {
      for (const hit of hits) {
        const resolution = resolveConflict(markOf(origin), stored.offset, versionIn(hit));
        if (resolution.kind === 'replay') continue;
        if (resolution.overrides) {
          strangers++;
          continue;
        }
        const place = { index: textAt(hit, '_index'), id: textAt(hit, '_id'), version: resolution.version };
        const room = this.#queue.add({ action: 'delete', ...place, payload: '', origin, stored });
        if (room) await room;
      }
    }
    await this.#queue.drain();
    this.#context.count('truncates applied', 1);
    if (strangers === 0) return;

    const left = `${subject} left ${strangers} document(s) in index "${index}" that were edited, or came from another topic or an earlier life of this one.`;
    // An index that bears another name may well be shared.
    if (index !== origin.topic.toLowerCase()) return this.#context.log.warn(left);
    throw new BadRecordError(
      `${left} Delete them and restart the task, or keep them with errors.tolerance=all. (cdc.mode)`,
    );
  }

  async #obstacle(topic: string, source: Struct): Promise<string | undefined> {
    if (this.#settings['write.method'] === 'upsert')
      return 'an upsert leaves no version to show which record wrote a document. Use write.method=insert';
    if (!this.#settings['cdc.one.table.per.topic'] && !isOwnTopic(topic, source))
      return `topic "${topic}" was renamed, and may hold other tables too. If it does not, set cdc.one.table.per.topic=true`;
    if ((await this.#context.partitionCount?.(topic)) !== 1)
      return `topic "${topic}" has several partitions, and nothing orders the truncate against the others. Use a topic of one partition`;
    return undefined;
  }

  /** The id and version of every document, a page at a time. */
  async *#scan(index: string): AsyncGenerator<Value[]> {
    const refreshed = await this.#server.request({ method: 'POST', path: [index, '_refresh'] });
    if (errorType(refreshed) === 'index_not_found_exception') return;
    this.#expectWhole(refreshed, index);
    let reply = await this.#server.request({
      method: 'POST',
      path: [index, '_search'],
      query: { scroll: KEEP_SCROLL },
      json: { size: PAGE, sort: ['_doc'], version: true, _source: false, track_total_hits: true },
    });
    for (let seen = 0; ;) {
      this.#expectWhole(reply, index);
      const [hits, scroll] = [dig(reply.body, 'hits', 'hits'), textAt(reply.body, '_scroll_id')];
      if (!Array.isArray(hits) || hits.length === 0) {
        await this.#server.request({
          method: 'DELETE',
          path: ['_search', 'scroll'],
          json: { scroll_id: scroll },
        });
        // A request for a page that is sent twice skips one.
        if (seen !== dig(reply.body, 'hits', 'total', 'value')) throw this.#incomplete(index);
        return;
      }
      seen += hits.length;
      yield hits;
      const json = { scroll: KEEP_SCROLL, scroll_id: scroll };
      reply = await this.#server.request({ method: 'POST', path: ['_search', 'scroll'], json });
    }
  }

  #expectWhole(reply: Reply, index: string): void {
    if (reply.status !== 200 && reply.status !== 404)
      throw this.#server.refusal(reply, `refresh and search index "${index}", to apply a truncate`);
    if (dig(reply.body, '_shards', 'failed') !== 0) throw this.#incomplete(index);
  }

  #incomplete(index: string): TransientError {
    return new TransientError(
      `${this.#server.name} listed only part of index "${index}", so the truncate will be applied again. If this lasts, check its health.`,
    );
  }
}

function versionIn(hit: Value): bigint {
  const version = dig(hit, '_version');
  return typeof version === 'number' || typeof version === 'bigint' ? BigInt(version) : 0n;
}
