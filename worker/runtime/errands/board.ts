import { type Slot, slotId } from '../../../core/cluster/assignment.js';
import { type Cluster, RefusedError } from '../../../core/cluster/cluster.js';
import { type DeskCall, serveDesk } from '../threads/desk.js';
import type { Errand, Outcome } from './errand.js';
import { type TopicLog, topicLog } from './topic-log.js';

export type Answer =
  { readonly outcomes: readonly Outcome[] } | { readonly problem: string; readonly passes: boolean };

/** What the main thread lends to one run of a sink task. */
export interface ErrandDesk extends TopicLog {
  own(partitions: readonly Slot[]): Promise<void>;
  /** Answers the last errand, if there was one, and waits for the next. */
  next(answer: Answer | undefined): Promise<Errand>;
}

const MAX_WAITING = 32;

interface Posted {
  readonly errand: Errand;
  readonly settle: (answer: Answer) => void;
}

interface Line {
  readonly connector: string;
  owned: ReadonlySet<string>;
  /** The first is with the task. */
  readonly posted: Posted[];
  hand: ((errand: Errand) => void) | undefined;
}

/** Carries errands to the sink tasks that run on this worker, one at a time to each. */
export class ErrandBoard {
  readonly #cluster: Cluster;
  readonly #lines = new Set<Line>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** For one run of one task. Close it when the run ends. */
  open(connector: string): { desk: DeskCall; close(): void } {
    const line: Line = { connector, owned: new Set(), posted: [], hand: undefined };
    this.#lines.add(line);
    const desk = serveDesk<ErrandDesk>({
      ...topicLog(this.#cluster),
      async own(partitions) {
        line.owned = new Set(partitions.map(slotId));
      },
      next: (answer) =>
        new Promise((resolve) => {
          if (answer) line.posted.shift()?.settle(answer);
          line.hand = resolve;
          handOver(line);
        }),
    });
    const close = (): void => {
      this.#lines.delete(line);
      const problem = `A task of ${connector} stopped before it had written the records. Try again.`;
      for (const { settle } of line.posted.splice(0)) settle({ problem, passes: true });
    };
    return { desk, close };
  }

  owns(connector: string, slot: Slot): boolean {
    return this.#ownerOf(connector, slot) !== undefined;
  }

  /** One outcome for each record. Refuses with 'unavailable' where trying again may help; some may then have been written. */
  async run(connector: string, errand: Errand): Promise<readonly Outcome[]> {
    const line = this.#ownerOf(connector, errand);
    if (!line) {
      throw new RefusedError(
        'unavailable',
        `No running task of ${connector} owns ${errand.topic}-${errand.partition}. Resume or restart the connector, and try again.`,
      );
    }
    if (line.posted.length >= MAX_WAITING)
      throw new RefusedError('unavailable', `A task of ${connector} has too many requests. Try again.`);
    const answer = await new Promise<Answer>((settle) => {
      line.posted.push({ errand, settle });
      handOver(line);
    });
    if ('outcomes' in answer) return answer.outcomes;
    throw new RefusedError(answer.passes ? 'unavailable' : 'invalid', answer.problem);
  }

  #ownerOf(connector: string, slot: Slot): Line | undefined {
    return [...this.#lines].find((line) => line.connector === connector && line.owned.has(slotId(slot)));
  }
}

function handOver(line: Line): void {
  const [first] = line.posted;
  if (!first || !line.hand) return;
  line.hand(first.errand);
  line.hand = undefined;
}
