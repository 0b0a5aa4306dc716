import type { SourceBatch, SourceContext, SourcePosition } from '../../core/sdk/index.js';
import type { Settings } from './config.js';
import {
  labelOf,
  type Ceiling,
  type Mark,
  type Guard,
  type Relation,
  type Scan,
  type SourceDatabase,
} from './database.js';
import type { Feed } from './feed.js';
import { Planner, type Plan } from './plan.js';
import { fromOffset, partitionOf, storedOffset, toOffset } from './positions.js';
import { toRecords } from './records.js';
import { topicOf } from './tables.js';

const NOW = -1;

/** Reads the rows between its position and a ceiling, once no open transaction can add to them. */
export class CursorFeed implements Feed {
  readonly #relation: Relation;
  readonly #settings: Settings;
  readonly #context: SourceContext;
  readonly #planner: Planner;
  #mark: Mark;
  /** A start of "now" must be stored, or each restart would move it past the rows written in between. */
  #unstored: boolean;
  #poll: { readonly plan: Plan; readonly ceiling: Ceiling; readonly guard: Guard } | undefined;

  private constructor(
    planner: Planner,
    relation: Relation,
    settings: Settings,
    context: SourceContext,
    start: { mark: Mark; unstored: boolean },
  ) {
    this.#planner = planner;
    this.#relation = relation;
    this.#settings = settings;
    this.#context = context;
    this.#mark = start.mark;
    this.#unstored = start.unstored;
  }

  static async open(
    database: SourceDatabase,
    relation: Relation,
    settings: Settings,
    context: SourceContext,
  ): Promise<CursorFeed> {
    const planner = new Planner(database, relation, settings, context.log);
    const { scan } = await planner.refresh();
    const timed = settings.mode !== 'incrementing';
    const millis = settings['timestamp.initial'] ?? 0;
    const initial = {
      id: BigInt(settings['incrementing.initial'] ?? -1),
      micros: !timed ? 0n : millis === NOW ? await database.nowMicros() : BigInt(millis) * 1000n,
    };
    const offset = storedOffset(relation, settings, context);
    const startKey = timed ? 'timestamp.initial' : 'incrementing.initial';
    if (!offset && settings[startKey] === undefined && (await scan.hasRowsUpTo(initial))) {
      const rows = timed ? 'from before 1970' : 'with negative ids';
      context.log.warn(`Rows ${rows} in ${labelOf(relation)} are not read. Lower ${startKey} to read them.`);
    }
    return new CursorFeed(planner, relation, settings, context, {
      mark: fromOffset(offset ?? {}, initial, relation),
      unstored: timed && millis === NOW && offset?.timestamp === undefined,
    });
  }

  async begin(): Promise<void> {
    const plan = await this.#planner.current();
    const ceiling = await plan.scan.ceiling();
    this.#poll = ceiling && { plan, ceiling, guard: plan.scan.guard(ceiling) };
    if (!ceiling || !('id' in ceiling) || ceiling.id > this.#mark.id) return;
    this.#poll = undefined;
    if (ceiling.id < this.#mark.id) {
      const label = labelOf(this.#relation);
      this.#context.log.warnOnce(
        `behind ${label}`,
        `The highest id in ${label} is ${ceiling.id}, below the position ${this.#mark.id}. ` +
          "If its ids have started again, reset the connector's offsets: new rows are not being read.",
      );
    }
  }

  async blocker(): Promise<string | undefined> {
    const poll = this.#poll;
    if (!poll || this.#unstored) return undefined;
    const [first, ...others] = this.#settings['late.commit.guard'] ? await poll.guard() : [];
    if (!first) {
      if ((await this.#planner.refresh()) === poll.plan) return undefined;
      // The ceiling and the guard may be those of another table of this name, or of another type of cursor.
      await this.begin();
      return `${labelOf(this.#relation)} has changed, so its poll begins again`;
    }
    const more = others.length > 0 ? ` and ${others.length} more` : '';
    return `${labelOf(this.#relation)} waits for ${first}${more}, which could still commit earlier rows (late.commit.guard)`;
  }

  async *read(): AsyncGenerator<SourceBatch> {
    if (this.#unstored) {
      this.#unstored = false;
      yield { records: [], positions: [this.#position()] };
      return;
    }
    if (!this.#poll) return;
    const { ceiling } = this.#poll;
    // A LIMIT in query.suffix cuts the way to the ceiling into several statements.
    for (let { plan } = this.#poll; ; plan = await this.#planner.refresh()) {
      const before = this.#mark;
      yield* this.#readOnce(plan, ceiling);
      if (this.#settings['query.suffix'] === undefined || !isAfter(this.#mark, before)) return;
    }
  }

  async *#readOnce(plan: Plan, ceiling: Ceiling): AsyncGenerator<SourceBatch> {
    const topic = topicOf(this.#relation, this.#settings);
    let last: string | undefined;
    for await (const rows of plan.scan.rows({ after: this.#mark, ceiling })) {
      // The next block may go on with this one's last tie, so the position stops at the tie before it.
      const open = rows.at(-1)?.place;
      const whole = rows.findLastIndex(({ place }) => place !== open) + 1;
      const complete = rows[whole - 1]?.place ?? (last === open ? undefined : last);
      last = open;
      const recordsOf = (some: typeof rows) => toRecords(some, topic, plan, this.#context);
      const positions = this.#advance(plan.scan, complete);
      if (this.#context.exactlyOnce && complete !== undefined) {
        yield { records: recordsOf(rows.slice(0, whole)), positions };
        yield { records: recordsOf(rows.slice(whole)), positions: [], isPartial: true };
      } else {
        yield { records: recordsOf(rows), positions, isPartial: true };
      }
    }
    if (last !== undefined) yield { records: [], positions: this.#advance(plan.scan, last) };
  }

  #advance(scan: Scan, place: string | undefined): SourcePosition[] {
    if (place === undefined) return [];
    this.#mark = scan.markAt(place);
    return [this.#position()];
  }

  #position(): SourcePosition {
    return { partition: partitionOf(this.#relation), offset: toOffset(this.#mark, this.#settings.mode) };
  }
}

function isAfter(a: Mark, b: Mark): boolean {
  return (a.micros - b.micros || (a.skipped ?? 0n) - (b.skipped ?? 0n) || a.id - b.id) > 0n;
}
