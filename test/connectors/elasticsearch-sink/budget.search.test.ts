import { once } from 'node:events';
import http from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { liveMemory } from '../../support/live-memory.ts';
import { freshName, openSink, partitionOf, recordsOf, url } from './fixture.ts';

const MIB = 2 ** 20;
const IN_FLIGHT = 5;
/** 64 MiB of requests and 5 MiB of records with each, under way or waiting, in buffers that grow by half. */
const BUDGET = 1.5 * (64 + 5 * 2 * IN_FLIGHT) * MIB;

/** Passes all but bulk requests to the real server. Those it neither reads nor answers, so it holds none of them. */
async function stalledServer() {
  const stalled = [];
  const server = http.createServer((incoming, outgoing) => {
    if (incoming.url.includes('/_bulk')) return void stalled.push(incoming);
    const answer = (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    incoming.pipe(
      http
        .request(url + incoming.url, { method: incoming.method }, answer)
        .setHeader('content-type', 'application/json'),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { address: `http://127.0.0.1:${server.address().port}`, stalled };
}

describe.skipIf(!url)('behind a server that has stopped answering', () => {
  it.each([
    ['the defaults', {}, 20_000],
    ['no limit on a request, and large documents', { 'bulk.size.bytes': '-1' }, 500_000],
  ])('a task stays within its memory budget with %s', async (_, config, length) => {
    const { address, stalled } = await stalledServer();
    const { task } = await openSink({ 'connection.url': address, 'linger.ms': '60000', ...config });
    const [partition, stop] = [partitionOf(freshName()), new AbortController()];
    const before = liveMemory();
    let taken = 0;
    const feeding = (async () => {
      for (; taken * length < 2 * BUDGET; taken++)
        await task.write(recordsOf(partition, [[taken, { text: 'x'.repeat(length) }]], taken), stop.signal);
    })().catch(() => {});
    for (let last = -1; stalled.length === 0 || taken > last; await setTimeout(200)) last = taken;
    const held = liveMemory() - before;
    expect(held).toBeGreaterThan(taken * length);
    expect(held).toBeLessThan(BUDGET);
    stop.abort();
    await task.close();
    await feeding;
  });
});
