import type { Format } from '../format.js';
import type { FormatName, FormatSettings } from './config.js';

/** Loads only the format that is asked for. */
export async function openFormat(settings: FormatSettings, name: FormatName): Promise<Format> {
  switch (name) {
    case 'parquet':
      return (await import('../parquet/format.js')).parquetFormat(settings['parquet.codec']);
    default:
      throw new Error(`The ${name} format is not available.`);
  }
}
