import { BadRecordError, type SourceContext, type SourceRecord } from '../../../core/sdk/index.js';
import type { SourceSettings } from '../config.js';
import { Connection } from '../connection.js';
import { recordOf } from './records.js';

/** The jobs that are next in the queue. It sends only commands that read, and BullMQ's own scripts also write. */
export async function sample(
  settings: SourceSettings,
  wanted: number,
  context: SourceContext,
  signal: AbortSignal,
): Promise<SourceRecord[]> {
  const connection = await Connection.open(settings, signal);
  const { redis } = connection;
  const keyOf = (name: string): string => `${settings['queue.prefix']}:${settings['queue.name']}:${name}`;
  const read = async (): Promise<SourceRecord[]> => {
    // Jobs leave a list at its right end.
    const ids = [
      ...(await redis.lrange(keyOf('wait'), -wanted, -1)).reverse(),
      ...(await redis.lrange(keyOf('paused'), -wanted, -1)).reverse(),
      ...(await redis.zrange(keyOf('prioritized'), '0', String(wanted - 1))),
      ...(await redis.zrange(keyOf('delayed'), '0', String(wanted - 1))),
    ];
    const records: SourceRecord[] = [];
    for (const id of ids.slice(0, wanted)) {
      const [text, name, timestamp] = await redis.hmget(keyOf(id), 'data', 'name', 'timestamp');
      // It has been finished and removed meanwhile.
      if (typeof text !== 'string') continue;
      const record = recordOf(
        { id, text, job: { name: name ?? '', timestamp: Number(timestamp) } },
        settings,
      );
      if (record instanceof BadRecordError) context.reject(record);
      else records.push(record);
    }
    return records;
  };
  return connection.run(read, signal).finally(connection.close);
}
