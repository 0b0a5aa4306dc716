import { Decimal, decimalSchema } from '../../../core/data/index.ts';
import { struct } from './converters.ts';

const [STRING, LONG] = [{ type: 'string' }, { type: 'int64' }];
const optional = (schema) => ({ ...schema, optional: true });

const SOURCES = {
  postgresql: [
    ['sequence', optional(STRING), '["1","2"]'],
    ['txId', optional(LONG), 7],
    ['lsn', optional(LONG), 9007199254740993n],
    ['xmin', optional(LONG), null],
  ],
  mysql: [
    ['file', STRING, 'binlog.000003'],
    ['pos', LONG, 154],
    ['row', { type: 'int32' }, 2],
  ],
};

/** An update, as that connector reports it. */
export function changeEvent(connector) {
  const source = [
    ['connector', STRING, connector],
    ['name', STRING, 'my-shop'],
    ['ts_ms', LONG, 1_700_000_000_000],
    ['snapshot', optional({ ...STRING, defaultValue: 'false' }), 'false'],
    ['db', STRING, 'shop'],
    ...SOURCES[connector],
  ];
  const row = optional({
    ...struct(['id', LONG], ['total', optional(decimalSchema(2))]),
    name: 'shop.orders.Value',
  });
  const transaction = optional(
    struct(['id', STRING], ['total_order', LONG], ['data_collection_order', LONG]),
  );
  const fields = [
    ['before', row, null],
    ['after', row, { id: 1, total: new Decimal(150n, 2) }],
    ['source', struct(...source), Object.fromEntries(source.map(([name, , value]) => [name, value]))],
    [
      'transaction',
      transaction,
      connector === 'mysql' ? null : { id: '7:9', total_order: 2, data_collection_order: 1 },
    ],
    ['op', STRING, 'u'],
    ['ts_ms', optional(LONG), 1_700_000_000_500],
  ];
  return {
    schema: { ...struct(...fields), name: 'shop.orders.Envelope' },
    value: Object.fromEntries(fields.map(([name, , value]) => [name, value])),
  };
}
