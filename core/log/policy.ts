import type { LogConfig } from './log-config.js';

/** An index entry holds an offset as 32 bits past the segment's base. */
export const MAX_SEGMENT_OFFSETS = 2 ** 31 - 1;

export interface SegmentSpan {
  readonly baseOffset: number;
  readonly endOffset: number;
  readonly size: number;
}

/** Whether a segment must be closed before it would grow to `grown`. */
export function mustRoll(config: LogConfig, startedAt: number, grown: SegmentSpan, now: number): boolean {
  return (
    grown.size > config.segmentBytes ||
    grown.endOffset - grown.baseOffset > MAX_SEGMENT_OFFSETS ||
    now - startedAt >= config.segmentMs ||
    (config.compact && now - startedAt >= config.maxCompactionLagMs)
  );
}

/** Whether retention is done with a log's oldest segment. By size, it never leaves less than the limit. */
export function isExpired(
  config: LogConfig,
  oldest: { size: number; newestTime: number },
  logSize: number,
  now: number,
): boolean {
  if (!config.delete) return false;
  const tooOld = config.retentionMs >= 0 && now - oldest.newestTime > config.retentionMs;
  const tooLarge = config.retentionBytes >= 0 && logSize - oldest.size >= config.retentionBytes;
  return tooOld || tooLarge;
}

/** Whether enough of these closed segments is uncompacted to be worth rewriting them all. */
export function isDirtyEnough(
  config: LogConfig,
  segments: readonly SegmentSpan[],
  cleanedTo: number,
): boolean {
  const sizeOf = (spans: readonly SegmentSpan[]): number =>
    spans.reduce((total, { size }) => total + size, 0);
  const dirty = sizeOf(segments.filter(({ endOffset }) => endOffset > cleanedTo));
  return dirty > 0 && dirty >= config.minCleanableDirtyRatio * sizeOf(segments);
}

/** Runs of neighbours that fit in one segment, so that compaction does not leave ever more tiny files. */
export function mergeGroups(segments: readonly SegmentSpan[], segmentBytes: number): SegmentSpan[][] {
  const groups: SegmentSpan[][] = [];
  let [size, baseOffset] = [Infinity, 0];
  for (const segment of segments) {
    if (size + segment.size > segmentBytes || segment.endOffset - baseOffset > MAX_SEGMENT_OFFSETS) {
      groups.push([]);
      [size, baseOffset] = [0, segment.baseOffset];
    }
    groups.at(-1)?.push(segment);
    size += segment.size;
  }
  return groups;
}
