import type { Slot } from '../../../core/cluster/assignment.js';
import type { OutsidePartition, OutsideTopics } from '../../../core/cluster/kafka/outside-topics.js';
import { type StoredRecord, toBase64 } from '../../../core/sdk/index.js';
import type { RecordsBody } from '../../rest/topic-routes.js';
import type { Api } from '../api.js';

/** Half of Kafka's default limit for a batch, which leaves room for the records' framing. */
const APPEND_BYTES = 512 * 1024;

/** Brings a partition here from offset `from` on, each record at the offset that it had. Resolves to how many there were. */
export async function carryOver(
  kafka: OutsideTopics,
  api: Api,
  old: OutsidePartition,
  from: number,
): Promise<number> {
  const { topic, partition, endOffset } = old;
  const skipTo = (offset: number): Promise<void> =>
    api('POST', ['topics', topic, 'partitions', partition, 'skip'], { body: { offset } });
  const encoded = (bytes: Uint8Array | null): string | null => bytes && toBase64(bytes);
  let [next, count] = [from, 0];
  await skipTo(from);
  if (from < endOffset) {
    await kafka.read(old, from, endOffset, async (fetched) => {
      for (const run of runsOf(
        fetched.filter(({ offset }) => offset >= next),
        true,
      )) {
        const first = run[0]?.offset ?? next;
        if (first > next) await skipTo(first);
        const records = run.map(({ timestamp, key, value, headers }) => ({
          partition,
          timestamp: timestamp < 0 ? undefined : timestamp,
          key: encoded(key),
          value: encoded(value),
          headers: headers.map((header) => ({ key: header.key, value: encoded(header.value) })),
        }));
        await api('POST', ['topics', topic, 'records'], { body: { records } });
        [next, count] = [first + run.length, count + run.length];
      }
    });
  }
  await skipTo(endOffset);
  return count;
}

/** Appends our records from `from` up to `to` to the old partition. `onCopied` gets the offset to go on from, and how many were added. */
export async function carryBack(
  kafka: OutsideTopics,
  api: Api,
  slot: Slot,
  from: number,
  to: number,
  onCopied: (next: number, count: number) => void,
): Promise<void> {
  for await (const records of pagesOf(api, slot, from, to)) {
    for (const run of runsOf(records, false)) {
      await kafka.append(slot, run);
      onCopied((run.at(-1)?.offset ?? from) + 1, run.length);
    }
  }
}

/** Our committed records from `from` up to `to`, and none that a client has written since. */
export async function* pagesOf(
  api: Api,
  slot: Slot,
  from: number,
  to: number,
): AsyncGenerator<StoredRecord[]> {
  const decoded = (text: string | null): Buffer | null =>
    text === null ? null : Buffer.from(text, 'base64');
  for (let offset = from; offset < to;) {
    const page = await api<RecordsBody>(
      'GET',
      ['topics', slot.topic, 'partitions', slot.partition, 'records'],
      { query: `offset=${offset}` },
    );
    yield page.records
      .filter((record) => record.offset < to)
      .map((record) => ({
        ...record,
        key: decoded(record.key),
        value: decoded(record.value),
        headers: record.headers.map(({ key, value }) => ({ key, value: decoded(value) })),
      }));
    if (page.nextOffset <= offset) return;
    offset = page.nextOffset;
  }
}

/** Cuts records into runs of a bounded size, and at each gap in their offsets if asked. */
function runsOf(records: readonly StoredRecord[], atGaps: boolean): StoredRecord[][] {
  const runs: StoredRecord[][] = [];
  let bytes = 0;
  for (const record of records) {
    const run = runs.at(-1);
    const parts = [record.key, record.value, ...record.headers.flatMap(({ key, value }) => [key, value])];
    const size = parts.reduce((total: number, part) => total + (part?.length ?? 0) + 8, 0);
    const isNext = !atGaps || run?.at(-1)?.offset === record.offset - 1;
    if (run && isNext && bytes + size <= APPEND_BYTES) {
      run.push(record);
      bytes += size;
    } else {
      runs.push([record]);
      bytes = size;
    }
  }
  return runs;
}
