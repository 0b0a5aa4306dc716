import { allocateBatchMemory } from '../log/batch/memory.js';
import type { Isolation, PartitionLog } from '../log/partition-log.js';

const MAX_READS = 16;
const MAX_READ_BYTES = 2 * 2 ** 20;
const KEEP_MS = 1_000;

interface Ahead {
  readonly log: PartitionLog;
  readonly offset: number;
  readonly maxBytes: number;
  readonly isolation: Isolation;
  readonly bytes: Promise<Buffer | undefined>;
  readonly expiry: NodeJS.Timeout;
}

/**
 * A consumer that is catching up asks for one fetch at a time, and then for what follows it. Reading and
 * checking that while the consumer works takes the disk and the checksums out of its round trip.
 */
export class ReadAhead {
  readonly #reads = new Set<Ahead>();

  /** As `log.read`, but from memory if the read was foreseen. */
  async read(log: PartitionLog, offset: number, maxBytes: number, isolation: Isolation): Promise<Buffer> {
    const ahead = [...this.#reads].find(
      (each) =>
        each.log === log &&
        each.offset === offset &&
        each.maxBytes === maxBytes &&
        each.isolation === isolation,
    );
    if (ahead) this.#drop(ahead);
    const bytes = await ahead?.bytes;
    // Records may have been deleted since, and only the log can say so properly.
    return bytes && !log.offline && offset >= log.startOffset ? bytes : log.read(offset, maxBytes, isolation);
  }

  /** Starts the read that a consumer is expected to ask for next, if there is room to keep it. */
  expect(log: PartitionLog, offset: number, maxBytes: number, isolation: Isolation): void {
    const endOffset = isolation === 'committed' ? log.lastStableOffset : log.highWatermark;
    if (offset >= endOffset || maxBytes > MAX_READ_BYTES || this.#reads.size >= MAX_READS) return;
    // The connection recycles this memory once it has been sent.
    const bytes = log.read(offset, maxBytes, isolation, allocateBatchMemory).then(
      // A single batch may be far larger than was asked for.
      (read) => (read.length <= maxBytes ? read : undefined),
      () => undefined,
    );
    const expiry = setTimeout(() => this.#drop(ahead), KEEP_MS).unref();
    const ahead: Ahead = { log, offset, maxBytes, isolation, bytes, expiry };
    this.#reads.add(ahead);
  }

  #drop(ahead: Ahead): void {
    clearTimeout(ahead.expiry);
    this.#reads.delete(ahead);
  }
}
