import type { Format } from '../format.js';
import type { FormatSettings } from '../formats/config.js';
import { CODECS } from './codecs.js';
import { ParquetEncoder } from './encoder.js';
import { leafType } from './leaf-types.js';

export function parquetFormat(settings: FormatSettings): Format {
  const options = {
    codec: CODECS[settings['parquet.codec']],
    dictionaries: settings['parquet.enable.dictionary'],
    rowGroupBytes: settings['parquet.block.size'],
    leafType,
  };
  return {
    extension: '.parquet',
    codecExtension: options.codec.extension,
    needsSchema: true,
    open: (schema, memory) => new ParquetEncoder(schema, options, memory),
  };
}
