import { MessageChannel, type Worker } from 'node:worker_threads';
import { codeOf, FatalError, TransientError } from '../../../core/sdk/index.js';
import type { WorkerSettings } from '../config/worker-config.js';
import type { Emit, Job } from './job.js';
import {
  BEAT_MS,
  type FromThread,
  fromWire,
  PULSE,
  type StartMessage,
  type TaskLink,
  type ToThread,
} from './messages.js';
import { serveLink } from './remote-link.js';
import { takeThread } from './spawn.js';

/** After its time to flush, a task has this long to notice the abort and close. */
const CLOSE_GRACE_MS = 3_000;
const BEATS_A_TIMEOUT = 30;

export interface JobHooks {
  readonly link?: Partial<TaskLink>;
  readonly onEvent: Emit;
  /** Asks the job to finish up and end. */
  readonly stopping: AbortSignal;
}

/** One worker thread and its watchdog. When it crashes or hangs, the job at fault fails and the others are told to try again. */
export class TaskThread {
  readonly #worker: Worker;
  readonly #settings: WorkerSettings;
  readonly #pulse: Int32Array;
  readonly #jobs = new Map<number, (error?: Error) => void>();
  readonly #watchdog: NodeJS.Timeout;
  #started = 0;
  #ended: Promise<unknown> | undefined;

  constructor(settings: WorkerSettings) {
    this.#settings = settings;
    const { worker, pulse } = takeThread(settings['task.thread.heap.mb']);
    this.#worker = worker;
    this.#pulse = pulse;
    this.#worker.on('error', (error) => {
      const outOfMemory = new FatalError(
        'The task ran out of memory. Raise the worker setting task.thread.heap.mb.',
      );
      this.#abandon(this.#culprit(), codeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY' ? outOfMemory : error);
    });
    this.#worker.on('exit', (code) =>
      this.#abandon(this.#culprit(), new FatalError(`The task ended its thread, with code ${code}.`)),
    );
    this.#watchdog = this.#watch();
  }

  get load(): number {
    return this.#jobs.size;
  }

  get isAlive(): boolean {
    return this.#ended === undefined;
  }

  run(job: Job, { link, onEvent, stopping }: JobHooks): Promise<void> {
    return new Promise((resolve, reject) => {
      const id = ++this.#started;
      const { port1: port, port2 } = new MessageChannel();
      let overdue: NodeJS.Timeout | undefined;
      const stop = (): void => {
        port.postMessage({ type: 'stop' } satisfies ToThread);
        const giveUp = (): void =>
          this.#abandon(id, new TransientError('The task did not stop in time, so its thread was ended.'));
        overdue = setTimeout(giveUp, this.#settings['task.shutdown.graceful.timeout.ms'] + CLOSE_GRACE_MS);
      };
      const finish = (error?: Error): void => {
        this.#jobs.delete(id);
        clearTimeout(overdue);
        stopping.removeEventListener('abort', stop);
        port.removeAllListeners('message').close();
        if (error) reject(error);
        else resolve();
      };

      this.#jobs.set(id, finish);
      if (link) serveLink(port, link);
      port.on('message', (message: FromThread) => {
        if (message.type === 'event') onEvent(message.event);
        else if (message.type === 'done') finish(message.error && fromWire(message.error));
      });
      this.#worker.postMessage({ id, job, port: port2 } satisfies StartMessage, [port2]);
      if (stopping.aborted) stop();
      else stopping.addEventListener('abort', stop);
    });
  }

  async end(): Promise<void> {
    clearInterval(this.#watchdog);
    await (this.#ended ??= this.#worker.terminate());
  }

  #culprit(): number {
    return Atomics.load(this.#pulse, PULSE.crashedJob) || Atomics.load(this.#pulse, PULSE.runningJob);
  }

  /** Counts checks rather than time, so that a machine waking from sleep is not taken for a stuck task. */
  #watch(): NodeJS.Timeout {
    const limitMs = this.#settings['task.stuck.timeout.ms'];
    const beatMs = Math.max(BEAT_MS, Math.floor(limitMs / BEATS_A_TIMEOUT));
    const watchMs = 2 * beatMs;
    Atomics.store(this.#pulse, PULSE.beatMs, beatMs);
    let [lastBeats, silentMs] = [0, 0];
    return setInterval(() => {
      const beats = Atomics.load(this.#pulse, PULSE.beats);
      // A thread that is still loading has run no task's code.
      silentMs = beats === lastBeats && this.#culprit() !== 0 ? silentMs + watchMs : 0;
      lastBeats = beats;
      if (silentMs < limitMs) return;
      this.#abandon(
        this.#culprit(),
        new FatalError(
          `The task kept its thread busy for more than task.stuck.timeout.ms (${limitMs}), and was ended.`,
        ),
      );
    }, watchMs);
  }

  #abandon(culprit: number, error: Error): void {
    if (!this.isAlive) return;
    const cause = this.#jobs.has(culprit) ? 'another task on it failed' : error.message;
    const bystander = new TransientError(`The task's thread was replaced: ${cause}`);
    const jobs = [...this.#jobs];
    void this.end();
    for (const [id, finish] of jobs) finish(id === culprit ? error : bystander);
  }
}
