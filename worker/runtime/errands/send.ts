import type { Worker } from '../worker.js';
import { boardOf } from './board.js';
import type { Errand, Outcome } from './errand.js';

/** Has the task that owns the errand's partition run it. Refusals are those of `ErrandBoard.run`. */
export function sendErrand(worker: Worker, connector: string, errand: Errand): Promise<readonly Outcome[]> {
  return boardOf(worker.cluster).run(connector, errand);
}
