import fc from 'fast-check';
import { expect, it } from 'vitest';
import { fastDecoder } from '../../../connectors/jdbc-source/postgres/fast-decoder.ts';
import { plainDecoder } from '../../../connectors/jdbc-source/postgres/row-decoder.ts';
import { columnReader, OID } from '../../../connectors/sql/postgres/types.ts';
import { Decimal } from '../../../core/sdk/index.ts';

const integers = fc.oneof(fc.integer().map(BigInt), fc.bigInt(-(10n ** 16n), 10n ** 16n));
const timestamps = fc.tuple(
  fc
    .date({ min: new Date('0001-01-01'), max: new Date('9999-12-31'), noInvalidDate: true })
    .map((date) => date.toISOString().slice(0, 19).replace('T', ' ')),
  fc.constantFrom('', '.5', '.05', '.123', '.1234', '.000001'),
  fc.constantFrom('', '+00', '-03', '+05:30', '+00:19:32'),
  fc.constantFrom('', '', ' BC'),
);
const COLUMNS = [
  ['__proto__', OID.int8, -1, integers.map(String)],
  [
    '"}; \\ \u2028',
    OID.numeric,
    ((20 << 16) | 2) + 4,
    integers.map((unscaled) => String(new Decimal(unscaled, 2))),
  ],
  ['1', OID.bool, -1, fc.constantFrom('t', 'f')],
  [
    'at',
    OID.timestamptz,
    -1,
    fc.oneof(
      { weight: 9, arbitrary: timestamps.map((parts) => parts.join('')) },
      fc.constantFrom('infinity', '12345-01-01 00:00:00'),
    ),
  ],
  ['note', 25, -1, fc.constantFrom('', 'é', 'a\\tb', '\\\\N')],
];

it.each(['connect_logical', 'micros_string'])(
  'decodes as the plain decoder does, with timestamps as %s',
  (timestamp) => {
    const mapping = { numeric: 'none', timestamp, time: 'connect_logical', utc: true };
    const columns = COLUMNS.map(([name, oid, modifier]) => {
      const type = { oid, modifier, array: false };
      return { name, type, reader: columnReader(type, mapping, () => undefined) };
    });
    const [fast, plain] = [fastDecoder(columns), plainDecoder(columns, 't')];
    const fields = fc.tuple(...COLUMNS.map(([, , , texts]) => fc.option(texts, { nil: '\\N' })));
    const seen = ({ value, place }) => [Object.entries(value), place];
    fc.assert(
      fc.property(fields, fc.constantFrom('', '\t7', '\t2024\t7'), (texts, place) => {
        const line = texts.join('\t') + place;
        expect(seen(fast(line))).toEqual(seen(plain(line)));
      }),
      { seed: 1, numRuns: 2000 },
    );
  },
);
