import type { Logger, SourceRecord, TypedHeader } from '../../core/sdk/index.js';
import { csvFormat } from './format/csv.js';
import type { FormatFactory, Row } from './format/format.js';
import { jsonLines } from './format/json.js';
import { multiLine } from './format/multi-line.js';
import type { Reading } from './line-reader.js';
import type { Settings } from './settings.js';

export function readingOf(settings: Settings, log: Logger): Reading {
  return {
    batchSize: settings['batch.size'],
    maxBytes: settings['max.line.bytes'],
    charset: settings['file.charset'],
    format: formatOf(settings, log),
  };
}

function formatOf(settings: Settings, log: Logger): FormatFactory | undefined {
  if (settings.format === 'csv') return csvFormat(settings, undefined, log);
  if (settings.format === 'json') return jsonLines(settings);
  const start = settings['multiline.start.pattern'];
  return start && multiLine(start);
}

export function toRecords(
  rows: readonly Row[],
  topic: string,
  headers?: readonly TypedHeader[],
): SourceRecord[] {
  const timestamp = Date.now();
  return rows.map(({ key, keySchema, value, valueSchema }) =>
    headers
      ? { topic, key, keySchema, value, valueSchema, timestamp, headers }
      : { topic, key, keySchema, value, valueSchema, timestamp },
  );
}
