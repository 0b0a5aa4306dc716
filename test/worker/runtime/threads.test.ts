import { expect, it } from 'vitest';
import { until } from '../../support/until.ts';
import { startWorker } from '../../support/worker.ts';

it.each([
  ['spin', /task.stuck.timeout.ms/],
  ['crash', /TypeError/],
  ['unhandled', /nobody awaits this/],
  ['exit', /ended its thread, with code 3/],
  ['hog', /ran out of memory/],
])('fails only the offender when a task on a shared thread does "%s"', async (misdeed, trace) => {
  const stuckMs = misdeed === 'spin' ? '2000' : '60000';
  const w = await startWorker({
    'task.threads.max': '1',
    'task.stuck.timeout.ms': stuckMs,
    'task.thread.heap.mb': '64',
  });
  await w.produce('t', 'before');
  await w.sink('first');
  await w.sink('offender', { topics: 'bad' });
  await w.sink('last');
  await until(
    'the commits',
    async () => [...(await w.committed('first')), ...(await w.committed('last'))].length === 2,
  );

  await w.produce('bad', misdeed);
  expect((await w.taskIn('offender', 'FAILED')).trace).toMatch(trace);
  await w.produce('t', 'after');
  for (const name of ['first', 'last']) {
    await until(`${name} to go on`, () => w.flushed(name).includes('after'));
    expect(w.flushed(name)).toEqual(['before', 'after']);
  }
});
