import {
  BadRecordError,
  dateFormatter,
  DAY_MS,
  type Instant,
  logicalType,
  parseDatePattern,
  parseIso,
  type SinkRecord,
  type Zone,
} from '../../core/sdk/index.js';
import { type FieldPath, parseFieldPath, schemaAt, textOf, valueAt } from './field-path.js';
import { isIndexName, NAME_RULE } from './index-name.js';

const SETTING = 'index.name';
const PER_MILLISECOND = { millis: 1, micros: 1e3, nanos: 1e6 };

interface Slot {
  readonly field: FieldPath;
  readonly format: ((instant: Instant) => string) | undefined;
}

/** Text with slots: `orders-{value.region}-{timestamp:yyyy.MM}`. */
export type NamePattern = readonly (string | Slot)[];

export function parseNamePattern(text: string): NamePattern {
  const pattern = text.split(/\{([^{}]*)\}/).map((part, at) => (at % 2 === 0 ? part : parseSlot(part)));
  const sample = pattern
    .map((part) =>
      typeof part === 'string' ? part : (part.format?.({ ms: 0, nanos: 0 }).toLowerCase() ?? 'a'),
    )
    .join('');
  if (/[{}$]/.test(sample)) throw new Error('has a stray brace or $. Write a field like {value.region}.');
  if (!isIndexName(sample)) throw new Error(`would make names like "${sample}". ${NAME_RULE}.`);
  return pattern;
}

function parseSlot(text: string): Slot {
  const [path = '', ...date] = text.split(':');
  if (path === 'timestamp' && date.length === 0)
    throw new Error('{timestamp} needs a date pattern, as in {timestamp:yyyy.MM.dd}.');
  const format = date.length > 0 ? dateFormatter(parseDatePattern(date.join(':'), 'java.time')) : undefined;
  return { field: parseFieldPath(path), format };
}

export function fieldsOf(pattern: NamePattern): FieldPath[] {
  return pattern.flatMap((part) => (typeof part === 'string' ? [] : part.field));
}

/** Throws a BadRecordError. A field's text is never mended, since two values could then share an index. */
export function nameFrom(pattern: NamePattern, zone: Zone | undefined, record: SinkRecord): string {
  let name = '';
  for (const part of pattern) {
    if (typeof part === 'string') name += part;
    else if (part.format) name += part.format({ ms: localTimeOf(record, part.field, zone), nanos: 0 });
    else name += textOf(record, part.field, SETTING);
  }
  name = name.toLowerCase();
  // The server keeps its own data in indices whose names start with a dot.
  if (isIndexName(name) && (pattern[0] !== '' || !name.startsWith('.'))) return name;
  throw new BadRecordError(
    `the record makes the index name ${JSON.stringify(name.slice(0, 300))}. ${NAME_RULE}, and a field may not start it with a dot. (${SETTING})`,
  );
}

/** Milliseconds on the zone's clock. A plain date is the same day in every zone. */
function localTimeOf(record: SinkRecord, field: FieldPath, zone: Zone | undefined): number {
  const local = (ms: number): number =>
    zone && Math.abs(ms) < 8e15 ? ms + zone.offsetAt(Math.floor(ms / 1000)) * 1000 : ms;
  const value = valueAt(record, field, SETTING);
  if (typeof value === 'number' || typeof value === 'bigint') {
    const schema = schemaAt(record, field);
    const logical = schema && logicalType(schema);
    if (logical?.kind === 'date') return Number(value) * DAY_MS;
    const per = logical?.kind === 'timestamp' ? PER_MILLISECOND[logical.unit] : 1;
    return local(typeof value === 'bigint' ? Number(value / BigInt(per)) : Math.floor(value / per));
  }
  const text = typeof value === 'string' ? value : '';
  const time = parseIso('timestamp', text);
  if (time) return local(time.days * DAY_MS + Math.floor(time.nanosOfDay / 1e6) - time.offsetSeconds * 1000);
  const date = parseIso('date', text);
  if (date) return date.days * DAY_MS;
  throw new BadRecordError(
    `${field.text} is not a date, a timestamp, milliseconds or ISO 8601 text. Mend the record, or name another field. (${SETTING})`,
  );
}
