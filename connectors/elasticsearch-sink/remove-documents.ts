import { stringifyJson, TransientError } from '../../core/sdk/index.js';
import type { Place } from './operation.js';
import { dig, errorType, isPassing } from './reply.js';
import { placeOf, scan } from './scan.js';
import type { Server } from './server.js';

const MAX_IDS = 1000;

/**
 * Deletes documents by id, in whatever shard and backing index they are. It sends no version, so the server adds 1,
 * as for an edit, and no later record is taken for a replay.
 */
export async function removeDocuments(
  server: Server,
  documents: readonly Omit<Place, 'routing'>[],
): Promise<void> {
  for (const index of new Set(documents.map((document) => document.index))) {
    const all = documents.filter((document) => document.index === index).map(({ id }) => id);
    for (let at = 0; at < all.length; at += MAX_IDS) {
      const ids = all.slice(at, at + MAX_IDS);
      for await (const hits of scan(server, index, { purpose: 'remove documents', content: 'version', ids }))
        await remove(server, index, hits.map(placeOf));
    }
  }
}

async function remove(server: Server, target: string, places: readonly Place[]): Promise<void> {
  const lines = places.map(({ index, id, routing }) => ({
    delete: { _index: index, _id: id, ...(routing && { routing }) },
  }));
  const ndjson = Buffer.from(lines.map((line) => `${stringifyJson(line)}\n`).join(''));
  const reply = await server.request({ method: 'POST', path: ['_bulk'], ndjson });
  if (dig(reply.body, 'errors') === false) return;
  const items = dig(reply.body, 'items');
  const failure =
    (Array.isArray(items) ? items : [])
      .map((item) => ({ status: Number(dig(item, 'delete', 'status')), body: dig(item, 'delete') ?? null }))
      .find((item) => errorType(item) !== '') ?? reply;
  if (isPassing(failure)) throw new TransientError(server.unavailable(failure));
  throw server.refusal(failure, `delete from index "${target}"`);
}
