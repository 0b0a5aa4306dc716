import type { Worker } from '../worker.js';
import type { Errand, Outcome } from './errand.js';

/** Has the task that owns the errand's partition carry it out, on whichever worker that runs. */
export function sendErrand(worker: Worker, connector: string, errand: Errand): Promise<readonly Outcome[]> {
  const { errands } = worker.services;
  const owner = worker
    .connector(connector)
    .status()
    .tasks.find(({ partitions }) =>
      partitions?.some(({ topic, partition }) => topic === errand.topic && partition === errand.partition),
    );
  if (!owner || errands.owns(connector, errand)) return errands.run(connector, errand);
  return worker.errand.ofTask(connector, owner.id, { connector, errand });
}
