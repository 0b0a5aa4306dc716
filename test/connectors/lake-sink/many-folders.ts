import { expect } from 'vitest';
import { sinkRecord } from '../../support/task-context.ts';
import { newLake, ORDERS, range } from './lake.ts';

/** Deals rows round so many folders. Returns the most memory that the open files were seen to hold. */
export async function dealRows({ folders, rounds, text }, memoryInUse = () => 0) {
  const lake = newLake({
    'partitioner.class': 'FieldPartitioner',
    'partition.field.name': 'shop',
    'flush.size': '10000000',
  });
  const { write, flush } = await lake.start();
  const idle = memoryInUse();
  let most = 0;
  for (const round of range(0, rounds)) {
    const ids = range(round * folders, (round + 1) * folders);
    await write(
      ids.map((id) => sinkRecord(ORDERS, id, { value: { id, shop: id % folders, text: text + id } })),
    );
    most = Math.max(most, memoryInUse() - idle);
  }
  await flush('stopping');

  expect(lake.files()).toHaveLength(folders);
  const whole = `count(*)::int n, count(distinct id)::int ids, bool_and(text = '${text}' || id and id % ${folders} = shop) exact`;
  expect(await lake.select(whole)).toEqual([{ n: folders * rounds, ids: folders * rounds, exact: true }]);
  return most;
}
