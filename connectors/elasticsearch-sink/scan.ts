import { stringifyJson, type Struct, TransientError, type Value } from '../../core/sdk/index.js';
import type { Place } from './operation.js';
import { dig, errorType, type Reply, textAt } from './reply.js';
import type { Server } from './server.js';

const MAX_PAGE = 5000;
const PAGE_BYTES = 1024 * 1024;
/** So many documents are read first, to learn how large they are. */
const SAMPLE = 10;
const KEEP_SCROLL = '5m';

export interface Scan {
  /** Completes "in order to", in messages. */
  readonly purpose: string;
  /** What each hit has beside its place. */
  readonly content: 'version' | 'source';
  /** Left out, every document. */
  readonly ids?: readonly string[];
}

export function placeOf(hit: Value): Place {
  return {
    index: textAt(hit, '_index'),
    id: textAt(hit, '_id'),
    routing: textAt(hit, '_routing') || undefined,
  };
}

/**
 * The documents that were written before the call, a page at a time. None if the index is missing. It scrolls, since
 * Elasticsearch and OpenSearch disagree about points in time.
 */
export async function* scan(
  server: Server,
  index: string,
  { purpose, content, ids }: Scan,
): AsyncGenerator<Value[]> {
  const incomplete = (): TransientError =>
    new TransientError(
      `${server.name} listed only part of index "${index}", which is not enough to ${purpose}. If this lasts, check its health.`,
    );
  const whole = (reply: Reply): Reply => {
    if (reply.status !== 200 && reply.status !== 404)
      throw server.refusal(reply, `refresh and search index "${index}", to ${purpose}`);
    if (dig(reply.body, '_shards', 'failed') !== 0) throw incomplete();
    return reply;
  };
  const search = (json: Struct, query?: Record<string, string>): Promise<Reply> =>
    server.request({
      method: 'POST',
      path: [index, '_search'],
      query,
      json: { ...json, sort: ['_doc'], ...(ids && { query: { ids: { values: [...ids] } } }) },
    });

  const refreshed = await server.request({ method: 'POST', path: [index, '_refresh'] });
  if (errorType(refreshed) === 'index_not_found_exception') return;
  whole(refreshed);
  const size = content === 'source' ? pageSizeFor(hitsIn(whole(await search({ size: SAMPLE })))) : MAX_PAGE;
  let reply = await search(
    { size, version: content === 'version', _source: content === 'source', track_total_hits: true },
    { scroll: KEEP_SCROLL },
  );
  const total = dig(reply.body, 'hits', 'total', 'value');
  let scrollId = textAt(reply.body, '_scroll_id');
  try {
    for (let seen = 0; ;) {
      const hits = hitsIn(whole(reply));
      // A shard that has no copy at all is not counted as failed by every server.
      if (dig(reply.body, '_shards', 'successful') !== dig(reply.body, '_shards', 'total'))
        throw incomplete();
      if (hits.length > 0) yield hits;
      seen += hits.length;
      if (seen === total) return;
      // A request for a page that is sent twice skips one.
      if (hits.length === 0) throw incomplete();
      const json = { scroll: KEEP_SCROLL, scroll_id: scrollId };
      reply = await server.request({ method: 'POST', path: ['_search', 'scroll'], json });
      scrollId = textAt(reply.body, '_scroll_id') || scrollId;
    }
  } finally {
    if (scrollId !== '')
      await server.request({ method: 'DELETE', path: ['_search', 'scroll'], json: { scroll_id: scrollId } });
  }
}

function hitsIn({ body }: Reply): Value[] {
  const hits = dig(body, 'hits', 'hits');
  return Array.isArray(hits) ? hits : [];
}

function pageSizeFor(sample: Value[]): number {
  const fitting = Math.floor((PAGE_BYTES * sample.length) / stringifyJson(sample).length);
  return Math.max(1, Math.min(fitting, MAX_PAGE));
}
