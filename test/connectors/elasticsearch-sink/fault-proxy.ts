import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { onTestFinished } from 'vitest';

/**
 * Stands before the real server. `intercept` gets each request and gives `{ status, body }`, or nothing to let
 * the request through. `request.items` are those of a bulk request, and `request.forward` sends some of them on.
 * With `tls`, the options of an HTTPS server, it speaks TLS.
 */
export async function faultProxy(target: string, intercept, tls?) {
  const server = (tls ? https : http).createServer(tls ?? {}, async (incoming, outgoing) => {
    const raw = await buffer(incoming);
    const sent = incoming.headers['content-encoding'] === 'gzip' ? gunzipSync(raw) : raw;
    const items = incoming.url.includes('/_bulk') ? itemsOf(sent.toString()) : undefined;
    const forward = async (only?) => {
      const body = only ? only.map((item) => item.text).join('') : sent;
      const response = await fetch(target + incoming.url, {
        method: incoming.method,
        headers: { 'content-type': 'application/json' },
        body: body.length > 0 ? body : undefined,
      });
      return { status: response.status, body: await response.json() };
    };
    const { method, url, headers } = incoming;
    const answer =
      (await intercept({ method, url, headers, bytes: raw.length, text: sent.toString(), items, forward })) ??
      (await forward());
    outgoing.writeHead(answer.status, { 'content-type': 'application/json' });
    outgoing.end(JSON.stringify(answer.body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
}

/** Answers 429 for the items that `isRefused` picks, as an overloaded shard does, and sends on the rest. */
export async function overload({ items, forward }, isRefused) {
  const refused = items.map(isRefused);
  const taken = items.filter((_, at) => !refused[at]);
  const answers = taken.length > 0 ? (await forward(taken)).body.items : [];
  const busy = { status: 429, error: { type: 'es_rejected_execution_exception', reason: 'queue is full' } };
  const merged = items.map(({ action }, at) => (refused[at] ? { [action]: busy } : answers.shift()));
  return {
    status: 200,
    body: { errors: merged.some((item) => Object.values(item)[0].error), items: merged },
  };
}

function itemsOf(ndjson: string) {
  const lines = ndjson.split('\n');
  const items = [];
  for (let at = 0; at < lines.length - 1;) {
    const [[action, { _id: id }]] = Object.entries(JSON.parse(lines[at]));
    const own = lines.slice(at, (at += action === 'delete' ? 1 : 2));
    items.push({ action, id, source: own[1] && JSON.parse(own[1]), text: `${own.join('\n')}\n` });
  }
  return items;
}
