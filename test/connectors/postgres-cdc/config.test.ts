import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import connector from '../../../connectors/postgres-cdc/index.ts';
import { Frames } from '../../../connectors/postgres-cdc/stream/frames.ts';
import { moneyCodec } from '../../../connectors/postgres-cdc/types/numbers.ts';
import { parseConfig } from '../../../core/sdk/index.ts';

const BASE = {
  'database.server.name': 'shop',
  'database.hostname': 'localhost',
  'database.user': 'capture',
  'database.dbname': 'shop',
};
const parse = (own) => parseConfig(connector.config, { ...BASE, ...own });

describe("the Postgres connector's config", () => {
  it.each([
    ['slot.name', 'My-Slot'],
    ['publication.name', 'one,two'],
    ['replica.identity.autoset.values', 'public.orders:ALL'],
    ['unavailable.value.placeholder', 'hex:f'],
    ['snapshot.select.statement.overrides.public.t', 'select 1; select 2'],
    ['slot.stream.params', 'add-tables=public.t'],
    ['snapshot.mode', 'custom'],
    ['database.sslfactory', 'com.example.Factory'],
  ])('refuses %s=%s by name', (key, value) => {
    expect(parse({ [key]: value }).errors.map((error) => error.key)).toEqual([key]);
  });

  it('takes the keys of Debezium 1.x', () => {
    const { errors, unknown, settings } = parse({
      'schema.whitelist': 'sales',
      'plugin.name': 'wal2json',
      'toasted.value.placeholder': '?',
      'database.tcpKeepAlive': 'true',
    });
    expect([
      errors,
      unknown,
      settings['unavailable.value.placeholder'],
      settings['schema.include.list'].length,
    ]).toEqual([[], [], '?', 1]);
  });

  it.each([
    [{ server: 'shop' }, { lsn: 5 }, undefined],
    [{ server: 'shop' }, null, undefined],
    [{ server: 'other' }, { lsn: 5 }, /topic.prefix/],
    [{ server: 'shop', database: 'shop' }, { lsn: 5 }, /no field but/],
    [{ server: 'shop' }, { lsn: '0/16B3748' }, /"lsn" must be a whole number/],
    [{ server: 'shop' }, { txId: 5 }, /none of/],
  ])('judges the position %j %j', (partition, offset, problem) => {
    expect(connector.positionProblem(parse({}).settings, { partition, offset })).toEqual(
      problem && expect.stringMatching(problem),
    );
  });
});

it("reads money in any locale's spelling", () => {
  const read = (text, moneyScale) =>
    moneyCodec({ settings: parse({ 'decimal.handling.mode': 'string' }).settings, moneyScale }).convert(text);
  expect([read('-1.234,56 €', 2), read('($1,234.56)', 2), read('￥1,234', 0)]).toEqual([
    '-1234.56',
    '-1234.56',
    '1234',
  ]);
});

it('finds the same messages however the socket cuts them', () => {
  const property = fc.property(
    fc.array(fc.uint8Array({ maxLength: 40 })),
    fc.infiniteStream(fc.integer({ min: 1, max: 60 })),
    (bodies, cuts) => {
      const bytes = Buffer.concat(
        bodies.flatMap((body) => [Buffer.from([100, 0, 0, 0, body.length + 4]), body]),
      );
      const frames = new Frames();
      const found = [];
      for (let at = 0; at < bytes.length;) {
        frames.push(bytes.subarray(at, (at += cuts.next().value)));
        while (at % 3 !== 0 && frames.next())
          found.push([...frames.buffer.subarray(frames.start, frames.end)]);
      }
      while (frames.next()) found.push([...frames.buffer.subarray(frames.start, frames.end)]);
      expect([found, frames.unreadBytes]).toEqual([bodies.map((body) => [...body]), 0]);
    },
  );
  fc.assert(property, { seed: 1 });
});
