import {
  BadRecordError,
  Decimal,
  defineConfig,
  logicalType,
  type Schema,
  string,
  type Value,
} from '../../sdk/index.js';
import { pathOf, pathProblems, syntaxSetting } from '../fields/path.js';
import { atFields, type Reshaper } from '../fields/reshape.js';
import { defineSided, reshaping } from '../fields/side.js';
import { kindOf } from '../fields/structs.js';
import { isNumeric, parseDecimal, toFloat, toInteger } from '../numbers.js';
import { APACHE, defaultsSetting, names, USE_DEFAULTS } from '../settings.js';

const config = defineConfig(
  {
    fields: names('The fields to mask.'),
    replacement: string({
      optional: true,
      help: 'What masked text and numbers become. Without it, a field becomes empty, zero or false.',
    }),
    ...syntaxSetting,
    ...defaultsSetting,
  },
  { rules: [(settings) => pathProblems('fields', settings.fields, settings)] },
);

function blank(schema: Schema | null, value: Value): Value {
  if (value instanceof Decimal) return schema ? new Decimal(0n, value.scale) : 0;
  if (isNumeric(value)) return 0;
  if (typeof value === 'string') return '';
  if (typeof value === 'boolean') return false;
  if (Array.isArray(value)) return [];
  if (value instanceof Uint8Array || schema?.type === 'struct') {
    throw new BadRecordError(
      `${schema ? schema.type : 'bytes'} cannot be masked. Exclude it with ReplaceField.`,
    );
  }
  return value instanceof Map ? new Map() : {};
}

function replaced(schema: Schema | null, value: Value, replacement: string): Value {
  if (typeof value === 'string') return replacement;
  const logical = schema && logicalType(schema);
  const isTime = logical && logical.kind !== 'decimal' && schema.name?.startsWith('org.apache.kafka.');
  if (isTime || !isNumeric(value)) {
    throw new BadRecordError(
      `${isTime ? 'a date or time' : kindOf(value)} cannot take a replacement. Remove that key.`,
    );
  }
  const number = parseDecimal(replacement);
  if (!number) throw new BadRecordError('it holds a number, and replacement is not one.');
  const type =
    schema?.type ?? (typeof value === 'bigint' || Number.isSafeInteger(value) ? 'int64' : 'float64');
  if (type === 'float32' || type === 'float64') return toFloat(number, type);
  if (type === 'int8' || type === 'int16' || type === 'int32' || type === 'int64')
    return toInteger(number, type);
  const scaled = logical?.kind === 'decimal' ? number.withScale(logical.scale) : undefined;
  if (!scaled) throw new BadRecordError('replacement has more decimal places than the field.');
  return scaled;
}

export const maskField = defineSided(`${APACHE}.MaskField`, config, (settings, side) => {
  const { replacement } = settings;
  const masked = (schema: Schema | null, value: Value): Value =>
    replacement === undefined ? blank(schema, value) : replaced(schema, value, replacement);
  const mask: Reshaper = {
    typed(schema) {
      let constant: Value | undefined;
      return { schema, apply: (value) => (constant ??= masked(schema, value)) };
    },
    untyped: (value) => masked(null, value),
  };
  const { typed, untyped } = atFields(
    settings.fields.map((field) => [pathOf(field, settings), mask]),
    settings[USE_DEFAULTS],
  );
  return reshaping(side, { typed: (schema) => ({ schema, apply: typed(schema).apply }), untyped });
});
