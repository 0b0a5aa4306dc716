import {
  BadRecordError,
  custom,
  DATE_SCHEMA,
  DAY_MS,
  defineConfig,
  didYouMean,
  floatToText,
  logicalType,
  type Schema,
  splitList,
  TIME_SCHEMA,
  TIMESTAMP_SCHEMA,
  toText,
  type Value,
} from '../../sdk/index.js';
import { pathOf, pathProblems, syntaxSetting } from '../fields/path.js';
import { atFields, mappingDefault, type Reshaper } from '../fields/reshape.js';
import { defineSided, reshaping, unlessNull } from '../fields/side.js';
import { kindOf } from '../fields/structs.js';
import { isNumeric, type Numeric, parseDecimal, toFloat, toInteger, wholePart } from '../numbers.js';
import { APACHE, defaultsSetting, USE_DEFAULTS } from '../settings.js';

const TARGETS = ['int8', 'int16', 'int32', 'int64', 'float32', 'float64', 'boolean', 'string'] as const;

type Target = (typeof TARGETS)[number];

function targetOf(text: string): Target {
  const target = TARGETS.find((each) => each === text.trim().toLowerCase());
  if (!target) throw new Error(`"${text}" is not one of ${TARGETS.join(', ')}.${didYouMean(text, TARGETS)}`);
  return target;
}

function parseSpec(text: string): Target | Map<string, Target> {
  const items = splitList(text).map((item) => item.split(':'));
  if (items.length === 1 && items[0]?.length === 1) return targetOf(items[0].join(''));
  if (items.length === 0 || items.some((parts) => parts.length !== 2)) {
    throw new Error(`"${text}" is neither one type nor a list of field:type.`);
  }
  return new Map(items.map(([field = '', type = '']) => [field.trim(), targetOf(type)]));
}

const config = defineConfig(
  {
    spec: custom(
      { type: 'LIST', parse: parseSpec },
      {
        help: `A list of field:type, or one type for the whole key or value. The types are ${TARGETS.join(', ')}.`,
      },
    ),
    ...syntaxSetting,
    ...defaultsSetting,
  },
  {
    rules: [
      (settings) => pathProblems('spec', settings.spec instanceof Map ? settings.spec.keys() : [], settings),
    ],
  },
);

function cannotCast(value: Value, target: Target): BadRecordError {
  const what = typeof value === 'string' ? 'this text' : kindOf(value);
  return new BadRecordError(`${what} cannot be cast to ${target}.`);
}

/** Reads text as Java's `parseLong` and `parseDouble` do. */
function numberOf(value: Value, target: Target): Numeric {
  if (isNumeric(value)) return value;
  if (typeof value === 'boolean') return Number(value);
  let number: Numeric | undefined;
  if (typeof value === 'string' && target.startsWith('int')) {
    if (/^[+-]?\d+$/.test(value)) number = value.length < 16 ? Number(value) : parseDecimal(value);
  } else if (typeof value === 'string') {
    const text = value.trim();
    // A Decimal has neither these nor a negative zero.
    const isSpecial = /^[+-]?(?:NaN|Infinity)$|^-0+(?:\.0*)?$/.test(text);
    number = isSpecial ? Number(text) : parseDecimal(text.replace(/[fd]$/i, ''));
  }
  if (number === undefined) throw cannotCast(value, target);
  return number;
}

function stringOf(schema: Schema | null, value: Value): string {
  if (typeof value === 'object' && !isNumeric(value) && !(value instanceof Uint8Array))
    throw cannotCast(value, 'string');
  if (schema?.name === TIME_SCHEMA.name) return `${toText(schema, value)}Z`;
  // Connect prints a timestamp at midnight as a date.
  const isDay = schema?.name === TIMESTAMP_SCHEMA.name && typeof value === 'number' && value % DAY_MS === 0;
  return isDay ? toText(DATE_SCHEMA, value / DAY_MS) : toText(schema, value);
}

function castValue(schema: Schema | null, value: Value, target: Target): Value {
  switch (target) {
    case 'string':
      return stringOf(schema, value);
    case 'boolean':
      if (typeof value !== 'string') return wholePart(numberOf(value, target)) !== 0;
      if (/^(?:true|false)$/i.test(value)) return value.length === 4;
      throw new BadRecordError('text that is neither true nor false cannot be cast to boolean.');
    case 'float32':
    case 'float64': {
      const float = toFloat(numberOf(value, target), target);
      // With no schema to say that it is a float, it would be written with a double's digits.
      return schema === null && target === 'float32' ? Number(floatToText(float)) : float;
    }
    default:
      return toInteger(numberOf(value, target), target);
  }
}

/** A field's schema loses its name. That of a whole key or value keeps it, unless it would misname the new type. */
function castTo(type: Target, isWhole: boolean): Reshaper {
  return {
    typed(schema) {
      const { optional, defaultValue, name, version, doc, parameters } = schema;
      const keepsName = isWhole && (schema.type === type || !logicalType(schema));
      const target = { type, optional, defaultValue, ...(keepsName && { name, version, doc, parameters }) };
      return mappingDefault(target, (value) => castValue(schema, value, type));
    },
    untyped: (value) => castValue(null, value, type),
  };
}

export const cast = defineSided(`${APACHE}.Cast`, config, (settings, side) => {
  const { spec } = settings;
  const reshaper =
    typeof spec === 'string'
      ? castTo(spec, true)
      : atFields(
          [...spec].map(([field, type]) => [pathOf(field, settings), castTo(type, false)]),
          settings[USE_DEFAULTS],
        );
  return unlessNull(side, reshaping(side, reshaper));
});
