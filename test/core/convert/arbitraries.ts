import fc from 'fast-check';
import {
  DATE_SCHEMA,
  Decimal,
  decimalSchema,
  int64,
  logicalType,
  PRIMITIVE_TYPES,
  TIME_SCHEMA,
  TIMESTAMP_SCHEMA,
} from '../../../core/data/index.ts';

const text = fc.oneof(
  fc.string(),
  fc.string({ unit: 'binary', maxLength: 5 }),
  fc.string({
    unit: fc.constantFrom('"', '\\', '\n', '\x1f', '\x7f', 'ud83d', '😀', '\uFFFD', ',"payload":'),
  }),
);
const fieldName = fc.oneof(
  fc.constantFrom('__proto__', 'constructor', '2020', 'payload', 'größe', 'a"b'),
  text.filter((name) => name !== ''),
);
const signed = (bits) => fc.bigInt({ min: -(2n ** BigInt(bits - 1)), max: 2n ** BigInt(bits - 1) - 1n });
export const anyUnscaled = fc.integer({ min: 1, max: 90 }).chain(signed);

const leaf = fc.oneof(
  { weight: 3, arbitrary: fc.constantFrom(...PRIMITIVE_TYPES.map((type) => ({ type }))) },
  fc.constantFrom(DATE_SCHEMA, TIME_SCHEMA, TIMESTAMP_SCHEMA),
  fc.integer({ min: -3, max: 12 }).map((scale) => decimalSchema(scale, 38)),
);

/** Names that Avro and Protobuf allow. */
export const identifiers = fc.constantFrom('a', 'b_2', 'Key', 'value', 'constructor', 'toString', 'optional');

function schemas(depth, names) {
  const inner = depth > 0 && schemas(depth - 1, names);
  const field = inner && fc.record({ name: names, schema: inner }, { noNullPrototype: true });
  const shape = inner
    ? fc.oneof(
        leaf,
        inner.map((items) => ({ type: 'array', items })),
        fc
          .tuple(fc.constantFrom('string', 'int32'), inner)
          .map(([type, values]) => ({ type: 'map', keys: { type }, values })),
        {
          weight: 3,
          arbitrary: fc
            .uniqueArray(field, { selector: ({ name }) => name, maxLength: 5 })
            .map((fields) => ({ type: 'struct', fields })),
        },
      )
    : leaf;
  const traits = fc.record({ optional: fc.constant(true), doc: text }, { requiredKeys: [] });
  return fc.tuple(shape, traits).map(([schema, more]) => ({ ...schema, ...more }));
}

function values(schema, choices) {
  const present = presentValues(schema, choices);
  return schema.optional ? fc.option(present) : present;
}

function presentValues(schema, choices) {
  const logical = logicalType(schema);
  if (logical?.kind === 'decimal') return anyUnscaled.map((unscaled) => new Decimal(unscaled, logical.scale));
  if (logical?.kind === 'time') return fc.nat(86_399_999);
  switch (schema.type) {
    case 'boolean':
      return fc.boolean();
    case 'string':
      return text;
    case 'bytes':
      return fc.uint8Array().map((bytes) => Buffer.from(bytes));
    case 'float32':
    case 'float64':
      return choices[schema.type];
    case 'array':
      return fc.array(values(schema.items, choices), { maxLength: 3 });
    case 'map':
      return fc
        .array(fc.tuple(values(schema.keys, choices), values(schema.values, choices)), {
          maxLength: choices.mapSize,
        })
        .map((pairs) => new Map(pairs));
    case 'struct':
      return fc
        .tuple(...schema.fields.map((field) => values(field.schema, choices)))
        .map((row) => Object.fromEntries(schema.fields.map(({ name }, index) => [name, row[index]])));
    default:
      return fc
        .integer({ min: 1, max: Number(schema.type.slice(3)) })
        .chain(signed)
        .map(int64);
  }
}

/** A schema of any type with a value that fits it. */
export function typedValues({
  float32 = fc.float(),
  float64 = fc.double(),
  mapSize = 3,
  names = fieldName,
} = {}) {
  return schemas(2, names).chain((schema) =>
    values(schema, { float32, float64, mapSize }).map((value) => ({ schema, value })),
  );
}
