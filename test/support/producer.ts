import { encodeBatches, writeHeader } from '../../core/log/batch/encode.ts';
import { ATTRIBUTE, readHeader, sealBatch } from '../../core/log/batch/header.ts';
import { readCommitted } from '../../core/log/read-committed.ts';
import { START } from './log.ts';

const bytesOf = (text) => (text === null || text === undefined ? null : Buffer.from(text));

/** A batch as a client sends it. A record is its value, or any of `{ key, value, timestamp, headers }`. */
export function clientBatch(records, { codec = 'none', attributes = 0, ...fields } = {}) {
  const full = records
    .map((record) => (typeof record === 'string' ? { value: record } : record))
    .map(({ key, value, timestamp = START, headers = [] }) => ({
      key: bytesOf(key),
      value: bytesOf(value),
      timestamp,
      headers,
    }));
  const bytes = encodeBatches(full, Infinity, codec);
  const header = readHeader(bytes);
  writeHeader(bytes, { ...header, attributes: header.attributes | attributes, ...fields });
  sealBatch(bytes);
  return bytes;
}

/**
 * A transactional producer that calls the broker directly and counts its own sequences.
 * `home.broker` is read at each call, so a test can put a restarted broker there.
 */
export async function transactionalProducer(home, transactionalId, timeoutMs = 60_000) {
  const identity = await home.broker.transactions.claim(transactionalId, timeoutMs);
  const me = { transactionalId, ...identity };
  const sequences = new Map();
  const write = async (name, partition, ...records) => {
    const topic = home.broker.topics.get(name);
    const baseSequence = sequences.get(`${name}-${partition}`) ?? 0;
    const bytes = clientBatch(records, { ...identity, baseSequence, attributes: ATTRIBUTE.transactional });
    const { endOffset } = await home.broker.produce(topic, partition, bytes, { transactionalId });
    sequences.set(`${name}-${partition}`, baseSequence + records.length);
    await topic.log(partition).durable(endOffset);
  };
  return {
    me,
    /** Without first adding the partition to the transaction. */
    write,
    async send(name, partition, ...records) {
      await home.broker.transactions.addPartitions(me, [{ topic: home.broker.topics.get(name), partition }]);
      await write(name, partition, ...records);
    },
    async sendOffset(group, name, offset) {
      await home.broker.transactions.addOffsets(me);
      await home.broker.transactions.commitOffsets(me, group, [
        { topic: home.broker.topics.get(name), partition: 0, offset },
      ]);
    },
    commit: () => home.broker.transactions.end(me, 'commit'),
    abort: () => home.broker.transactions.end(me, 'abort'),
  };
}

/** The values that a read_committed reader gets, in small reads so that each starts in another place. */
export async function committedValues({ broker }, name = 't', partition = 0, from = undefined) {
  const log = broker.topics.get(name).log(partition);
  const values = [];
  for (let offset = from ?? log.startOffset; offset < log.lastStableOffset;) {
    const { records, nextOffset } = await readCommitted(log, offset, 200);
    values.push(...records.map(({ value }) => value && String(value)));
    offset = nextOffset;
  }
  return values;
}
