// A column with no zone orders rows by wall time, and a position stores an instant. These convert without loss.
import type { WallClock } from '../sql/wall-clock.js';
import type { Moment } from './database.js';

const SECOND = 1_000_000n;

/** `wall` is in microseconds from 1970 on the face of `clock`. */
export function momentAt(wall: bigint, clock: WallClock): Moment {
  const [seconds, fraction] = split(wall);
  let after = clock.toInstant(seconds);
  const gap = clock.toWall(after) - seconds;
  if (gap === 0) return { micros: BigInt(after) * SECOND + fraction };
  // The clocks skipped this time. Find when they jumped.
  for (let before = after - gap; after - before > 1;) {
    const middle = Math.floor((before + after) / 2);
    if (clock.toWall(middle) < seconds) before = middle;
    else after = middle;
  }
  const micros = BigInt(after) * SECOND - 1n;
  return { micros, skipped: wall - wallAt({ micros }, clock) };
}

export function wallAt({ micros, skipped = 0n }: Moment, clock: WallClock): bigint {
  const [seconds, fraction] = split(micros);
  return BigInt(clock.toWall(seconds)) * SECOND + fraction + skipped;
}

/** The earliest wall time that the clock can show from this instant on. */
export function earliestWallFrom(micros: bigint, clock: WallClock): bigint {
  const [seconds, fraction] = split(micros);
  return BigInt(clock.earliestFrom(seconds)) * SECOND + fraction;
}

function split(micros: bigint): [seconds: number, fraction: bigint] {
  const fraction = ((micros % SECOND) + SECOND) % SECOND;
  return [Number((micros - fraction) / SECOND), fraction];
}
