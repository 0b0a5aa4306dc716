import { sleep, type StoredRecord, TransientError } from '../../../core/sdk/index.js';
import { type Outcome, packRecord } from '../errands/errand.js';
import type { Lane, Scope } from './scope.js';

const ERRAND_BYTES = 1 << 20;
const RECORD_BYTES = 100;
const PATIENCE_MS = 60_000;
const RETRY_MS = 500;

/** Gathers one partition's records into errands, and sees each through restarts of the task. */
export class ErrandBatch {
  readonly #scope: Scope;
  readonly #lane: Lane;
  readonly #since: number | undefined;
  readonly #onOutcome: (outcome: Outcome) => void;
  #records: StoredRecord[] = [];
  #bytes = 0;

  /** `since` is the errands'. */
  constructor(scope: Scope, lane: Lane, since: number | undefined, onOutcome: (outcome: Outcome) => void) {
    this.#scope = scope;
    this.#lane = lane;
    this.#since = since;
    this.#onOutcome = onOutcome;
  }

  async add(records: readonly StoredRecord[]): Promise<void> {
    for (const record of records) {
      // Copied, so that a few records do not keep many fetches in memory.
      const [key, value] = [record.key && Buffer.from(record.key), record.value && Buffer.from(record.value)];
      const headers = record.headers.map((each) => ({
        ...each,
        value: each.value && Buffer.from(each.value),
      }));
      this.#records.push({ ...record, key, value, headers });
      this.#bytes += RECORD_BYTES + (key?.length ?? 0) + (value?.length ?? 0);
      if (this.#bytes >= ERRAND_BYTES) await this.send();
    }
  }

  async send(): Promise<void> {
    if (this.#records.length === 0) return;
    const { desk, setup } = this.#scope;
    const errand = {
      ...this.#lane.origin,
      records: this.#records.map(packRecord),
      since: this.#since,
    };
    [this.#records, this.#bytes] = [[], 0];
    for (const deadline = performance.now() + PATIENCE_MS; ; await sleep(RETRY_MS, setup.stopping)) {
      setup.stopping.throwIfAborted();
      try {
        return (await desk.rewrite(errand)).forEach(this.#onOutcome);
      } catch (error) {
        const mayPass = error instanceof TransientError && performance.now() < deadline;
        if (!mayPass || !(await desk.isRunning(this.#scope.name))) throw error;
      }
    }
  }
}
