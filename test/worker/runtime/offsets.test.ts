import { describe, expect, it } from 'vitest';
import { finishOnce } from '../../../dist/worker/runtime/once.js';
import { gapError } from '../../../dist/worker/runtime/tasks/resume-offset.js';
import { until } from '../../support/until.ts';
import { startWorker } from '../../support/worker.ts';

const never = new AbortController().signal;
const commit = (w, offset) => w.cluster.setGroupOffsets('connect-s', [{ topic: 't', partition: 0, offset }]);

it.each([-1, -2])('takes a commit of %i for no offset, not for a gap', async (offset) => {
  const w = await startWorker();
  await w.produce('t', 'a', 'b');
  await commit(w, offset);
  expect(await w.committed('s')).toEqual([]);
  await w.sink('s');
  await until('the commit', async () => (await w.committed('s'))[0] === 2);
  expect(w.flushed('s')).toEqual(['a', 'b']);
});

it("says when a reset is overruled by the sink's own offsets, and only then", async () => {
  const w = await startWorker();
  const overruled = () => w.logs.filter((line) => line.includes('has no effect'));
  const runTo = async (offset) => {
    await w.worker.setTarget('s', 'RUNNING');
    await until('the commit', async () => (await w.committed('s'))[0] === offset);
    await w.worker.setTarget('s', 'PAUSED');
  };
  const lake = { 'connector.class': 'ParquetSink', 'store.url': `file://${w.dir}/lake`, 'flush.size': '1' };
  await w.worker.put('s', { name: 's', topics: 't', ...lake }, 'PAUSED');
  for (const offset of [1, 2]) {
    await w.produce('t', 'a');
    await runTo(offset);
  }
  expect(overruled()).toEqual([]);
  await commit(w, 0);
  await runTo(2);
  expect(overruled()).toEqual([expect.stringMatching(/^The reset of t-0 to offset 0 .* goes on from 2\./)]);
});

it('does not offer accept-gap where the destination itself is past the end', () => {
  const event = { partition: { topic: 't', partition: 0 }, offset: 9, startOffset: 0, endOffset: 2 };
  expect(gapError('s', event, 9).message).not.toContain('accept-gap');
  expect(gapError('s', event, undefined).message).toContain('accept-gap');
});

it('fails where the destination was past the end, though the topic has caught up by the first fetch', async () => {
  const w = await startWorker();
  await w.produce('t', 'a');
  for (const flag of ['holds-two', 'slow']) w.flag('s', flag);
  await w.sink('s');
  await until('the sink to open', () => w.journal('s').length > 0);
  await w.produce('t', 'b', 'c');
  w.unflag('s', 'slow');
  await until('an end', () => w.tasks('s')[0].state === 'FAILED' || w.flushed('s').length > 0);
  expect(w.flushed('s')).toEqual([]);
  expect(w.tasks('s')[0].trace).toMatch(/holds t-0 up to offset 2, but the partition ends at 1/);
});

it('warns that order by key breaks when partitions are added', async () => {
  const w = await startWorker();
  await w.produce('t', 'a');
  await w.cluster.alterTopic('t', { config: { 'retention.ms': '60000' } });
  await w.cluster.alterTopic('t', { partitions: 3 });
  expect(w.logs).toEqual([expect.stringMatching(/"t" grew from 1 to 3 .* order by key breaks/)]);
});

describe('the end of a --once run', () => {
  it('is a failure for a sink that stands past the end of its partition', async () => {
    const w = await startWorker({}, { once: true });
    await w.produce('t', 'a');
    await commit(w, 9);
    w.flag('s', 'slow');
    await w.sink('s');
    await until('its partition', () => w.tasks('s')[0]?.partitions?.length);
    const outcomes = finishOnce(w.worker, never);
    w.unflag('s', 'slow');
    expect(await outcomes).toMatchObject([{ result: 'failed', reason: expect.stringContaining('offset 9') }]);
  });

  it('comes though dead letters go round in a circle', async () => {
    const w = await startWorker({}, { once: true });
    await w.produce('t', 'refuse');
    const passTo = (topic) => ({ 'errors.tolerance': 'all', 'errors.deadletterqueue.topic.name': topic });
    await w.sink('a', passTo('u'));
    await w.sink('b', { topics: 'u', ...passTo('t') });
    expect(await finishOnce(w.worker, never)).toMatchObject([{ result: 'done' }, { result: 'done' }]);
  });

  it('comes though a client goes on writing', async () => {
    const w = await startWorker({}, { once: true });
    await w.produce('t', 'first');
    await w.sink('s');
    let outcomes;
    void finishOnce(w.worker, never).then((result) => (outcomes = result));
    while (!outcomes) await w.produce('t', 'more');
    expect([outcomes[0].result, w.flushed('s')[0]]).toEqual(['done', 'first']);
  });

  it('comes, as a failure, for a connector that is deleted meanwhile', async () => {
    const w = await startWorker({}, { once: true });
    w.flag('s', 'down');
    await w.produce('t', 'a');
    await w.sink('s');
    const outcomes = finishOnce(w.worker, never);
    await w.worker.delete('s');
    expect(await outcomes).toMatchObject([{ result: 'failed', reason: expect.stringContaining('deleted') }]);
  });

  it('names a topic that a sink found missing', async () => {
    const w = await startWorker({}, { once: true });
    await w.produce('orders', 'a');
    await w.sink('s', { topics: 'oders' });
    expect(await finishOnce(w.worker, never)).toMatchObject([
      { result: 'done', reason: 'There is no topic "oders". Did you mean "orders"?' },
    ]);
  });
});
