import {
  DATE_SCHEMA,
  Decimal,
  decimalSchema,
  MICRO_TIME_SCHEMA,
  MICRO_TIMESTAMP_SCHEMA,
  TIME_SCHEMA,
  TIMESTAMP_SCHEMA,
} from '../../../../core/sdk/index.ts';
import { optional, struct } from './files.ts';

const decimal = (text) => Decimal.parse(text);
const WIDE = '9999999999999999999999999999.9999999999';
const LINE = struct({ sku: { type: 'string' }, tags: optional({ type: 'array', items: optional('int32') }) });

/** For each column: its schema, two values, and what Python's `repr` must make of them. */
export const TYPES = {
  i8: [{ type: 'int8' }, [-128, 127], ['-128', '127']],
  i16: [{ type: 'int16' }, [-32768, 32767], ['-32768', '32767']],
  i32: [{ type: 'int32' }, [-(2 ** 31), 2 ** 31 - 1], ['-2147483648', '2147483647']],
  i64: [{ type: 'int64' }, [-(2n ** 63n), 2n ** 53n + 1n], ['-9223372036854775808', '9007199254740993']],
  f32: [{ type: 'float32' }, [Math.fround(0.1), -Infinity], ['0.10000000149011612', '-inf']],
  f64: [{ type: 'float64' }, [-0, 5e-324], ['-0.0', '5e-324']],
  nan: [{ type: 'float64' }, [NaN, 1.7976931348623157e308], ['nan', '1.7976931348623157e+308']],
  flag: [{ type: 'boolean' }, [false, true], ['False', 'True']],
  text: [{ type: 'string' }, ['', '\ufeffgröße 😀\0\n'], ["''", "'\\ufeffgröße 😀\\x00\\n'"]],
  blob: [{ type: 'bytes' }, [Buffer.of(), Buffer.of(0, 255)], ["b''", "b'\\x00\\xff'"]],
  price: [
    decimalSchema(2, 9),
    [decimal('-9999999.99'), decimal('1.50')],
    ["Decimal('-9999999.99')", "Decimal('1.50')"],
  ],
  wide: [
    decimalSchema(10, 38),
    [decimal(`-${WIDE}`), decimal(WIDE)],
    [`Decimal('-${WIDE}')`, `Decimal('${WIDE}')`],
  ],
  day: [DATE_SCHEMA, [-719162, 2932896], ['0001-01-01', '9999-12-31']],
  time: [TIME_SCHEMA, [0, 86_399_999], ['00:00:00', '23:59:59.999000']],
  instant: [
    TIMESTAMP_SCHEMA,
    [-1, 1767225600123],
    ['1969-12-31T23:59:59.999000+00:00', '2026-01-01T00:00:00.123000+00:00'],
  ],
  micro_time: [MICRO_TIME_SCHEMA, [1, 86_399_999_999], ['00:00:00.000001', '23:59:59.999999']],
  micro_stamp: [
    MICRO_TIMESTAMP_SCHEMA,
    [-1, 253402300799999999n],
    ['1969-12-31T23:59:59.999999', '9999-12-31T23:59:59.999999'],
  ],
  lines: [
    { type: 'array', items: optional(LINE) },
    [[], [{ sku: 'a', tags: [1, null] }, null, { sku: 'b', tags: [] }, { sku: 'c', tags: null }]],
    ['[]', "[{'sku': 'a', 'tags': [1, None]}, None, {'sku': 'b', 'tags': []}, {'sku': 'c', 'tags': None}]"],
  ],
  counts: [
    { type: 'map', keys: { type: 'string' }, values: optional('int64') },
    [
      new Map(),
      new Map([
        ['__proto__', 1],
        ['b', null],
      ]),
    ],
    ['{}', "{'__proto__': 1, 'b': None}"],
  ],
};

const entries = Object.entries(TYPES);
const rowOf = (pick) => Object.fromEntries(entries.map(([name, type]) => [name, pick(type)]));

export const SCHEMA = struct(entries.map(([name, [schema]]) => [name, optional(schema)]));
export const THREE_ROWS = [
  rowOf(([, values]) => values[0]),
  rowOf(([, values]) => values[1]),
  rowOf(() => null),
];
export const THREE_IN_PYTHON = [
  rowOf(([, , texts]) => texts[0]),
  rowOf(([, , texts]) => texts[1]),
  rowOf(() => 'None'),
];

/** Enough for dictionaries to pay. */
export const repeated = (rows) => Array.from({ length: 40 }, () => rows).flat();

/** Prints, for each file named, its rows with each value as text. `rows_of` is left to define. */
export const PRINT_ROWS = `
import json, sys
def show(value): return value.isoformat() if hasattr(value, 'isoformat') else repr(value)
print(json.dumps([[{k: show(v) for k, v in row.items()} for row in rows_of(f)] for f in sys.argv[1:]]))
`;
