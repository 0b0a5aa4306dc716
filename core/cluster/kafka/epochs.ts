import { AT, splitBatches } from '../../log/batch/header.js';
import type { TopicPartition } from '../../sdk/index.js';
import { slotId } from '../assignment.js';
import { bytesOf, type Chunk, type PartitionOffset } from '../link/link.js';

export const NO_EPOCH = -1;
/** A commit from before this many changes of leader goes without its epoch. */
const MAX_SPANS = 64;

/** The records from `from` up to `to` were written under one leader. */
interface Span {
  readonly epoch: number;
  readonly from: number;
  to: number;
}

/**
 * Under which leaders a consumer's records were written. Told that with an offset, a broker can say whether its log
 * still has those records, or has lost them and given their offsets to others.
 */
export class Epochs {
  readonly #spans = new Map<string, Span[]>();

  /** Of the record before this offset. */
  before(place: PartitionOffset): number {
    const span = this.#spans
      .get(slotId(place))
      ?.find(({ from, to }) => from < place.offset && place.offset <= to);
    return span?.epoch ?? NO_EPOCH;
  }

  /** Forgets all that was read of a partition, but for what its group's commit says. */
  restart(partition: TopicPartition, commit?: { readonly offset: number; readonly epoch?: number }): void {
    const { offset = 0, epoch = NO_EPOCH } = commit ?? {};
    this.#spans.set(slotId(partition), epoch < 0 ? [] : [{ epoch, from: offset - 1, to: offset }]);
  }

  forget(partition: TopicPartition): void {
    this.#spans.delete(slotId(partition));
  }

  note(chunk: Chunk): void {
    const spans = this.#spans.get(slotId(chunk)) ?? [];
    for (const { header, bytes } of splitBatches(bytesOf(chunk))) {
      const [epoch, last, to] = [bytes.readInt32BE(AT.leaderEpoch), spans.at(-1), header.lastOffset + 1];
      if (last?.epoch === epoch && last.from <= header.baseOffset) last.to = Math.max(last.to, to);
      else spans.push({ epoch, from: header.baseOffset, to });
    }
    this.#spans.set(slotId(chunk), spans.slice(-MAX_SPANS));
  }
}
