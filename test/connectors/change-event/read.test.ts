import { expect, it } from 'vitest';
import { Placeholder } from '../../../connectors/change-event/placeholder.ts';
import { readChange } from '../../../connectors/change-event/read.ts';
import { COMMIT, HEARTBEAT, schemaChange, table, withoutSchemas } from '../../support/change-events.ts';

const orders = table('orders', { id: 'int32' });
const TEXT = '__debezium_unavailable_value';

it('tells the kinds of event apart, with or without schemas', () => {
  const row = { id: 1 };
  const message = { valueSchema: null, value: { op: 'm', source: {}, message: { prefix: 'p' } } };
  const records = [
    orders.read(row),
    orders.delete(row),
    orders.tombstone(row),
    orders.truncate(),
    HEARTBEAT,
    COMMIT,
    schemaChange(),
    message,
  ];
  for (const each of [records, records.map(withoutSchemas)]) {
    expect(each.map((record) => readChange(record).kind).join(' ')).toBe(
      'write delete tombstone truncate aside aside aside aside',
    );
  }
});

it.each([
  [{ id: 1, ts_ms: 2 }, /ExtractNewRecordState/],
  [{ schema: {}, payload: {} }, /schemas\.enable=true/],
  ['{"op":"c"}', /value\.converter/],
  [{ op: 'c', source: {}, after: '{"_id":1}' }, /no row in "after"/],
])('says what to do about %j', (value, cure) => {
  expect(() => readChange({ value, valueSchema: null })).toThrow(cure);
});

it('finds the placeholder in each of its forms, and nothing that only resembles it', () => {
  const bytes = Buffer.from(TEXT);
  const forms = {
    text: TEXT,
    bytes,
    base64: bytes.toString('base64'),
    texts: [TEXT],
    blobs: [bytes],
    integers: [...bytes],
    uuids: ['b68a35a7-17ad-35b3-af2a-ae46edb4545a'],
    map: new Map([[TEXT, TEXT]]),
    object: { [TEXT]: TEXT },
    json: `{"${TEXT}":"${TEXT}"}`,
  };
  const others = {
    a: `${TEXT} `,
    b: [TEXT, 'x'],
    c: [],
    d: null,
    e: { [TEXT]: TEXT, x: 1 },
    f: Buffer.alloc(bytes.length),
  };
  expect(new Placeholder(TEXT).columnsIn({ ...forms, ...others })).toEqual(Object.keys(forms));
  expect(
    new Placeholder('hex:ff01').columnsIn({ ...forms, bytes: Buffer.of(255, 1), integers: [-1, 1] }),
  ).toEqual(['bytes', 'integers']);
});
