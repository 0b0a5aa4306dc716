import type { MessagePort } from 'node:worker_threads';
import { type Chunk, recycleChunks } from '../../../core/cluster/link/link.js';
import { type FromThread, fromWire, type TaskLink, type ToThread, toWire } from './messages.js';

function memoryOf(chunks: readonly Chunk[]): ArrayBuffer[] {
  return chunks.map(({ bytes }) => bytes.buffer).filter((buffer) => buffer instanceof ArrayBuffer);
}

/** A task thread's end of its link to the main thread. */
export function remoteLink(port: MessagePort): TaskLink {
  const pending = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  let calls = 0;
  port.on('message', (message: ToThread) => {
    if (message.type !== 'reply') return;
    const caller = pending.get(message.call);
    pending.delete(message.call);
    if (message.error) caller?.reject(fromWire(message.error));
    else caller?.resolve(message.result);
  });
  const call = <T>(method: keyof TaskLink, args: unknown[], moved: ArrayBuffer[] = []): Promise<T> =>
    new Promise((resolve, reject) => {
      pending.set(++calls, { resolve, reject });
      port.postMessage({ type: 'call', call: calls, method, args } satisfies FromThread, moved);
    });
  return {
    prepareTopics: (topics) => call('prepareTopics', [topics]),
    append: (records, positions, step) =>
      call<{ chunks: Chunk[] }>(
        'append',
        [records, positions, step],
        memoryOf([...records, ...positions]),
      ).then(({ chunks }) => recycleChunks(chunks)),
    partitionCount: (topic) => call('partitionCount', [topic]),
    subscribe: (options) => call('subscribe', [options]),
    poll: (from) => call('poll', [from]),
    commit: (offsets) => call('commit', [offsets]),
    registry: (request) => call('registry', [request]),
    desk: (method, args) => call('desk', [method, args]),
  };
}

/** The main thread's end: answers the calls that arrive on the port. */
export function serveLink(port: MessagePort, link: Partial<TaskLink>): void {
  const answer = async ({ call, method, args }: Extract<FromThread, { type: 'call' }>): Promise<void> => {
    try {
      const served = link[method]?.bind(link);
      if (!served) throw new Error(`this job may not call ${method}`);
      const returned: unknown = await Reflect.apply(served, undefined, args);
      // An append's memory goes back to its thread, to be filled again.
      const result = (method === 'append' ? { chunks: args[0] } : returned) as
        { chunks?: Chunk[] } | undefined;
      const moved = memoryOf(result?.chunks ?? []);
      port.postMessage({ type: 'reply', call, result } satisfies ToThread, moved);
    } catch (error) {
      port.postMessage({ type: 'reply', call, error: toWire(error) } satisfies ToThread);
    }
  };
  port.on('message', (message: FromThread) => {
    if (message.type === 'call') void answer(message);
  });
}
