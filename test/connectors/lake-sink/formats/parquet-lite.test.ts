import parquetjs from 'parquetjs-lite';
import { describe, expect, it } from 'vitest';
import { BadRecordError, DATE_SCHEMA } from '../../../../core/sdk/index.ts';
import { noPython, python } from '../../../servers/python.ts';
import { duck } from '../../../support/duckdb.ts';
import { PRINT_ROWS, SCHEMA, THREE_IN_PYTHON, THREE_ROWS } from './every-type.ts';
import { openEncoder, optional, readBack, struct, writeFile } from './files.ts';

const LITE = { 'parquet.writer': 'parquetjs-lite' };
const ROWS = [
  { ...THREE_ROWS[0], i64: -(2 ** 53 - 1), nan: 1 },
  { ...THREE_ROWS[1], i64: 2 ** 53 - 1 },
  THREE_ROWS[2],
];

async function readWithLibrary(file) {
  const reader = await parquetjs.ParquetReader.openFile(file);
  const [cursor, rows] = [reader.getCursor(), []];
  for (let row; (row = await cursor.next());) rows.push(row);
  await reader.close();
  return rows;
}

describe('parquet.writer=parquetjs-lite', () => {
  it.each(['snappy', 'gzip', 'none'])('writes what that library reads, under %s', async (codec) => {
    const [first, second, third] = await readWithLibrary(
      await writeFile('parquet', SCHEMA, ROWS, { ...LITE, 'parquet.codec': codec }),
    );
    expect(first).toMatchObject({
      f64: -0,
      price: '-9999999.99',
      day: new Date('0001-01-01'),
      instant: '1969-12-31T23:59:59.999Z',
    });
    expect(second).toMatchObject({
      i64: 2n ** 53n - 1n,
      text: ROWS[1].text,
      micro_time: '23:59:59.999999',
      micro_stamp: '9999-12-31T23:59:59.999999',
      counts: { key_value: [{ key: '__proto__', value: 1n }, { key: 'b' }] },
    });
    expect(second.lines.list.map(({ element }) => element?.sku)).toEqual(['a', undefined, 'b', 'c']);
    expect(Object.values(third).filter((value) => value !== null)).toEqual([]);
  });

  it.skipIf(noPython)('writes what pyarrow reads, with decimals and timestamps as text', async () => {
    const program = `import pyarrow.parquet as pq
def rows_of(f): return pq.read_table(f).to_pylist(maps_as_pydicts='strict')${PRINT_ROWS}`;
    const asText = (row) => ({
      ...row,
      price: row.price.slice(8, -1),
      wide: row.wide.slice(8, -1),
      instant: `'${row.instant.replace('000+00:00', 'Z')}'`,
      micro_time: `'${row.micro_time}'`,
      micro_stamp: `'${row.micro_stamp}'`,
    });
    expect(JSON.parse(await python(program, await writeFile('parquet', SCHEMA, ROWS, LITE)))).toEqual([
      [
        { ...asText(THREE_IN_PYTHON[0]), i64: '-9007199254740991', nan: '1.0' },
        { ...asText(THREE_IN_PYTHON[1]), i64: '9007199254740991' },
        THREE_IN_PYTHON[2],
      ],
    ]);
  });

  it('writes several row groups that DuckDB and our reader read', async () => {
    const rows = Array.from({ length: 9000 }, (_, n) => ({ n, list: n % 3 ? [n, null] : n % 2 ? [] : null }));
    const schema = struct({
      n: { type: 'int32' },
      list: optional({ type: 'array', items: optional('int32') }),
    });
    const file = await writeFile('parquet', schema, rows, LITE, -1);
    expect(await duck(`from '${file}'`)).toEqual(rows);
    expect((await readBack('parquet', file)).rows).toEqual(rows);
  });

  it.each([
    ['an integer past 2^53', { type: 'int64' }, 2n ** 53n + 1n],
    ['NaN', { type: 'float64' }, NaN],
    ['a day past any Date', DATE_SCHEMA, 2e8],
    ['half a character', { type: 'string' }, '\ud800'],
  ])('refuses %s', async (_what, schema, x) => {
    const { encoder, memory } = await openEncoder('parquet', struct({ x: schema }), LITE);
    expect(() => encoder.append({ x })).toThrow(BadRecordError);
    expect(() => encoder.append({ x })).toThrow(/field "x" .* remove parquet.writer/);
    expect(memory.bytes).toBe(0);
  });
});
