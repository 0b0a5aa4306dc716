import { DAY_MS, parseZone } from '../../core/sdk/index.js';
import type { Settings } from './config.js';

/** Gives the clock time at which files begun at `now` must close; Infinity for never. */
export function closingTime(
  settings: Pick<Settings, 'rotate.interval.ms' | 'rotate.schedule.interval.ms' | 'timezone'>,
): (now: number) => number {
  const { 'rotate.interval.ms': interval, 'rotate.schedule.interval.ms': period, timezone } = settings;
  const scheduled = period > 0 ? schedule(period, timezone) : () => Infinity;
  return (now) => Math.min(interval > 0 ? now + interval : Infinity, scheduled(now));
}

/** The next multiple of `period` on the zone's clocks, counting from midnight and starting again at each. */
function schedule(period: number, timeZone: string): (now: number) => number {
  const zone = parseZone(timeZone);
  const offsetAt = (time: number): number => zone.offsetAt(Math.floor(time / 1000)) * 1000;
  return (now) => {
    const sinceMidnight = (now + offsetAt(now)) % DAY_MS;
    const due = now - sinceMidnight + Math.min(DAY_MS, (Math.floor(sinceMidnight / period) + 1) * period);
    // The clocks may change on the way. A time that they skip, or an hour that they repeat, needs no correction.
    const corrected = due + offsetAt(now) - offsetAt(due);
    const repeats = corrected - due >= period;
    return corrected > now && !repeats && offsetAt(corrected) === offsetAt(due) ? corrected : due;
  };
}
