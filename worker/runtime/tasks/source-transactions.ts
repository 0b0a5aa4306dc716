import type { TransactionStep } from '../../../core/cluster/client.js';
import type { SourceBatch, SourcePosition } from '../../../core/sdk/index.js';
import type { Boundary } from '../config/exactly-once.js';

/** What a commit makes final. */
export interface Settled {
  readonly positions: readonly SourcePosition[];
  readonly records: number;
}

/** Decides where an exactly-once source's transactions end, and holds their positions until then. */
export class SourceTransactions {
  readonly #boundary: Boundary;
  readonly #keyOf: (position: SourcePosition) => string;
  /** The latest of each partition, in the order in which those came. */
  readonly #positions = new Map<string, SourcePosition>();
  #records = 0;
  #isPartial = false;
  #isWanted = false;
  #openedAt: number | undefined;

  constructor(boundary: Boundary, keyOf: (position: SourcePosition) => string) {
    this.#boundary = boundary;
    this.#keyOf = keyOf;
  }

  /** Takes in a batch that became this many records, and says what its send does to the transaction. */
  add(
    { positions, isPartial = false, transaction }: Omit<SourceBatch, 'records'>,
    records: number,
  ): TransactionStep {
    for (const position of positions) {
      const key = this.#keyOf(position);
      this.#positions.delete(key);
      this.#positions.set(key, position);
    }
    this.#records += records;
    this.#isPartial = isPartial;
    this.#openedAt ??= performance.now();
    if (this.#boundary.kind === 'connector' && transaction !== undefined) {
      this.#isWanted = true;
      if (transaction === 'abort') {
        this.#records = 0;
        return 'abort';
      }
    }
    return this.dueInMs === 0 ? 'commit' : 'continue';
  }

  /** Infinite until another batch has come, where the transaction may not end here or none is open. */
  get dueInMs(): number {
    const boundary = this.#boundary;
    if (this.#isPartial || this.#openedAt === undefined) return Infinity;
    if (boundary.kind === 'interval') return Math.max(0, this.#openedAt + boundary.ms - performance.now());
    return boundary.kind === 'poll' || this.#isWanted ? 0 : Infinity;
  }

  /** Ends the transaction. Send its positions with a commit. */
  settle(): Settled {
    const settled = { positions: [...this.#positions.values()], records: this.#records };
    this.#positions.clear();
    [this.#records, this.#isWanted, this.#openedAt] = [0, false, undefined];
    return settled;
  }
}
