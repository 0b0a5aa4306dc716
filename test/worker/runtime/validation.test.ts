import { expect, it } from 'vitest';
import { didYouMean } from '../../../dist/core/sdk/index.js';
import { loadPlugins } from '../../../dist/worker/runtime/config/plugins.js';
import { validateConnector } from '../../../dist/worker/runtime/config/validate.js';

const tail = { name: 'in', 'connector.class': 'FileStreamSource', file: 'in.txt', topic: 't' };
const validate = async (own) => validateConnector({ ...tail, ...own }, await loadPlugins(), {});

it.each([
  ['batch.siz', 'batch.size'],
  ['bacth.size', 'batch.size'],
  ['table.include', 'table.include.list'],
  ['connection.username', 'connection.user'],
  ['ORDERS', 'orders'],
])('takes %s for a slip for %s', (typed, name) => {
  expect(didYouMean(typed, ['other', name])).toBe(` Did you mean "${name}"?`);
});

it.each([
  ['flush.size', 'batch.size'],
  ['poll.timeout.ms', 'read.timeout.ms'],
  ['max.compaction.lag.ms', 'min.compaction.lag.ms'],
  ['column.exclude.list', 'column.include.list'],
  ['in', 'es'],
])('does not take %s for %s, which is something else', (typed, name) => {
  expect(didYouMean(typed, [name])).toBe('');
});

it("refuses an unknown transform once, with no warning for each transform's keys", async () => {
  const { errors, warnings } = await validate({ transforms: 'a', 'transforms.a.type': 'InsertField' });
  expect([errors.map(({ key }) => key), warnings]).toEqual([['transforms.a.type'], []]);
});
