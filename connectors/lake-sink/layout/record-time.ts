import {
  BadRecordError,
  DAY_MS,
  logicalType,
  type Schema,
  type SinkRecord,
  type Value,
} from '../../../core/sdk/index.js';
import type { LayoutSettings } from './config.js';
import { FieldPath } from './field-path.js';

const PER_MILLISECOND = { millis: 1, micros: 1e3, nanos: 1e6 };
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+)(Z|[+-]\d\d(?::?\d\d)?)?)?$/;

export type TimeOf = (record: SinkRecord) => number;

/** Reads a record's own time in epoch milliseconds, or throws a BadRecordError. Undefined where the clock gives it. */
export function recordTime(settings: LayoutSettings): TimeOf | undefined {
  const extractor = settings['timestamp.extractor'];
  if (extractor === 'Wallclock') return undefined;
  if (extractor === 'Record') {
    return ({ timestamp }) => {
      if (timestamp !== -1) return timestamp;
      throw new BadRecordError('the record has no timestamp (timestamp.extractor).');
    };
  }

  const field = new FieldPath(settings['timestamp.field']);
  return ({ value, valueSchema }) => {
    const time = toMilliseconds(field.valueIn(value), valueSchema ? field.schemaIn(valueSchema) : undefined);
    if (Number.isFinite(time)) return time;
    throw new BadRecordError(
      `field "${field.name}" holds no time. It must be a timestamp, epoch milliseconds or ISO 8601 text (timestamp.field).`,
    );
  };
}

function toMilliseconds(value: Value | undefined, schema: Schema | undefined): number {
  if (typeof value === 'string') {
    // With no zone, Date would read a time in the process's own.
    const [, day, clock = '00:00', zone = 'Z'] = ISO_TIME.exec(value) ?? [];
    // Date would read 30 February as a day in March.
    if (day === undefined || new Date(day).getUTCDate() !== Number(day.slice(-2))) return NaN;
    return Date.parse(`${day}T${clock}${zone.length === 3 ? `${zone}:00` : zone}`);
  }
  if (typeof value !== 'number' && typeof value !== 'bigint') return NaN;
  const logical = schema && logicalType(schema);
  if (logical?.kind === 'date') return Number(value) * DAY_MS;
  const unit = logical?.kind === 'timestamp' ? PER_MILLISECOND[logical.unit] : 1;
  // As a double, the last nanoseconds of an hour would round into the next.
  return typeof value === 'bigint' ? Number(value / BigInt(unit)) : Math.floor(value / unit);
}
