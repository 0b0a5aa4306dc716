import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseJson } from '../../../core/sdk/index.ts';
import { duck } from '../../support/duckdb.ts';
import { sinkRecord } from '../../support/task-context.ts';
import { newLake, optional, ORDERS, range, struct } from './lake.ts';

/** A batch for each record, so that nothing is known of the later ones. */
const oneByOne = (contents) => contents.map((content, offset) => [sinkRecord(ORDERS, offset, content)]);
const plain = (values) => oneByOne(values.map((value) => ({ value })));

describe('plain JSON', () => {
  it('infers typed columns, with every digit', async () => {
    const lake = newLake();
    await lake.store(
      null,
      [
        '{"id":1,"big":9007199254740993,"price":2,"exact":123456789012345678901.25,"later":null,"never":null}',
        '{"id":2,"big":1,"price":2.5,"exact":7,"later":{"tags":["a"],"ok":true},"huge":18446744073709551615}',
      ].map(parseJson),
    );
    expect(lake.files()).toHaveLength(1);
    expect(await lake.types()).toMatchObject({
      big: 'BIGINT',
      price: 'DOUBLE',
      exact: 'DECIMAL(38,2)',
      later: 'STRUCT(tags VARCHAR[], ok BOOLEAN)',
      huge: 'DECIMAL(38,0)',
    });
    expect(await lake.select('big, price, exact, later, never, huge')).toEqual([
      {
        big: '9007199254740993',
        price: 2,
        exact: '123456789012345678901.25',
        later: null,
        never: null,
        huge: null,
      },
      {
        big: '1',
        price: 2.5,
        exact: '7.00',
        later: { tags: ['a'], ok: true },
        never: null,
        huge: '18446744073709551615',
      },
    ]);
  });

  it('keeps fields that appear and vanish, without a file for each record', async () => {
    const lake = newLake();
    const values = range(0, 100).map((id) =>
      id % 2 ? { id, a: 'x', b: null } : { id, b: id === 0 ? null : true },
    );
    await lake.run(plain(values));
    expect(lake.files()).toHaveLength(3);
    expect(await lake.select('id::int as id, a, b', 'order by 1')).toEqual(
      values.map((v) => ({ a: null, ...v })),
    );
  });

  it('writes a field that changes type as JSON text, and says so', async () => {
    const lake = newLake();
    const texts = ['9007199254740993', '0.5', '"0.5"', '{"a":[1]}', 'true', '1e-30'];
    const { logs } = await lake.run(plain(texts.map((text, id) => ({ id, x: parseJson(text) }))));
    expect(await lake.select('x, x_json', 'order by id')).toEqual(
      texts.map((text, id) => (id === 0 ? { x: text, x_json: null } : { x: null, x_json: text })),
    );
    expect(logs).toEqual([{ level: 'warn', message: expect.stringMatching(/field "x".*JSON text/) }]);
  });

  it('can be read as one table after a field of text became a number', async () => {
    const lake = newLake();
    await lake.run(
      plain([
        { id: 0, x: 'abc', y: ['a'], z: {} },
        { id: 1, x: 5, y: [1], z: { a: 1 } },
      ]),
    );
    expect(await lake.select('* exclude id', 'order by id')).toEqual([
      { x: 'abc', x_json: null, y: ['a'], y_json: null, z: null, z_json: '{}' },
      { x: null, x_json: '5', y: null, y_json: ['1'], z: { a: '1' }, z_json: null },
    ]);
  });

  it("does not give JSON text another field's name", async () => {
    const lake = newLake();
    await lake.store(null, [{ x: 1, x_json: 'mine' }, { x: 'a' }]);
    expect(await lake.select()).toEqual([
      { x_json_: '1', x_json: 'mine' },
      { x_json_: '"a"', x_json: null },
    ]);
  });

  it('does not let a stray scalar or an object keyed by ids spoil the other columns', async () => {
    const lake = newLake();
    const rows = range(0, 1500).map((id) => ({ id, seen: { [`user${id}`]: id } }));
    await lake.store(null, ['stray', ...rows]);
    expect(await lake.types()).toEqual({ value: 'VARCHAR', id: 'BIGINT', seen_json: 'JSON' });
    expect(await lake.select('seen_json as seen', 'where id = 1499')).toEqual([
      { seen: '{"user1499":1499}' },
    ]);
  });

  it('gives back any JSON as it came, but for null fields', async () => {
    const scalar = fc.oneof(
      fc.integer(),
      fc.double({ noNaN: true, min: 1e-9, max: 1e9 }),
      fc.string(),
      fc.boolean(),
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.option(scalar),
        fc.array(tie('value'), { maxLength: 2 }),
        fc.dictionary(fc.constantFrom('a', 'b', 'c'), tie('value')),
      ),
    }));
    const withoutNulls = (json) =>
      JSON.parse(json, function (_, member) {
        return member === null && !Array.isArray(this) ? undefined : member;
      });
    // Each field sees only a few values, so that most keep a type of their own.
    const columns = fc.sample(fc.array(value, { minLength: 1, maxLength: 3 }), { seed: 3, numRuns: 150 });
    const rows = range(0, 3).map((i) =>
      Object.fromEntries(columns.map((each, c) => [`c${c}`, each[i] ?? null])),
    );
    const lake = newLake();
    await lake.run(plain(rows));
    const read = [];
    for (const file of lake.files()) {
      const source = `read_parquet('${lake.dir}/${file}', hive_partitioning = false)`;
      read.push(...(await duck(`select to_json(t)::varchar as json from ${source} t`)));
    }
    expect(read.map(({ json }) => withoutNulls(json.replaceAll('_json":', '":')))).toEqual(
      rows.map((row) => withoutNulls(JSON.stringify(row))),
    );
  });
});

describe('schema changes', () => {
  const v1 = () => struct({ id: 'int32' }, { version: 1 });
  const v2 = () =>
    struct({ id: 'int64', size: optional({ type: 'string', defaultValue: 'M' }) }, { version: 2 });
  const old = (id) => ({ value: { id }, valueSchema: v1() });
  const recent = (id) => ({ value: { id, size: 'L' }, valueSchema: v2() });
  const alternating = (first, second) => oneByOne(range(0, 20).map((id) => (id % 2 ? second : first)(id)));

  it('takes equal schemas for one, whatever their identity, docs and version', async () => {
    const lake = newLake();
    await lake.run(
      oneByOne(
        range(0, 5).map((id) => ({ value: { id }, valueSchema: { ...v1(), version: id, doc: `${id}` } })),
      ),
    );
    expect(lake.names()).toEqual(['orders+0+0000000000+0000000004.parquet']);
  });

  describe.each(['NONE', 'BACKWARD', 'FORWARD'])('in Avro, with %s', (mode) => {
    const ENUM = 'io.confluent.connect.avro.Enum';
    const colours = (...symbols) => ({
      type: 'string',
      name: 'Colour',
      parameters: Object.fromEntries([[ENUM, 'Colour'], ...symbols.map((it) => [`${ENUM}.${it}`, it])]),
    });
    const fixed = (size) => ({
      type: 'bytes',
      name: 'Code',
      parameters: { 'connect.fixed.size': `${size}` },
    });
    async function written(...contents) {
      const lake = newLake({
        'format.class': 'AvroFormat',
        'enhanced.avro.schema.support': 'true',
        'schema.compatibility': mode,
      });
      const records = contents.map(([name, x, value], index) => ({
        value: { x: value },
        valueSchema: struct({ x }, { name, version: index + 1 }),
      }));
      await lake.run(oneByOne(records));
      return lake.data().map(lake.text);
    }

    it('takes an enum that has gained a symbol, and a fixed type of another size', async () => {
      expect(await written(['R', colours('RED'), 'RED'], ['R', colours('RED', 'TAN'), 'TAN'])).toEqual([
        expect.stringContaining('"symbols":["RED"]'),
        expect.stringContaining('"symbols":["RED","TAN"]'),
      ]);
      expect(await written(['R', fixed(1), Buffer.from('a')], ['R', fixed(2), Buffer.from('ab')])).toEqual([
        expect.stringContaining('"size":1'),
        expect.stringContaining('"size":2'),
      ]);
    });

    it("writes no event under another event's name", async () => {
      expect(await written(['Paid', 'int32', 1], ['Refunded', 'int32', 2])).toEqual([
        expect.stringContaining('"name":"Paid"'),
        expect.stringContaining('"name":"Refunded"'),
      ]);
    });
  });

  it('gives alternating schemas a file each', async () => {
    const lake = newLake();
    await lake.run(alternating(old, recent));
    expect(lake.names()).toEqual([
      'orders+0+0000000000+0000000018.parquet',
      'orders+0+0000000001+0000000019.parquet',
    ]);
    expect(await lake.ids()).toEqual(range(0, 20));
  });

  it.each(['BACKWARD', 'FULL'])('writes older records under the newest schema with %s', async (mode) => {
    const lake = newLake({ 'schema.compatibility': mode });
    await lake.run(alternating(old, recent));
    expect(lake.names()).toEqual([
      'orders+0+0000000000+0000000000.parquet',
      'orders+0+0000000001+0000000019.parquet',
    ]);
    expect(await lake.select('size', 'where id < 3 order by id')).toEqual([
      { size: null },
      { size: 'L' },
      { size: 'M' },
    ]);
  });

  it.each(['BACKWARD', 'FORWARD', 'FULL'])('never drops a field to fit a schema with %s', async (mode) => {
    const lake = newLake({ 'schema.compatibility': mode });
    const other = (id) => ({
      value: { id, colour: 'red' },
      valueSchema: struct({ id: 'int32', colour: 'string' }),
    });
    await lake.run(alternating(recent, other));
    expect(lake.files()).toHaveLength(2);
    expect(await lake.select('count(size)::int as sizes, count(colour)::int as colours')).toEqual([
      { sizes: 10, colours: 10 },
    ]);
  });
});
