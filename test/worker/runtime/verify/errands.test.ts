import { describe, expect, it } from 'vitest';
import { packRecord } from '../../../../dist/worker/runtime/errands/errand.js';
import { sendErrand } from '../../../../dist/worker/runtime/errands/send.js';
import { checking, PLAIN_JSON, QUICK_RETENTION } from './checking.ts';

async function delivered(values) {
  const w = await checking(QUICK_RETENTION);
  await w.sink('s', {
    ...PLAIN_JSON,
    'errors.tolerance': 'all',
    'errors.deadletterqueue.topic.name': 'dead',
  });
  await w.produce(
    't',
    ...values.map(([key, value]) => ({ key: Buffer.from(`"${key}"`), value: Buffer.from(value) })),
  );
  await w.drained('s', 't');
  const records = (await w.read('t')).map(packRecord);
  return {
    ...w,
    records,
    run: (errand) => sendErrand(w.worker, 's', { topic: 't', partition: 0, ...errand }),
  };
}

describe('an errand', () => {
  it('writes again what no later record supersedes, and makes no second dead letter', async () => {
    const w = await delivered([
      ['a', '"old"'],
      ['b', '"only"'],
      ['c', '{oops'],
      ['a', '"new"'],
    ]);
    const before = w.flushed('s').length;
    expect(await w.run({ records: [...w.records.slice(0, 3), { ...w.records[1], offset: 9 }] })).toEqual([
      { kind: 'superseded', by: 3 },
      { kind: 'written' },
      { kind: 'refused', reason: expect.stringContaining('JSON') },
      { kind: 'ahead' },
    ]);
    expect(JSON.stringify(w.flushed('s').slice(before))).toMatch(/^(?!.*(old|new)).*only/);
    expect([await w.committed('s'), (await w.read('dead')).length]).toEqual([[4], 1]);
  });

  it('leaves a record alone once its successors have expired, or its topic was made again', async () => {
    const w = await delivered([
      ['a', '"old"'],
      ['a', '"new"'],
    ]);
    await w.expire('t');
    const records = w.records.slice(0, 1);
    expect(await w.run({ records })).toEqual([{ kind: 'unsure' }]);
    expect(await w.run({ records, force: true })).toEqual([{ kind: 'written' }]);
    await expect(w.run({ records, topicId: 'A'.repeat(22) })).rejects.toThrow('made again');
  });

  it('does not bring back a key whose record and delete were both compacted away', async () => {
    const w = await checking(QUICK_RETENTION);
    const record = (key) => ({ key: Buffer.from(`"${key}"`), value: Buffer.from('1') });
    await w.produce('t', record('a'));
    await w.cluster.skipTo('t', 0, 3);
    await w.produce('t', record('c'));
    await w.sink('s', PLAIN_JSON);
    await w.drained('s', 't');
    const [kept] = await w.read('t');
    const records = [kept, { ...kept, ...record('b'), offset: 1 }].map(packRecord);
    expect(await sendErrand(w.worker, 's', { topic: 't', partition: 0, records })).toEqual([
      { kind: 'written' },
      { kind: 'unsure' },
    ]);
  });
});
