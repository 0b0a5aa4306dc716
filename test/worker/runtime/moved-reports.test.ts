import { expect, it, onTestFinished, vi } from 'vitest';
import { MovedReports } from '../../../worker/runtime/tasks/moved-reports.ts';

it('tells of the first records at once, and of later ones in sums that leave none out', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const told = [];
  const reports = new MovedReports(({ records, delivered }) =>
    told.push([records, ...delivered.map(({ offset }) => offset)]),
  );
  const [a, b] = [{ partition: 0 }, { partition: 1 }];
  reports.add(1, [[a, 1]]);
  reports.add(2, [[a, 3]]);
  reports.add(4, [
    [a, 5],
    [b, 2],
  ]);
  expect(told).toEqual([[1, 1]]);
  vi.runAllTimers();
  reports.add(1, [[b, 3]]);
  reports.add(1, [[b, 4]]);
  reports.flush();
  expect(told).toEqual([
    [1, 1],
    [6, 5, 2],
    [1, 3],
    [1, 4],
  ]);
  expect(vi.getTimerCount()).toBe(0);
});
