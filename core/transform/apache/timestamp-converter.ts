import {
  BadRecordError,
  choice,
  custom,
  DATE_SCHEMA,
  dateFormatter,
  dateParser,
  DAY_MS,
  defineConfig,
  type Instant,
  int64,
  logicalType,
  parseDatePattern,
  type Schema,
  type SettingsOf,
  string,
  TIME_SCHEMA,
  TIMESTAMP_SCHEMA,
  type Value,
  warnOfTraps,
} from '../../sdk/index.js';
import { pathOf, pathProblems, syntaxSetting } from '../fields/path.js';
import { atFields, orNull, type Reshaper } from '../fields/reshape.js';
import { defineSided, reshaping } from '../fields/side.js';
import { kindOf } from '../fields/structs.js';
import { toInteger } from '../numbers.js';
import { APACHE, defaultsSetting, USE_DEFAULTS } from '../settings.js';

const config = defineConfig(
  {
    field: string({ optional: true, help: 'The field to convert. Without it, the whole key or value.' }),
    'target.type': choice(['string', 'unix', 'Date', 'Time', 'Timestamp'], { help: 'What it becomes.' }),
    format: custom(
      { parse: (text) => parseDatePattern(text, 'java.text') },
      { optional: true, help: 'A SimpleDateFormat pattern for text that is read or written, in UTC.' },
    ),
    'unix.precision': choice(['seconds', 'milliseconds', 'microseconds', 'nanoseconds'], {
      default: 'milliseconds',
      help: 'The unit of plain numbers that are read or written.',
    }),
    ...syntaxSetting,
    ...defaultsSetting,
  },
  {
    rules: [
      (settings) => pathProblems('field', [settings.field ?? ''], settings),
      function* (settings) {
        if (settings['target.type'] === 'string' && !settings.format) {
          yield { key: 'format', message: 'is required when target.type is string.' };
        }
      },
    ],
  },
);

type Settings = SettingsOf<typeof config>;

/** Nanoseconds in each unit. */
const MILLI = 1_000_000n;
const PRECISIONS = { seconds: 1_000n * MILLI, milliseconds: MILLI, microseconds: 1_000n, nanoseconds: 1n };
const LOGICAL_UNITS = { millis: MILLI, micros: 1_000n, nanos: 1n };
const DAY = BigInt(DAY_MS) * MILLI;

function wholeNumber(value: Value): bigint {
  if (typeof value === 'bigint' || (typeof value === 'number' && Number.isSafeInteger(value)))
    return BigInt(value);
  throw new BadRecordError(
    `a time must be a whole number or text, but this is ${kindOf(value)} that is neither.`,
  );
}

function instantOf(sinceEpoch: bigint): Instant {
  const nanos = ((sinceEpoch % MILLI) + MILLI) % MILLI;
  const ms = Number((sinceEpoch - nanos) / MILLI);
  if (!Number.isSafeInteger(ms)) throw new BadRecordError('the time is out of range. Check unix.precision.');
  return { ms, nanos: Number(nanos) };
}

/** A schema that names its unit, as Debezium's do, overrules `unix.precision`. */
function unitOf(schema: Schema, settings: Settings): bigint {
  const logical = logicalType(schema);
  if (schema.type === 'int64') {
    return logical && 'unit' in logical
      ? LOGICAL_UNITS[logical.unit]
      : PRECISIONS[settings['unix.precision']];
  }
  if (schema.name === DATE_SCHEMA.name) return DAY;
  if (schema.name === TIME_SCHEMA.name) return MILLI;
  const cure = schema.name?.startsWith('io.debezium.')
    ? "Set the source's time.precision.mode=connect."
    : 'Cast it to int64 first.';
  throw new BadRecordError(
    `${schema.name ?? schema.type} is not a type of time that can be converted. ${cure}`,
  );
}

/** `write` takes nanoseconds since the epoch. */
function target(settings: Settings): { schema: Schema; write: (time: bigint) => Value } {
  const countOf = (unit: bigint) => (time: bigint) => toInteger(int64(time / unit), 'int64');
  const format = dateFormatter(settings.format ?? []);
  switch (settings['target.type']) {
    case 'string':
      return { schema: { type: 'string' }, write: (time) => format(instantOf(time)) };
    case 'unix':
      return { schema: { type: 'int64' }, write: countOf(PRECISIONS[settings['unix.precision']]) };
    case 'Date':
      return { schema: DATE_SCHEMA, write: (time) => Math.floor(instantOf(time).ms / DAY_MS) };
    case 'Time':
      return { schema: TIME_SCHEMA, write: (time) => ((instantOf(time).ms % DAY_MS) + DAY_MS) % DAY_MS };
    case 'Timestamp':
      return { schema: TIMESTAMP_SCHEMA, write: countOf(MILLI) };
  }
}

function converter(settings: Settings): Reshaper {
  const { schema: targetSchema, write } = target(settings);
  const parse = settings.format && dateParser(settings.format);
  const read = (value: Value, unit: bigint): bigint => {
    if (typeof value !== 'string') return wholeNumber(value) * unit;
    if (!parse) throw new BadRecordError('the time is text, so the transform needs a format.');
    const { ms, nanos } = parse(value);
    return BigInt(ms) * MILLI + BigInt(nanos);
  };
  const plainUnit = PRECISIONS[settings['unix.precision']];
  return {
    typed(schema) {
      const unit = schema.type === 'string' ? plainUnit : unitOf(schema, settings);
      return {
        schema: { ...targetSchema, optional: schema.optional },
        apply: (value) => write(read(value, unit)),
      };
    },
    untyped(value) {
      const result = write(read(value, plainUnit));
      // With no schema to say that it counts days, a date is the milliseconds of its midnight, as Java's is.
      return targetSchema === DATE_SCHEMA ? Number(result) * DAY_MS : result;
    },
  };
}

export const timestampConverter = defineSided(
  `${APACHE}.TimestampConverter`,
  config,
  (settings, side, { log }) => {
    const { field, format } = settings;
    if (format) warnOfTraps('format', format, log);
    const { typed, untyped } =
      field === undefined
        ? converter(settings)
        : atFields([[pathOf(field, settings), converter(settings)]], settings[USE_DEFAULTS]);
    return reshaping(side, {
      typed(schema) {
        const mapping = typed(schema);
        return { schema: mapping.schema, apply: orNull(mapping.apply) };
      },
      untyped: orNull(untyped),
    });
  },
);
