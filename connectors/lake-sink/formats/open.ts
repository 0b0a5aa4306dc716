import type { Format } from '../format.js';
import type { FormatName, FormatSettings } from './config.js';

/** Loads only the format that is asked for. */
export async function openFormat(settings: FormatSettings, name: FormatName): Promise<Format> {
  switch (name) {
    case 'parquet':
      return settings['parquet.writer'] === 'parquetjs-lite'
        ? (await import('../parquet/lite/format.js')).liteFormat(settings)
        : (await import('../parquet/format.js')).parquetFormat(settings);
    case 'avro':
      return (await import('./avro/format.js')).avroFormat(settings);
    case 'json':
      return (await import('./json-lines.js')).jsonFormat(settings);
    case 'csv':
      return (await import('./csv.js')).csvFormat(settings);
    case 'bytes':
      return (await import('./raw.js')).bytesFormat(settings);
    case 'string':
      return (await import('./raw.js')).stringFormat(settings);
  }
}
