import { sleep } from '../../core/sdk/index.js';
import type { ConnectorRunner } from './connector-runner.js';
import { lag, sinkPartitions } from './sink-offsets.js';
import type { Supervisor } from './supervisor.js';
import type { Worker } from './worker.js';

const PATIENCE_MS = 60_000;
const CHECK_MS = 20;

export interface ConnectorOutcome {
  readonly name: string;
  readonly type: ConnectorRunner['type'];
  readonly result: 'done' | 'failed' | 'paused' | 'interrupted';
  readonly records: number;
  readonly counters: Readonly<Record<string, number>>;
  readonly reason?: string;
}

/** One connector's way to the end of a `--once` run. */
class Finisher {
  readonly #worker: Worker;
  readonly #runner: ConnectorRunner;
  readonly #signal: AbortSignal;
  readonly #patienceMs: number;
  /** A sink that is started again has new tasks, and the summary counts them all. */
  readonly #tasksSeen = new Set<Supervisor>();
  #failure: string | undefined;
  #isDone = false;

  constructor(worker: Worker, runner: ConnectorRunner, signal: AbortSignal, patienceMs: number) {
    this.#worker = worker;
    this.#runner = runner;
    this.#signal = signal;
    this.#patienceMs = patienceMs;
  }

  get isActive(): boolean {
    return !this.#runner.isPaused && this.#failure === undefined && !this.#signal.aborted;
  }

  async finishSource(): Promise<void> {
    this.#isDone = await this.#until(async () =>
      this.#supervisors().every(({ phase }) => phase.kind === 'finished'),
    );
    await this.#stop();
  }

  /** Reads to the end and stops, which flushes. It is done only if the commits then say so; a failed last flush goes round again. */
  async finishSink(): Promise<void> {
    const giveUpAt = new Map<number, number>();
    while (this.isActive) {
      const caughtUp = await this.#until(async () => {
        const partitions = await this.#partitions();
        return (
          this.#runner.tasks.length > 0 &&
          partitions.every(({ delivered }) => delivered !== undefined) &&
          lag(partitions, 'delivered') === 0
        );
      });
      await this.#stop();
      const left = await this.uncommitted();
      this.#isDone = caughtUp && left === 0;
      if (this.#isDone || !this.isActive) return;
      giveUpAt.set(left, giveUpAt.get(left) ?? Date.now() + this.#patienceMs);
      if (Date.now() >= (giveUpAt.get(left) ?? 0))
        this.#failure = `The last ${left} records could not be flushed.`;
      else this.#runner.start();
      await sleep(500, this.#signal);
    }
  }

  /** Starts a finished sink again if records have come since, as another sink's dead letters can. */
  async reopenIfBehind(): Promise<boolean> {
    if (!this.isActive || (await this.uncommitted()) === 0) return false;
    this.#runner.start();
    return true;
  }

  async uncommitted(): Promise<number> {
    return lag(await this.#partitions(), 'committed');
  }

  outcome(): ConnectorOutcome {
    const { name, type, isPaused } = this.#runner;
    const counters: Record<string, number> = {};
    let records = 0;
    for (const { activity } of this.#tasksSeen) {
      records += activity.records;
      for (const [counter, amount] of activity.counters)
        counters[counter] = (counters[counter] ?? 0) + amount;
    }
    const unfinished = isPaused ? 'paused' : 'interrupted';
    const result = this.#failure !== undefined ? 'failed' : this.#isDone ? 'done' : unfinished;
    return { name, type, result, records, counters, reason: this.#failure };
  }

  #partitions(): ReturnType<typeof sinkPartitions> {
    return sinkPartitions(this.#worker.cluster, this.#runner);
  }

  #supervisors(): Supervisor[] {
    const { planner, tasks } = this.#runner;
    return planner ? [planner, ...tasks] : [];
  }

  async #until(isReached: () => Promise<boolean>): Promise<boolean> {
    for (this.#noteFailure(); this.isActive; this.#noteFailure()) {
      if (await isReached()) return true;
      await sleep(CHECK_MS, this.#signal);
    }
    return false;
  }

  async #stop(): Promise<void> {
    await this.#runner.stop();
    this.#noteFailure();
    for (const task of this.#runner.tasks) this.#tasksSeen.add(task);
  }

  #noteFailure(): void {
    for (const supervisor of this.#supervisors()) {
      const { phase } = supervisor;
      const stall = supervisor.stalledFor(this.#patienceMs);
      if (phase.kind === 'failed') this.#failure ??= phase.reason;
      else if (stall !== undefined)
        this.#failure ??= `No progress for ${this.#patienceMs / 1000} s: ${stall}`;
    }
  }
}

/** Drains a started worker's sinks to the present end of their topics, and stops them. */
export async function finishSinks(
  worker: Worker,
  signal: AbortSignal,
  patienceMs = PATIENCE_MS,
): Promise<ConnectorOutcome[]> {
  const runners = worker.connectors().filter(({ type }) => type === 'sink');
  const sinks = runners.map((runner) => new Finisher(worker, runner, signal, patienceMs));
  for (let open = sinks; open.length > 0;) {
    await Promise.all(open.map((sink) => sink.finishSink()));
    const reopened = await Promise.all(sinks.map((sink) => sink.reopenIfBehind()));
    open = sinks.filter((_, index) => reopened[index]);
  }
  return sinks.map((sink) => sink.outcome());
}

/** Lets a started worker's sources reach their finish lines, then drains its sinks. One failure does not stop the others. */
export async function finishOnce(
  worker: Worker,
  signal: AbortSignal,
  patienceMs = PATIENCE_MS,
): Promise<ConnectorOutcome[]> {
  const runners = worker.connectors().filter(({ type }) => type !== 'sink');
  const sources = runners.map((runner) => new Finisher(worker, runner, signal, patienceMs));
  await Promise.all(sources.map((source) => source.finishSource()));
  return [...sources.map((source) => source.outcome()), ...(await finishSinks(worker, signal, patienceMs))];
}
