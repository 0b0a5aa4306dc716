import type { Question } from '../peers.js';
import type { Worker } from '../worker.js';
import { gather } from './gather.js';
import { type Holds, readHolds } from './holds.js';
import type { Overview } from './overview.js';
import { RecordAges } from './record-ages.js';
import type { TaskFigures } from './task-figures.js';

export const FRESH_MS = 500;
/** Each reading is a login at a database. */
const HOLDS_FRESH_MS = 10_000;

/** Callers share the answer while it is on its way, and for `ms` after. */
function shared<T>(ms: number, work: () => Promise<T>): () => Promise<T> {
  let answer: Promise<T> | undefined;
  let staleAt = 0;
  return () => {
    if (answer && performance.now() < staleAt) return answer;
    staleAt = Infinity;
    return (answer = work().finally(() => (staleAt = performance.now() + ms)));
  };
}

/** The one source of figures for the console, the metrics and doctor. It does nothing until it is asked. */
export class Watch {
  readonly overview: () => Promise<Overview>;
  readonly holds: () => Promise<Holds>;

  constructor(
    readonly worker: Worker,
    figures: Question<null, TaskFigures[]>,
  ) {
    const ages = new RecordAges(worker.services.sinkCluster);
    this.overview = shared(FRESH_MS, () => gather(worker, figures, ages));
    this.holds = shared(HOLDS_FRESH_MS, () => readHolds(worker));
  }
}
