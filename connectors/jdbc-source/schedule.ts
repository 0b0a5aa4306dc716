import { Cron } from 'croner';
import { messageOf } from '../../core/sdk/index.js';
import type { TimeZone } from '../sql/time-zone.js';
import { WallClock } from '../sql/wall-clock.js';

/** The times that a cron expression names on a zone's clock. */
export class Schedule {
  readonly #cron: Cron;
  readonly #clock: WallClock;

  /** Throws for an expression that is malformed or never comes due. */
  constructor(expression: string, zone: TimeZone) {
    try {
      // Croner takes text with a colon for a single date.
      if (expression.includes(':')) throw new Error('it has a colon');
      // Croner knows only named zones, so it is given wall times as if they were UTC.
      this.#cron = new Cron(expression, { utcOffset: 0 });
      if (!this.#cron.nextRun()) throw new Error('it never comes due');
    } catch (cause) {
      throw new Error(
        `is not a cron expression such as "0 2 * * *": ${messageOf(cause).replace(/^CronPattern: |\.$/g, '')}.`,
        { cause },
      );
    }
    this.#clock = new WallClock(zone);
  }

  /** Epoch milliseconds. A time that the clocks repeat comes due the second time, and a skipped one an hour later. */
  nextAfter(now: number): number {
    const wall = this.#clock.earliestFrom(Math.floor(now / 1000));
    const next = this.#cron.nextRun(new Date(wall * 1000));
    if (!next) return Infinity;
    const due = this.#clock.toInstant(next.getTime() / 1000) * 1000;
    return due > now ? due : this.nextAfter(now + 1000);
  }
}
