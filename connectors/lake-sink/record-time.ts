import {
  BadRecordError,
  getField,
  isStruct,
  logicalType,
  type Schema,
  type SinkRecord,
  type Value,
} from '../../core/sdk/index.js';
import type { Settings } from './config.js';

const PER_MILLISECOND = { millis: 1, micros: 1e3, nanos: 1e6 };
const ISO_TIME = /^\d{4}-\d\d-\d\d(?:T[\d:.]+(Z|[+-]\d\d:?\d\d)?)?$/;

/** Reads the milliseconds that `rotate.interval.ms` measures. Undefined where only the clock matters. */
export function recordTime(settings: Settings): ((record: SinkRecord) => number) | undefined {
  const extractor = settings['timestamp.extractor'];
  if (settings['rotate.interval.ms'] <= 0 || extractor === 'Wallclock') return undefined;
  if (extractor === 'Record') return (record) => record.timestamp;

  const path = settings['timestamp.field'].split('.');
  return (record) => {
    let value: Value | undefined = record.value;
    let schema = record.valueSchema ?? undefined;
    for (const name of path) {
      value = isStruct(value) ? getField(value, name) : undefined;
      schema = schema?.type === 'struct' ? schema.fields.find((f) => f.name === name)?.schema : undefined;
    }
    const time = toMilliseconds(value, schema);
    if (Number.isFinite(time)) return time;
    throw new BadRecordError(
      `field "${path.join('.')}" holds no time. It must be a timestamp, epoch milliseconds or ISO 8601 text (timestamp.field).`,
    );
  };
}

function toMilliseconds(value: Value | undefined, schema: Schema | undefined): number {
  if (typeof value === 'string') {
    const match = ISO_TIME.exec(value);
    // With no zone, Date would read a time in the process's own.
    return match ? Date.parse(match[1] === undefined && value.includes('T') ? `${value}Z` : value) : NaN;
  }
  if (typeof value !== 'number' && typeof value !== 'bigint') return NaN;
  const logical = schema && logicalType(schema);
  if (logical?.kind === 'date') return Number(value) * 86_400_000;
  return Number(value) / (logical?.kind === 'timestamp' ? PER_MILLISECOND[logical.unit] : 1);
}
