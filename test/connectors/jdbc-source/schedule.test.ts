import { expect, it } from 'vitest';
import { Schedule } from '../../../connectors/jdbc-source/schedule.ts';

it.each([
  ['0 2 * * *', 'Asia/Tokyo', '2024-01-01T00:00Z', ['2024-01-01T17:00Z', '2024-01-02T17:00Z']],
  ['0 0 2 * * ?', '-03:30', '2024-01-01T00:00Z', ['2024-01-01T05:30Z', '2024-01-02T05:30Z']],
  ['30 2 * * *', 'America/New_York', '2024-03-10T00:00Z', ['2024-03-10T07:30Z', '2024-03-11T06:30Z']],
  ['30 1 * * *', 'America/New_York', '2024-11-03T00:00Z', ['2024-11-03T06:30Z', '2024-11-04T06:30Z']],
  [
    '*/30 * * * *',
    'America/New_York',
    '2024-11-03T05:10Z',
    ['2024-11-03T06:00Z', '2024-11-03T06:30Z', '2024-11-03T07:00Z'],
  ],
])('finds the times of "%s" in %s', (expression, zone, start, times) => {
  const schedule = new Schedule(expression, zone);
  let now = Date.parse(start);
  expect(times.map(() => new Date((now = schedule.nextAfter(now))))).toEqual(
    times.map((time) => new Date(time)),
  );
});
