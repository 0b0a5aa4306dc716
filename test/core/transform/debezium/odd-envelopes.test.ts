import { describe, expect, it } from 'vitest';
import { readChange } from '../../../../connectors/change-event/read.ts';
import { BadRecordError, TIMESTAMP_SCHEMA } from '../../../../core/sdk/index.ts';
import { optional, struct, table } from '../../../support/change-events.ts';
import { transform } from './chain.ts';

const orders = table('orders', { id: 'int32', at: optional('int64', 'io.debezium.time.MicroTimestamp') });
const fieldOf = (schema, wanted) => schema.fields.find(({ name }) => name === wanted).schema;

describe('an envelope whose "after" alone was reshaped', () => {
  const after = struct({ id: 'int32', at: TIMESTAMP_SCHEMA }, { name: 'x.Value', optional: true });
  const reshaped = (event) => ({
    ...event,
    valueSchema: {
      ...event.valueSchema,
      fields: event.valueSchema.fields.map((each) =>
        each.name === 'after' ? { ...each, schema: after } : each,
      ),
    },
  });
  const [created, deleted] = [orders.create({ id: 1, at: 1 }), orders.delete({ id: 1, at: 1000 })].map(
    reshaped,
  );
  const units = (...rows) => rows.map((row) => fieldOf(row, 'at').name);
  const EACH_ITS_OWN = [TIMESTAMP_SCHEMA.name, 'io.debezium.time.MicroTimestamp'];

  it('keeps both schemas through ByLogicalTableRouter', () => {
    const route = transform('ByLogicalTableRouter', { 'topic.regex': '.*', 'topic.replacement': 'all' });
    const { valueSchema } = route(created);
    expect(units(fieldOf(valueSchema, 'after'), fieldOf(valueSchema, 'before'))).toEqual(EACH_ITS_OWN);
  });

  it('unwraps each row with its own schema', () => {
    const unwrap = transform('ExtractNewRecordState', { 'delete.tombstone.handling.mode': 'rewrite' });
    expect(units(unwrap(created).valueSchema, unwrap(deleted).valueSchema)).toEqual(EACH_ITS_OWN);
  });

  it('gives a sink each row with its own schema', () => {
    expect(units(readChange(created).rowSchema, readChange(deleted).rowSchema)).toEqual(EACH_ITS_OWN);
  });
});

describe.each(['ExtractNewRecordState', 'outbox.EventRouter'])('%s', (name) => {
  const update = orders.create({ id: 1 });
  it.each([
    ['a create with no row', { ...update, value: { ...update.value, after: null } }],
    [
      'a struct that is only named like an envelope',
      {
        ...update,
        valueSchema: struct({ data: 'string' }, { name: 'a.CloudEvents.Envelope' }),
        value: { data: '' },
      },
    ],
  ])('neither drops nor deletes for %s', (_what, record) => {
    expect(() => transform(name)(record)).toThrow(BadRecordError);
  });
});

it.each(['{"__proto__":"x","a":1}', '{"a":[{"__proto__":5}]}', '{"\\u005f_proto__":{"b":1}}'])(
  'expands the outbox payload %s whole',
  (payload) => {
    const columns = { id: 'string', aggregatetype: 'string', aggregateid: 'string', payload: 'string' };
    const route = transform('outbox.EventRouter', { 'table.expand.json.payload': 'true' });
    const event = table('outbox', columns).create({ id: 'e', aggregatetype: 'A', aggregateid: '1', payload });
    expect(JSON.stringify(route(event).value)).toBe(JSON.stringify(JSON.parse(payload)));
  },
);
