import { type Slot, slotId } from '../../core/cluster/assignment.js';
import type { JobEvent } from './threads/job.js';

/** What a task is doing, as its events tell. Counts span its restarts; the rest belongs to one run. */
export class Activity {
  records = 0;
  failures = 0;
  commits = 0;
  commitMs = 0;
  fileBytes = 0;
  /** When it last moved a record or committed. */
  progressAt: number | undefined;
  readonly counters = new Map<string, number>();
  /** Undefined until a sink task has joined its group. */
  partitions: readonly Slot[] | undefined;
  /** By `slotId`. */
  readonly delivered = new Map<string, number>();
  waiting: { readonly reason: string; readonly since: number } | undefined;
  /** From the end of a run until the next commit, what a sink is given may be the same records again. */
  #mayRepeat = false;

  note(event: JobEvent): void {
    if (event.kind === 'count') {
      this.counters.set(event.counter, (this.counters.get(event.counter) ?? 0) + event.amount);
    } else if (event.kind === 'filed') {
      this.fileBytes += event.bytes;
    } else if (event.kind === 'owns') {
      this.partitions = event.partitions;
    } else if (event.kind === 'waiting') {
      this.waiting =
        event.reason === undefined
          ? undefined
          : { reason: event.reason, since: this.waiting?.since ?? Date.now() };
    } else if (event.kind === 'committed') {
      this.commits++;
      this.#mayRepeat = false;
      this.commitMs += event.ms;
      this.progressAt = Date.now();
    } else if (event.kind === 'moved') {
      const isRepeat = this.#mayRepeat && event.delivered.length > 0;
      if (event.records > 0 && !isRepeat) this.progressAt = Date.now();
      this.records += event.records;
      this.waiting &&= { ...this.waiting, since: Date.now() };
      for (const each of event.delivered) this.delivered.set(slotId(each), each.offset);
    }
  }

  runEnded(): void {
    this.partitions = this.waiting = undefined;
    this.delivered.clear();
    this.#mayRepeat = true;
  }
}
