import fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Decimal, decimalSchema } from '../../../../core/sdk/index.ts';
import { noPython, python } from '../../../servers/python.ts';
import { duck } from '../../../support/duckdb.ts';
import { tempDir } from '../../../support/temp-dir.ts';
import { PRINT_ROWS, repeated, SCHEMA, THREE_IN_PYTHON, THREE_ROWS } from './every-type.ts';
import { openEncoder, optional, readBack, struct, writeFile } from './files.ts';

const CONFIGS = [
  ...['snappy', 'gzip', 'zstd', 'brotli', 'none'].map((codec) => ({ 'parquet.codec': codec })),
  { 'parquet.enable.dictionary': 'false' },
];
const writeAll = () =>
  Promise.all(CONFIGS.map((config) => writeFile('parquet', SCHEMA, repeated(THREE_ROWS), config)));
const column = (schema, values, config = {}) =>
  writeFile(
    'parquet',
    struct({ x: optional(schema) }),
    values.map((x) => ({ x })),
    config,
    -1,
  );

describe('every type', () => {
  it.skipIf(noPython)(
    'is read back exactly by pyarrow, which checks each page, under every codec',
    async () => {
      const program = `import pyarrow.parquet as pq
def rows_of(f): return pq.ParquetFile(f, page_checksum_verification=True).read().to_pylist(maps_as_pydicts='strict')${PRINT_ROWS}`;
      expect(JSON.parse(await python(program, ...(await writeAll())))).toEqual(
        CONFIGS.map(() => repeated(THREE_IN_PYTHON)),
      );
    },
  );

  it('is read back exactly by DuckDB under every codec', async () => {
    const files = JSON.stringify(await writeAll()).replaceAll('"', "'");
    const rows = await duck(
      // DuckDB's client for Node drops a byte order mark at the start of a string.
      `select columns(*)::varchar, count(*)::int as n
        from (select * replace ('>' || text as text) from read_parquet(${files})) group by all order by flag`,
    );
    const n = 40 * CONFIGS.length;
    expect(rows.map(Object.values)).toEqual([
      // prettier-ignore
      ['-128', '-32768', '-2147483648', '-9223372036854775808', '0.1', '-0.0', 'nan', 'false', '>', '', '-9999999.99', '-9999999999999999999999999999.9999999999', '0001-01-01', '00:00:00', '1969-12-31 23:59:59.999+00', '00:00:00.000001', '1969-12-31 23:59:59.999999', '[]', '{}', n],
      // prettier-ignore
      ['127', '32767', '2147483647', '9007199254740993', '-inf', '5e-324', '1.7976931348623157e+308', 'true', '>\ufeffgröße 😀\0\n', '\\x00\\xFF', '1.50', '9999999999999999999999999999.9999999999', '9999-12-31', '23:59:59.999', '2026-01-01 00:00:00.123+00', '23:59:59.999999', '9999-12-31 23:59:59.999999', "[{'sku': a, 'tags': [1, NULL]}, NULL, {'sku': b, 'tags': []}, {'sku': c, 'tags': NULL}]", '{__proto__=1, b=NULL}', n],
      [...SCHEMA.fields.map(() => null), n],
    ]);
  });

  it('is read back exactly by our reader under every codec', async () => {
    for (const file of await writeAll())
      expect(await readBack('parquet', file).then(({ count, rows }) => [count, rows])).toEqual([
        120,
        repeated(THREE_ROWS),
      ]);
  });
});

describe('statistics', () => {
  const statistics = async (file) =>
    (
      await duck(
        `select stats_min_value, stats_max_value, stats_null_count::int from parquet_metadata('${file}')`,
      )
    ).map(Object.values);
  const decimals = (...texts) => texts.map((text) => Decimal.parse(text));

  it.each([
    ['text by code point, not by UTF-16', 'string', ['\uffee', '😀', 'z', 'Z'], 'Z', '😀'],
    ['a prefix before its continuation', 'string', ['ab', '', 'a'], '', 'ab'],
    [
      'long text cut, and rounded up at a character',
      'string',
      [`a${'é'.repeat(99)}`],
      `a${'é'.repeat(31)}`,
      `a${'é'.repeat(30)}ê`,
    ],
    ['bytes without sign', 'bytes', [Buffer.of(0x80), Buffer.of(0x7f)], '\\x7F', '\\x80'],
    ['no bounds for bytes that cannot be rounded up', 'bytes', [Buffer.alloc(99, 0xff)], null, null],
    [
      'wide decimals with sign',
      decimalSchema(1, 38),
      decimals('1.5', '-0.1', '-25.6', '25.5'),
      '-25.6',
      '25.5',
    ],
    ['narrow decimals', decimalSchema(1, 5), decimals('1.5', '-0.1'), '-0.1', '1.5'],
    ['both zeros around a positive zero', 'float64', [0], '-0.0', '0.0'],
    ['both zeros around a negative zero', 'float32', [-0], '-0.0', '0.0'],
    ['negative floats', 'float64', [-1.5, -2.5], '-2.5', '-1.5'],
    ['no bounds beside NaN', 'float64', [1, NaN, 2], null, null],
    ['booleans', 'boolean', [true, true], 'true', 'true'],
    ['no bounds for nothing but NULL', 'string', [], null, null],
  ])('gives %s', async (_what, schema, values, min, max) => {
    expect(await statistics(await column(schema, [...values, null]))).toEqual([[min, max, 1]]);
  });

  it('bounds text over many pages as DuckDB orders it', async () => {
    const texts = fc.sample(fc.string({ unit: 'binary', minLength: 1, maxLength: 14 }), {
      seed: 7,
      numRuns: 20_000,
    });
    const file = await column('string', texts);
    const [{ min, max }] = await duck(`select min(x || '') as min, max(x || '') as max from '${file}'`);
    expect(await statistics(file)).toEqual([[min, max, 0]]);
  });

  it('lets DuckDB find NaN and infinity above every number', async () => {
    for (const [value, x] of [
      [NaN, 'nan'],
      [Infinity, 'inf'],
    ]) {
      const file = await column('float64', [1, value, 2]);
      expect(await duck(`select x::varchar as x from '${file}' t where t.x > 5`)).toEqual([{ x }]);
    }
  });
});

describe('row groups and dictionaries', () => {
  it('ends a row group at parquet.block.size, however well it compresses', async () => {
    const file = await column('string', Array(1000).fill('x'.repeat(995)), {
      'parquet.block.size': '300000',
    });
    const groups = await duck(`select row_group_num_rows::int as n from parquet_metadata('${file}')`);
    expect(groups.map(({ n }) => n)).toEqual([300, 300, 300, 100]);
  });

  it('uses a dictionary only where values repeat, and goes on without when they stop', async () => {
    const rows = Array.from({ length: 150_000 }, (_, n) => ({
      few: `status ${(n * 7) % 300}`,
      unique: n,
      turns: n < 70_000 ? `same ${n % 3}` : `other ${n}`,
      gap: n > 20 && n < 140_000 ? null : 7,
    }));
    const schema = struct({
      few: { type: 'string' },
      unique: { type: 'int64' },
      turns: { type: 'string' },
      gap: optional('int32'),
    });
    const file = await writeFile('parquet', schema, rows, {}, -1);
    const chunks = await duck(
      `select dictionary_page_offset is not null as has from parquet_metadata('${file}')`,
    );
    expect(chunks.map(({ has }) => has)).toEqual([true, false, true, true]);
    const right = `few = 'status ' || ("unique" * 7) % 300 and (gap is null) = ("unique" between 21 and 139999)
      and turns = if("unique" < 70000, 'same ' || "unique" % 3, 'other ' || "unique")`;
    expect(await duck(`select count(distinct "unique")::int as n from '${file}' where ${right}`)).toEqual([
      { n: rows.length },
    ]);
    expect(JSON.stringify((await readBack('parquet', file)).rows) === JSON.stringify(rows)).toBe(true);
  });

  it('names the codec as parquet-java does', async () => {
    const opened = await Promise.all(CONFIGS.map((config) => openEncoder('parquet', SCHEMA, config)));
    expect(opened.map(({ format }) => format.codecExtension)).toEqual([
      '.snappy',
      '.gz',
      '.zstd',
      '.br',
      '',
      '.snappy',
    ]);
  });
});

describe('the reader', () => {
  it('puts nested lists and maps together again', async () => {
    const list = (items) => optional({ type: 'array', items });
    const schema = struct({
      grid: list(list(optional('int32'))),
      index: optional({
        type: 'map',
        keys: { type: 'int32' },
        values: optional(struct({ a: list({ type: 'string' }), b: optional('boolean') })),
      }),
    });
    const maybe = (values) => fc.option(values, { freq: 4 });
    const few = (values) => maybe(fc.array(values, { maxLength: 3 }));
    const inner = maybe(fc.record({ a: few(fc.string()), b: maybe(fc.boolean()) }));
    const index = few(fc.tuple(fc.integer(), inner)).map((pairs) => pairs && new Map(pairs));
    const rows = fc.sample(fc.record({ grid: few(few(maybe(fc.integer()))), index }), {
      seed: 3,
      numRuns: 600,
    });
    expect((await readBack('parquet', await writeFile('parquet', schema, rows))).rows).toEqual(rows);
  });

  it("reads another writer's file, and names a type that it does not read", async () => {
    const [good, odd] = [`${tempDir()}/a.parquet`, `${tempDir()}/b.parquet`];
    await duck(`copy (select 18446744073709551615::ubigint as u, 1.50::decimal(4,2) as d, [[1], []] as l,
      '2026-01-01 00:00:00.000001+00'::timestamptz as t) to '${good}'; copy (select interval 1 day as i) to '${odd}'`);
    expect((await readBack('parquet', good)).rows).toEqual([
      {
        u: new Decimal(2n ** 64n - 1n, 0),
        d: Decimal.parse('1.50'),
        l: [[1], []],
        t: '2026-01-01T00:00:00.000001Z',
      },
    ]);
    await expect(readBack('parquet', odd)).rejects.toThrow('has a column "i" of type INTERVAL');
  });

  it('notices one changed bit in a value', async () => {
    const bytes = fs.readFileSync(await column('string', ['needle'], { 'parquet.codec': 'none' }));
    bytes[bytes.indexOf('needle')] ^= 1;
    await expect(readBack('parquet', bytes)).rejects.toThrow(
      'is damaged in row group 1 (a page does not match its checksum)',
    );
  });
});
