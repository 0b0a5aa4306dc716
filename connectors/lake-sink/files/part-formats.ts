import type { Schema, Value } from '../../../core/sdk/index.js';
import type { Settings } from '../config.js';
import type { Family } from '../family.js';
import type { FileEncoder, Format } from '../format.js';
import type { FormatName } from '../formats/config.js';
import { openFormat } from '../formats/open.js';

export type PartName = 'values' | 'keys' | 'headers';

/** The formats in which upstream puts the key, or the list of headers, in a field of that name. */
const WRAPPED: Record<PartName, readonly FormatName[]> = {
  values: [],
  keys: ['parquet', 'csv'],
  headers: ['parquet', 'csv', 'json'],
};

const MAX_CHECKER_BYTES = 4 * 2 ** 20;

export interface PartFormat {
  readonly name: PartName;
  readonly format: Format;
  /** All of a file's name after its offsets and tags, such as `.keys.snappy.parquet`. */
  readonly extension: string;
  readonly wraps: boolean;
  /** Throws the BadRecordError that a file of this schema would, and writes nothing. */
  check(schema: Schema, row: Value): void;
}

export interface PartFormats {
  readonly values: PartFormat;
  readonly keys: PartFormat | undefined;
  readonly headers: PartFormat | undefined;
}

export async function openPartFormats(settings: Settings, family: Family): Promise<PartFormats> {
  const open = async (name: PartName, formatName: FormatName): Promise<PartFormat> => {
    const format = await openFormat(settings, formatName);
    const codec = family.follows === 's3' ? (format.codecExtension ?? '') : '';
    return {
      name,
      format,
      extension: `${name === 'values' ? '' : `.${name}`}${codec}${format.extension}`,
      wraps: WRAPPED[name].includes(formatName),
      check: checkerOf(format),
    };
  };
  return {
    values: await open('values', settings['format.class']),
    keys: settings['store.kafka.keys'] ? await open('keys', settings['keys.format.class']) : undefined,
    headers: settings['store.kafka.headers']
      ? await open('headers', settings['headers.format.class'])
      : undefined,
  };
}

/** Keeps an encoder for each schema. They hold on to the room that their largest rows took, so all are dropped at a bound. */
function checkerOf(format: Format): PartFormat['check'] {
  let [encoders, memory] = [new WeakMap<Schema, FileEncoder>(), { bytes: 0 }];
  return (schema, row) => {
    if (memory.bytes > MAX_CHECKER_BYTES) [encoders, memory] = [new WeakMap(), { bytes: 0 }];
    let encoder = encoders.get(schema);
    if (!encoder) encoders.set(schema, (encoder = format.open(schema, memory)));
    encoder.check(row);
  };
}
