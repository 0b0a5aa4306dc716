import { expect, it } from 'vitest';
import {
  fixedSchema,
  icebergEncoder,
  icebergMetrics,
  TIMESTAMPTZ_SCHEMA,
  UUID_SCHEMA,
  withFieldId as id,
} from '../../../../connectors/lake-sink/parquet/iceberg.ts';
import { Decimal, decimalSchema, TIME_SCHEMA, TIMESTAMP_SCHEMA } from '../../../../core/sdk/index.ts';
import { duck } from '../../../support/duckdb.ts';
import { optional, save, struct } from './files.ts';

const UUID = '00112233-4455-6677-8899-aabbccddeeff';

function write(fields, ...rowGroups) {
  const encoder = icebergEncoder(struct(fields), { codec: 'zstd' }, { bytes: 0 });
  const pieces = rowGroups.flatMap((rows) => (rows.forEach((row) => encoder.append(row)), encoder.drain()));
  return { file: save([...pieces, ...encoder.finish()], 'data.parquet'), ...icebergMetrics(encoder) };
}

it("writes Iceberg's physical types, with an id on every field", async () => {
  const columns = {
    d9: [decimalSchema(2, 9), Decimal.parse('-1.28'), 'INT32', '-1.28'],
    d18: [decimalSchema(0, 18), Decimal.parse('5'), 'INT64', '5'],
    d19: [
      decimalSchema(0, 19),
      Decimal.parse('-9999999999999999999'),
      'FIXED_LEN_BYTE_ARRAY9',
      '-9999999999999999999',
    ],
    time: [TIME_SCHEMA, 1, 'INT64', '00:00:00.001'],
    millis: [TIMESTAMP_SCHEMA, 253402300799999, 'INT64', '9999-12-31 23:59:59.999+00'],
    micros: [TIMESTAMPTZ_SCHEMA, 1, 'INT64', '1970-01-01 00:00:00.000001+00'],
    uuid: [UUID_SCHEMA, UUID, 'FIXED_LEN_BYTE_ARRAY16', UUID],
    fixed: [fixedSchema(2), Buffer.from('ab'), 'FIXED_LEN_BYTE_ARRAY2', 'ab'],
  };
  const entries = Object.entries(columns);
  const map = {
    type: 'map',
    keys: id({ type: 'string' }, 21),
    values: id({ type: 'array', items: id({ type: 'int8' }, 23) }, 22),
  };
  const { file } = write(
    [...entries.map(([name, [schema]], index) => [name, id(schema, index + 1)]), ['map', id(map, 20)]],
    [
      {
        ...Object.fromEntries(entries.map(([name, [, value]]) => [name, value])),
        map: new Map([['k', [1]]]),
      },
    ],
  );
  const elements = await duck(
    `select field_id::int, concat(type, type_length) from parquet_schema('${file}') where field_id > 0`,
  );
  expect(elements.map(Object.values)).toEqual([
    ...entries.map(([, [, , type]], index) => [index + 1, type]),
    ...[
      [20, ''],
      [21, 'BYTE_ARRAY'],
      [22, ''],
      [23, 'INT32'],
    ],
  ]);
  const [row] = await duck(`select columns(*)::varchar from '${file}'`);
  expect(Object.values(row)).toEqual([...entries.map(([, column]) => column[3]), '{k=[1]}']);
});

it('gives counts, sizes and bounds over all row groups', async () => {
  const { file, columns, splitOffsets } = write(
    {
      price: id(optional(decimalSchema(2, 9)), 1),
      ratio: id({ type: 'float32' }, 2),
      name: id({ type: 'string' }, 3),
      list: id({ type: 'array', items: id({ type: 'int32' }, 5) }, 4),
    },
    [{ price: Decimal.parse('1.28'), ratio: NaN, name: 'é', list: [1, 2] }],
    [
      { price: Decimal.parse('-0.01'), ratio: 1, name: 'z', list: [3] },
      { price: null, ratio: 2, name: 'a', list: [4] },
    ],
  );
  const hex = (bytes) => bytes && Buffer.from(bytes).toString('hex');
  expect(columns.map((c) => [c.fieldId, c.values, c.nulls, c.nans, hex(c.lower), hex(c.upper)])).toEqual([
    [1, 3, 1, undefined, 'ff', '0080'],
    [2, 3, 0, 1, '0000803f', '00000040'],
    [3, 3, 0, undefined, '61', 'c3a9'],
    [5, 4, 0, undefined, undefined, undefined],
  ]);
  const chunks = `parquet_metadata('${file}')`;
  const sizes = await duck(
    `select sum(total_compressed_size)::int as n from ${chunks} group by column_id order by column_id`,
  );
  expect(columns.map(({ bytes }) => bytes)).toEqual(sizes.map(({ n }) => n));
  const starts = await duck(
    `select data_page_offset::int as n from ${chunks} where column_id = 0 order by n`,
  );
  expect(splitOffsets).toEqual(starts.map(({ n }) => n));
});
