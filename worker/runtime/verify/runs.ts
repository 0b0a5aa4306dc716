import { randomUUID } from 'node:crypto';
import { RefusedError } from '../../../core/cluster/cluster.js';
import { subscribes } from '../../../core/cluster/topic-names.js';
import { messageOf, sleep } from '../../../core/sdk/index.js';
import type { ConnectorRunner } from '../connector-runner.js';
import { serveDesk } from '../threads/desk.js';
import type { Emit, JobSubject, VerifyJob } from '../threads/job.js';
import type { Worker } from '../worker.js';
import { verifyDesk } from './desk.js';
import type { Request, Run } from './report.js';

const MAX_FINISHED = 20;
const MAX_RUNNING = 4;
const SHIELD_PATIENCE_MS = 90_000;

interface Live {
  run: Run;
  isShielded?: boolean;
  isCancelled?: boolean;
  readonly cancel: AbortController;
  /** Aborts when the run has ended. */
  readonly ended: AbortController;
}

/** The verifies and rebuilds of this worker: those under way, and the last few that have ended. */
export class Runs {
  readonly #worker: Worker;
  readonly #runs = new Map<string, Live>();

  constructor(worker: Worker) {
    this.#worker = worker;
  }

  start(connector: string, request: Request): Run {
    const runner = this.#worker.connector(connector);
    const running = [...this.#runs.values()].filter(({ run }) => run.state === 'running');
    const rival = running.find(({ run }) => run.connector === connector)?.run;
    if (rival)
      throw new RefusedError(
        'conflict',
        `A ${rival.request.kind} of ${connector} is under way, as run ${rival.id}.`,
      );
    if (running.length >= MAX_RUNNING)
      throw new RefusedError('conflict', `${MAX_RUNNING} runs are under way. Wait for one to end.`);
    const job = jobFor(this.#worker, runner, request);
    const run: Run = {
      id: randomUUID(),
      connector,
      request,
      state: 'running',
      startedAt: new Date().toISOString(),
    };
    const live = { run, cancel: new AbortController(), ended: new AbortController() };
    const finished = [...this.#runs].filter(([, each]) => each.run.state !== 'running');
    for (const [id] of finished.slice(0, -MAX_FINISHED)) this.#runs.delete(id);
    this.#runs.set(run.id, live);
    void this.#perform(live, runner, job);
    return run;
  }

  /** Newest first, and without their reports. */
  list(connector: string): Run[] {
    this.#worker.connector(connector);
    const runs = [...this.#runs.values()].map(({ run }) => ({ ...run, report: undefined }));
    return runs.filter((run) => run.connector === connector).reverse();
  }

  /** Waits up to `waitMs` for it to end. */
  async get(connector: string, id: string, waitMs: number): Promise<Run> {
    const live = this.#runs.get(id);
    if (live?.run.connector !== connector)
      throw new RefusedError(
        'not-found',
        `${connector} has no run ${id}. Runs are forgotten when their worker stops.`,
      );
    if (waitMs > 0) await sleep(waitMs, live.ended.signal);
    return live.run;
  }

  async cancel(connector: string, id: string): Promise<Run> {
    await this.get(connector, id, 0);
    const live = this.#runs.get(id);
    if (live) live.isCancelled = true;
    if (live?.isShielded) await sleep(SHIELD_PATIENCE_MS, live.ended.signal);
    live?.cancel.abort();
    return this.get(connector, id, Infinity);
  }

  async #perform(live: Live, { name, setup }: ConnectorRunner, job: VerifyJob): Promise<void> {
    const { pool, registry, closing } = this.#worker.services;
    const setups = this.#worker.connectors().map((runner) => runner.setup);
    const redact = (text: string): string => setups.reduce((left, each) => each.redact(left), text);
    const stopping = AbortSignal.any([closing, live.cancel.signal]);
    let outcome: Partial<Run> = {};
    const { desk, release } = verifyDesk(this.#worker, name, {
      async shield(isOn) {
        if (live.isCancelled) live.cancel.abort();
        if (isOn && stopping.aborted) throw new RefusedError('conflict', 'The run was cancelled.');
        live.isShielded = isOn;
      },
      progress: async (progress) => void (live.run = { ...live.run, progress }),
      finish: async (report) =>
        void (outcome = { state: 'done', report: { ...report, notes: report.notes.map(redact) } }),
    });
    const onEvent: Emit = (event) => void (event.kind === 'log' && setup.log.debug(redact(event.message)));
    const fail = (error: unknown): void => {
      if (outcome.state) return;
      outcome = stopping.aborted
        ? { state: 'cancelled' }
        : { state: 'failed', error: redact(messageOf(error)) };
    };
    const link = { desk: serveDesk(desk), registry: registry.call };
    await pool.run(job, { link, onEvent, stopping }).catch(fail);
    await release().catch((error: unknown) =>
      setup.log.warn(`It was paused for a rebuild, and could not be resumed: ${redact(messageOf(error))}`),
    );
    live.run = { ...live.run, progress: undefined, ...outcome };
    setup.log.info(`The ${job.request.kind} ${summary(live.run)}`);
    live.ended.abort();
  }
}

function summary({ state, report, error }: Run): string {
  if (!report) return state === 'failed' ? `failed: ${error}` : 'was cancelled.';
  if (report.rebuild?.swapped) return `moved alias ${report.rebuild.alias} to ${report.rebuild.into}.`;
  const { missing, different, extra } = report.differences;
  return `ended with ${missing} missing, ${different} different and ${extra} extra.`;
}

function jobFor(worker: Worker, runner: ConnectorRunner, request: Request): VerifyJob {
  const { name, setup } = runner;
  const { connector, problem } = setup;
  const refuse = (why: string): never => {
    throw new RefusedError('invalid', why);
  };
  if (problem !== undefined) refuse(problem);
  if (connector?.type !== 'sink')
    return refuse(`${name} is a source. Name a sink that reads its topics, and add --source.`);
  if (!connector.inspect)
    refuse(`What ${name} writes cannot be read back. The search, SQL and lake sinks can be verified.`);
  if (request.kind === 'rebuild' && !connector.rebuild)
    refuse(`${name} does not write to an index, so it cannot be rebuilt.`);
  const sources = request.source ? sourcesOf(worker, runner) : [];
  if (request.source && sources.length === 0)
    refuse(
      `No JDBC or change-capture source on this worker feeds ${name}, so there is no table to compare with.`,
    );
  const sharedTopics = topicsBeside(worker, sources);
  return { ...setup.subject(), kind: 'verify', taskId: 0, request, sources, sharedTopics };
}

/** The topics that get records from a source whose tables are not read. */
function topicsBeside(worker: Worker, sources: readonly JobSubject[]): string[] {
  const read = new Set(sources.map(({ config }) => config.name));
  return worker
    .connectors()
    .filter(({ name, setup }) => setup.connector?.type !== 'sink' && !read.has(name))
    .flatMap(({ name }) => worker.services.statuses.topicsOf(name));
}

/** Those that have written to the sink's topics, or, where that is not tracked, all that might. */
function sourcesOf(worker: Worker, { subscription }: ConnectorRunner): JobSubject[] {
  const { statuses } = worker.services;
  const readable = worker
    .connectors()
    .filter(
      ({ setup: { connector, problem } }) => connector?.type === 'source' && connector.readTables && !problem,
    );
  const feeding = readable.filter(({ name }) =>
    statuses
      .topicsOf(name)
      .some((topic) => subscription && subscribes(subscription, { name: topic, internal: false })),
  );
  const untracked = readable.filter(({ name }) => statuses.topicsOf(name).length === 0);
  return (feeding.length > 0 ? feeding : untracked).map(({ setup }) => setup.subject());
}
