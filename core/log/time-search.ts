import { decodeBatch } from './batch/decode.js';
import { ATTRIBUTE, splitBatches } from './batch/header.js';
import type { PartitionLog } from './partition-log.js';

const READ_BYTES = 64 * 1024;

export interface TimedOffset {
  readonly offset: number;
  readonly timestamp: number;
}

/** The first record whose timestamp is at least `timestamp`. Timestamps need not rise with offsets. */
export async function offsetForTime(log: PartitionLog, timestamp: number): Promise<TimedOffset | undefined> {
  for (const { segment, endOffset } of log.segments()) {
    const index = await segment.index().catch((error: unknown) => {
      if (!segment.retired) throw log.judge(error);
    });
    if (index && index.maxTimestamp < timestamp) continue;
    let offset = index?.offsetBefore(timestamp) ?? segment.baseOffset;
    while ((offset = Math.max(offset, log.startOffset)) < Math.min(endOffset, log.highWatermark)) {
      for (const batch of splitBatches(await log.read(offset, READ_BYTES))) {
        const { maxTimestamp, attributes, lastOffset } = batch.header;
        if (maxTimestamp >= timestamp && !(attributes & ATTRIBUTE.control)) {
          const record = decodeBatch(batch, offset).find((candidate) => candidate.timestamp >= timestamp);
          if (record) return { offset: record.offset, timestamp: record.timestamp };
        }
        offset = lastOffset + 1;
      }
    }
  }
  return undefined;
}
