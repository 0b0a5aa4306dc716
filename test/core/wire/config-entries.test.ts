import { expect, it } from 'vitest';
import { brokerEntries, topicEntries } from '../../../core/wire/apis/admin/config-entries.ts';
import { openBroker } from '../../support/broker.ts';

it("describes the worker's limits and topic defaults, even one that every topic overrides", async () => {
  const { broker } = await openBroker({ 'log.segment.bytes': '2000000', 'group.max.size': '7' });
  const valueOf = (entries, key) => entries.find(({ name }) => name === key)?.value;
  expect([
    valueOf(brokerEntries(broker), 'group.max.size'),
    valueOf(brokerEntries(broker), 'log.segment.bytes'),
    valueOf(topicEntries(broker)({}), 'segment.bytes'),
  ]).toEqual(['7', '2000000', '2000000']);
});
