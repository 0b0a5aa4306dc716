import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { InferredSchema } from '../../../../connectors/lake-sink/schema/inference.ts';
import { Decimal, decimalSchema } from '../../../../core/sdk/index.ts';
import { noPython, python } from '../../../servers/python.ts';
import { PRINT_ROWS, repeated, SCHEMA, THREE_IN_PYTHON, THREE_ROWS } from './every-type.ts';
import { openEncoder, optional, readBack, struct, writeFile } from './files.ts';

const CODECS = ['null', 'deflate', 'snappy', 'zstandard'];
const writeAll = () =>
  Promise.all(
    CODECS.map((codec) => writeFile('avro', SCHEMA, repeated(THREE_ROWS), { 'avro.codec': codec })),
  );
const fastavro = async (...files) =>
  JSON.parse(
    await python(
      `import fastavro\ndef rows_of(f): return fastavro.reader(open(f, 'rb'))${PRINT_ROWS}`,
      ...files,
    ),
  );

describe.skipIf(noPython)('fastavro', () => {
  it('reads every type back exactly under every codec', async () => {
    // As under Confluent's converter, Debezium's types are plain counts with a connect.name.
    const expected = THREE_IN_PYTHON.map((row, at) => ({
      ...row,
      micro_time: String(THREE_ROWS[at].micro_time ?? 'None'),
      micro_stamp: String(THREE_ROWS[at].micro_stamp ?? 'None'),
    }));
    expect(await fastavro(...(await writeAll()))).toEqual(CODECS.map(() => repeated(expected)));
  });

  it('reads plain JSON, and decimals whose declared scale Avro does not allow', async () => {
    const values = [
      { mixed: 1, never: null, big: 1, empty: {} },
      { mixed: '1', big: 2n ** 70n },
    ];
    const inferred = new InferredSchema(() => {});
    for (const value of values) inferred.observe(value);
    const odd = struct({ hundreds: decimalSchema(-2, 3), tiny: decimalSchema(5, 2) });
    const files = [
      await writeFile('avro', inferred.schema, values),
      await writeFile('avro', odd, [{ hundreds: new Decimal(999n, -2), tiny: Decimal.parse('0.00099') }]),
    ];
    expect(await fastavro(...files)).toEqual([
      [
        { mixed_json: "'1'", never: 'None', big: "Decimal('1')", empty_json: '{}' },
        { mixed_json: `'"1"'`, never: 'None', big: "Decimal('1180591620717411303424')", empty_json: 'None' },
      ],
      [{ hundreds: "Decimal('99900')", tiny: "Decimal('0.00099')" }],
    ]);
  });
});

describe('Avro files', () => {
  it('are read back exactly by our reader under every codec', async () => {
    for (const file of await writeAll())
      expect((await readBack('avro', file)).rows).toEqual(repeated(THREE_ROWS));
  });

  it('hold values that are not structs, in many blocks', async () => {
    const rows = Array.from({ length: 3000 }, (_, n) => String(n).repeat(150));
    expect((await readBack('avro', await writeFile('avro', { type: 'string' }, rows))).rows).toEqual(rows);
  });

  it('refuse a decimal that a reader would round', async () => {
    const { encoder } = await openEncoder('avro', struct({ x: decimalSchema(0, 3) }));
    expect(() => encoder.append({ x: Decimal.parse('-1000') })).toThrow(
      'field "x" is not a number that fits DECIMAL(3, 0)',
    );
  });

  it('follow connect.meta.data, enhanced.avro.schema.support and allow.optional.map.keys', async () => {
    const parameters = { 'io.confluent.connect.avro.Enum': 'Size', 'io.confluent.connect.avro.Enum.S': 'S' };
    const schema = struct({
      size: { type: 'string', parameters },
      map: { type: 'map', keys: optional('string'), values: { type: 'int32' } },
    });
    const marks = async (config) => {
      const text = fs.readFileSync(
        await writeFile('avro', schema, [{ size: 'S', map: new Map() }], config),
        'latin1',
      );
      return ['connect.parameters', '"type":"enum"', '"type":"map"'].map((mark) => text.includes(mark));
    };
    expect(await marks({})).toEqual([true, true, false]);
    const opposite = {
      'connect.meta.data': 'false',
      'enhanced.avro.schema.support': 'false',
      'allow.optional.map.keys': 'true',
    };
    expect(await marks(opposite)).toEqual([false, false, true]);
  });
});
