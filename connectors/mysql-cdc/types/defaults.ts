import { BadRecordError, Decimal, int64, type Value } from '../../../core/sdk/index.js';
import type { ColumnDefault, ColumnDefinition } from '../ddl/definition.js';
import { daysOf, microsOfDay, packDate } from './calendar.js';
import type { Carrier } from './intake.js';

const DATE_TIME = /^(\d{4})\D?(\d\d?)\D?(\d\d?)(?:[ T]?(\d\d?):?(\d\d?)(?::?(\d\d?))?(\.\d*)?)?$/;
const TIME = /^(-?)(\d+):(\d\d?)(?::(\d\d?))?(\.\d*)?$/;
const EPOCH = 1970_01_01;

/**
 * A column's default as its schema carries it. The carrier must take text as UTF-8. Undefined where there is none,
 * or it cannot be carried: each row has its own value all the same.
 */
export function defaultOf(column: ColumnDefinition, carrier: Carrier): Value | undefined {
  try {
    return column.default && (convert(column.default, column, carrier) ?? undefined);
  } catch (error) {
    if (error instanceof BadRecordError || error instanceof RangeError) return undefined;
    throw error;
  }
}

function convert(given: ColumnDefault, column: ColumnDefinition, { selected, schema }: Carrier): Value {
  const text =
    given.form === 'hex' || given.form === 'bits'
      ? String(BigInt(`0x0${bytesOf(given).toString('hex')}`))
      : given.text.trim();
  switch (selected.takes) {
    case 'integer': {
      const { unscaled } = rounded(text, 0);
      const isShortYear =
        column.type === 'year' &&
        unscaled < 100n &&
        (unscaled > 0n || /^00?$/.test(given.form === 'text' ? text : ''));
      return selected.convert(int64(isShortYear ? unscaled + (unscaled < 70n ? 2000n : 1900n) : unscaled));
    }
    case 'digits':
      return selected.convert(rounded(text, column.scale ?? 0).toString());
    case 'float':
      // The double that Debezium gives a FLOAT(m,d) is read straight from the text.
      return schema.type === 'float64'
        ? Number(Decimal.parse(text).toString())
        : selected.convert(Number(text));
    case 'time': {
      const [, sign, hours, minutes, seconds, fraction] = TIME.exec(text === '0' ? '0:0' : text) ?? [];
      return hours
        ? selected.convert((sign ? -1 : 1) * clock(column, hours, minutes, seconds, fraction) || 0)
        : null;
    }
    case 'calendar': {
      if (given.form === 'now') return selected.convert(EPOCH, 0);
      const [, year, month, day, ...time] = DATE_TIME.exec(text === '0' ? '0000-00-00' : text) ?? [];
      if (!year) return null;
      const date = packDate(Number(year), Number(month), Number(day));
      if (daysOf(date) !== undefined) return selected.convert(date, clock(column, ...time));
      return column.nullable ? null : selected.convert(EPOCH, 0);
    }
    case 'bytes': {
      if (given.form === 'now' || schema.type === 'struct' || schema.type === 'array') return null;
      const bytes = column.type === 'bit' ? bitsOf(given, column) : textOf(given, column);
      return selected.convert(bytes, 0, bytes.length);
    }
  }
}

function rounded(text: string, scale: number): Decimal {
  const given = Decimal.parse(text);
  const exact = given.withScale(scale);
  if (exact) return exact;
  const unit = 10n ** BigInt(given.scale - scale);
  return new Decimal((given.unscaled + (given.unscaled < 0n ? -unit : unit) / 2n) / unit, scale);
}

function clock(
  { length = 0 }: ColumnDefinition,
  hours = '0',
  minutes = '0',
  seconds = '0',
  fraction = '',
): number {
  const micros = Number(`0${fraction.slice(0, length + 1)}`) * 1e6;
  return microsOfDay(Number(hours), Number(minutes), Number(seconds), Math.round(micros));
}

function bytesOf({ form, text }: ColumnDefault): Buffer {
  if (form !== 'bits') return Buffer.from(text, form === 'hex' ? 'hex' : 'utf8');
  return Buffer.from(
    BigInt(`0b0${text}`)
      .toString(16)
      .padStart(Math.ceil(text.length / 8) * 2, '0'),
    'hex',
  );
}

function bitsOf(given: ColumnDefault, { length = 1 }: ColumnDefinition): Buffer {
  const value =
    given.form === 'number'
      ? rounded(given.text, 0).unscaled
      : BigInt(`0x0${bytesOf(given).toString('hex')}`);
  return Buffer.from(value.toString(16).padStart(Math.ceil(length / 8) * 2, '0'), 'hex');
}

function textOf(given: ColumnDefault, { type, labels }: ColumnDefinition): Buffer {
  if (given.form === 'hex' || given.form === 'bits') return bytesOf(given);
  if (!labels) return Buffer.from(type === 'char' ? given.text.replace(/ +$/, '') : given.text);
  if (labels.includes(given.text)) return bytesOf(given);
  const chosen = given.text.trimEnd().toLowerCase().split(',');
  return Buffer.from(labels.filter((label) => chosen.includes(label.toLowerCase())).join());
}
