import { describe, expect, it } from 'vitest';
import { readChange } from '../../../connectors/change-event/read.ts';
import { documentEncoder } from '../../../connectors/elasticsearch-sink/document.ts';
import { Decimal, decimalSchema } from '../../../core/sdk/index.ts';
import { optional, struct, table } from '../../support/change-events.ts';
import { transform } from '../transform/debezium/chain.ts';
import { withRegistry } from './with-registry.ts';

const NUMERIC = optional(struct({ scale: 'int32', value: 'bytes' }), 'io.debezium.data.VariableScaleDecimal');
const ZERO = { scale: 0, value: Buffer.of(0) };
const COLUMNS = {
  id: 'int64',
  price: { ...NUMERIC, defaultValue: ZERO },
  tax: NUMERIC,
  total: decimalSchema(2, 10, { optional: true, defaultValue: new Decimal(100n, 2) }),
  size: {
    ...optional('string', 'io.debezium.data.Enum'),
    parameters: { allowed: 'a b,é' },
    defaultValue: 'é',
  },
  count: { ...optional('int16'), defaultValue: 7 },
  ratio: optional('float64'),
  constructor: optional('string'),
  toString: optional('string'),
  option: optional('bytes'),
};
const NULLS = Object.fromEntries(Object.keys(COLUMNS).map((name) => [name, null]));
const ROWS = [
  { ...NULLS, id: 1 },
  {
    ...NULLS,
    id: 2n ** 63n - 1n,
    price: { scale: 1, value: Buffer.of(101) },
    tax: ZERO,
    total: new Decimal(0n, 2),
    size: 'a b',
    count: 0,
    ratio: -0,
    constructor: '',
    option: Buffer.alloc(0),
  },
];
const orders = table('orders', COLUMNS);
const STYLE = { entries: 'objects', compactMaps: true, quoteLongDecimals: false };
const documentOf = ({ row, rowSchema }) => documentEncoder(rowSchema, undefined, STYLE)(row);

describe.each(['AvroConverter', 'ProtobufConverter', 'JsonSchemaConverter'])(
  'change events in %s',
  (name) => {
    async function passage() {
      const converter = await (await withRegistry()).converter(name);
      return async (event) => {
        const { schema, value } = await converter.read(await converter.write(event.valueSchema, event.value));
        return { ...event, valueSchema: schema, value };
      };
    }

    it('give a sink the same rows and documents', async () => {
      const pass = await passage();
      for (const row of ROWS) {
        for (const event of [orders.create(row), orders.update(row, ROWS[0]), orders.delete(row)]) {
          const change = readChange(await pass(event));
          expect(change.row).toEqual(row);
          expect(documentOf(change)).toBe(documentOf(readChange(event)));
        }
      }
      expect(readChange(await pass(orders.truncate())).kind).toBe('truncate');
    });

    it('unwrap to rows that can be written again, with one schema for deletes and the rest', async () => {
      const pass = await passage();
      const unwrap = transform('ExtractNewRecordState', { 'delete.tombstone.handling.mode': 'rewrite' });
      for (const row of ROWS) {
        const [created, deleted] = [
          unwrap(await pass(orders.create(row))),
          unwrap(await pass(orders.delete(row))),
        ];
        expect((await pass(created)).value).toEqual({ ...row, __deleted: 'false' });
        expect((await pass(deleted)).value).toEqual({ ...row, __deleted: 'true' });
        expect(deleted.valueSchema).toBe(created.valueSchema);
      }
    });
  },
);
