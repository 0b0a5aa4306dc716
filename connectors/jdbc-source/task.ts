import {
  sleep,
  type RawConfig,
  type SourceBatch,
  type SourceContext,
  type SourceTask,
} from '../../core/sdk/index.js';
import { bulkFeed } from './bulk-feed.js';
import type { Settings } from './config.js';
import { CursorFeed } from './cursor-feed.js';
import type { Relation, SourceDatabase } from './database.js';
import { openDatabase } from './dialects.js';
import type { Feed } from './feed.js';
import { Planner } from './plan.js';
import { Schedule } from './schedule.js';
import { relationsIn } from './shares.js';
import { topicOf } from './tables.js';

/** A transaction takes its `now()` a moment before it can be seen as open. */
const VISIBILITY_GRACE_MS = 20;
const RECHECK_MS = { least: 10, most: 500 };
const LONG_WAIT_MS = 10_000;
/** A schedule follows the clock, which may be set, or run on while the machine sleeps. */
const CLOCK_CHECK_MS = 60_000;

type PollState =
  | { readonly kind: 'resting'; readonly until: number }
  | { readonly kind: 'scheduled'; readonly time: number }
  | { readonly kind: 'begun'; readonly at: number; readonly blocker?: string };

interface Turn {
  readonly feed: Feed;
  state: PollState;
}

/** Polls its feeds in turn over one connection. A feed that must wait does not hold up the others. */
export class JdbcSourceTask implements SourceTask {
  readonly #settings: Settings;
  readonly #relations: readonly Relation[];
  readonly #context: SourceContext;
  readonly #schedule: Schedule | undefined;
  #database: SourceDatabase | undefined;
  #waitingFor: string | undefined;

  constructor(settings: Settings, share: RawConfig, context: SourceContext) {
    this.#settings = settings;
    this.#relations = relationsIn(share, settings);
    this.#context = context;
    const cron = settings['poll.cron'];
    this.#schedule = cron === undefined ? undefined : new Schedule(cron, settings['poll.cron.timezone']);
  }

  async *read(signal: AbortSignal): AsyncGenerator<SourceBatch> {
    const database = (this.#database = await openDatabase(this.#settings, signal));
    const turns = new Set<Turn>();
    for (const relation of this.#relations) {
      turns.add({ feed: await this.#openFeed(database, relation), state: { kind: 'resting', until: 0 } });
    }
    while (!signal.aborted) {
      await this.#beginDue(turns, signal);
      for (const turn of turns) {
        if (turn.state.kind !== 'begun') continue;
        const blocker = await turn.feed.blocker();
        turn.state = { ...turn.state, blocker };
        this.#showBlocker(turns);
        if (blocker !== undefined) continue;
        yield* turn.feed.read();
        turn.state = this.#schedule
          ? { kind: 'scheduled', time: this.#schedule.nextAfter(Date.now()) }
          : { kind: 'resting', until: performance.now() + this.#settings['poll.interval.ms'] };
        if (this.#context.once) turns.delete(turn);
      }
      if (turns.size === 0) return;
      await sleep(
        [...turns].reduce((least, { state }) => Math.min(least, msUntilDue(state)), Infinity),
        signal,
      );
    }
  }

  async close(): Promise<void> {
    this.#database?.close();
  }

  async #openFeed(database: SourceDatabase, relation: Relation): Promise<Feed> {
    const [settings, context] = [this.#settings, this.#context];
    if (settings.mode !== 'bulk') return CursorFeed.open(database, relation, settings, context);
    return bulkFeed(
      new Planner(database, relation, settings, context.log),
      topicOf(relation, settings),
      context,
    );
  }

  /** Every ceiling is noted before any row is read, which makes the first round the finish line of `--once`. */
  async #beginDue(turns: ReadonlySet<Turn>, signal: AbortSignal): Promise<void> {
    const due = [...turns].filter(({ state }) => state.kind !== 'begun' && msUntilDue(state) === 0);
    for (const turn of due) {
      await turn.feed.begin();
      turn.state = { kind: 'begun', at: performance.now() };
    }
    if (due.length > 0 && this.#settings.mode.startsWith('timestamp'))
      await sleep(VISIBILITY_GRACE_MS, signal);
  }

  #showBlocker(turns: ReadonlySet<Turn>): void {
    let reason: string | undefined;
    for (const { state } of turns) {
      if (state.kind !== 'begun' || state.blocker === undefined) continue;
      reason = state.blocker;
      if (performance.now() - state.at > LONG_WAIT_MS) this.#context.log.warnOnce('long wait', reason);
      break;
    }
    if (reason !== this.#waitingFor) this.#context.waiting((this.#waitingFor = reason));
  }
}

/** The longer a feed has been blocked, the less often it asks again. */
function msUntilDue(state: PollState): number {
  const now = performance.now();
  if (state.kind === 'scheduled') return Math.min(CLOCK_CHECK_MS, Math.max(0, state.time - Date.now()));
  if (state.kind === 'resting') return Math.max(0, Math.ceil(state.until - now));
  return Math.min(RECHECK_MS.most, Math.max(RECHECK_MS.least, (now - state.at) / 4));
}
