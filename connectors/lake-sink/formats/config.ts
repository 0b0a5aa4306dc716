import {
  boolean,
  choice,
  custom,
  didYouMean,
  integer,
  type Problem,
  type ValuesOf,
} from '../../../core/sdk/index.js';

/** Each format's class, by the last part of its name. */
const CLASSES = {
  parquet: 'ParquetFormat',
  avro: 'AvroFormat',
  json: 'JsonFormat',
  csv: 'CsvFormat',
  bytes: 'ByteArrayFormat',
  string: 'StringFormat',
} as const;

export type FormatName = keyof typeof CLASSES;

const FORMAT_NAMES: readonly FormatName[] = ['parquet', 'avro', 'json', 'csv', 'bytes', 'string'];

const CONFLUENT_PACKAGE = /^io\.confluent\.connect\.(?:hdfs3?|s3\.format)\.[a-z]+\./i;

function parseFormat(text: string): FormatName {
  const simple = text.replace(CONFLUENT_PACKAGE, '');
  const name = FORMAT_NAMES.find((known) => CLASSES[known].toLowerCase() === simple.toLowerCase());
  if (name) return name;
  const classes = Object.values(CLASSES);
  throw new Error(
    `${text} is not supported. Use one of ${classes.join(', ')}.${didYouMean(simple, classes)}`,
  );
}

function parseExtension(text: string): string {
  if (/^[\w.-]{1,32}$/.test(text)) return text;
  throw new Error(`"${text}" must be at most 32 letters, digits, dots, dashes or underscores, such as .bin.`);
}

function parseDelimiter(text: string): string {
  const sign = text.trim();
  if (text === '\t' || /^(?:tab|\\t)$/i.test(sign)) return '\t';
  if (/^[,;|]$/.test(sign)) return sign;
  throw new Error(`"${text}" is not a delimiter. Use a comma, a semicolon, | or the word tab.`);
}

function parseNullText(text: string): string {
  if (/^(?:\\N|null)$/i.test(text)) return text;
  throw new Error(`"${text}" could be taken for a value. Use \\N or NULL, or remove this key.`);
}

/** As in parquet-java. */
export const DEFAULT_ROW_GROUP_BYTES = 128 * 2 ** 20;

const formatClass = { parse: parseFormat };

/** The keys that choose and tune a file format. */
export const formatSettings = {
  'keys.format.class': custom(formatClass, { default: 'avro', help: 'The format of the files of keys.' }),
  'headers.format.class': custom(formatClass, {
    default: 'avro',
    help: 'The format of the files of headers.',
  }),
  'parquet.codec': choice(['snappy', 'gzip', 'zstd', 'brotli', 'none', 'uncompressed'], {
    default: 'snappy',
    help: "How Parquet's pages are compressed.",
  }),
  'parquet.block.size': integer({
    default: DEFAULT_ROW_GROUP_BYTES,
    min: 1024,
    max: 2 ** 30,
    help: "The bytes of values, before compression, that end a row group. The task's memory budget may end it sooner.",
  }),
  'parquet.enable.dictionary': boolean({
    default: true,
    help: 'Whether a column with few distinct values stores each of them once.',
  }),
  'parquet.writer': choice(['hyparquet-writer', 'parquetjs-lite'], {
    default: 'hyparquet-writer',
    help: 'With parquetjs-lite, programs built on that library can read the files. It is slower and holds fewer values.',
  }),
  'avro.codec': choice(['null', 'deflate', 'snappy', 'zstandard', 'bzip2'], {
    default: 'null',
    help: "How Avro's blocks are compressed. bzip2 is refused.",
  }),
  'enhanced.avro.schema.support': boolean({
    default: true,
    help: 'Whether Avro files keep enums as enums, and may have unions of several records.',
  }),
  'connect.meta.data': boolean({
    default: true,
    help: "Whether an Avro file's schema carries the names, versions and parameters of the Connect schema.",
  }),
  'allow.optional.map.keys': boolean({
    default: false,
    help: 'Whether a map with optional string keys is an Avro map, not a list of pairs. A null key is then a bad record.',
  }),
  's3.compression.type': choice(['none', 'gzip'], {
    default: 'none',
    help: 'How a JSON, CSV, text or bytes file is compressed, in any store.',
  }),
  's3.compression.level': integer({
    default: -1,
    min: -1,
    max: 9,
    help: "The level of s3.compression.type: 1 is fastest, 9 smallest, and -1 gzip's default.",
  }),
  'json.decimal.format': choice(['BASE64', 'NUMERIC'], {
    default: 'BASE64',
    help: 'How JsonFormat writes a decimal that has a schema.',
  }),
  'format.bytearray.extension': custom(
    { parse: parseExtension },
    { default: '.bin', help: "The extension of ByteArrayFormat's files." },
  ),
  'format.bytearray.separator': custom(
    { parse: (text) => text },
    {
      default: '\n',
      mayBeEmpty: true,
      verbatim: true,
      help: 'What ByteArrayFormat writes after each record.',
    },
  ),
  'csv.delimiter': custom(
    { parse: parseDelimiter },
    {
      default: ',',
      verbatim: true,
      help: 'What parts the cells of a row: a comma, a semicolon, | or the word tab.',
    },
  ),
  'csv.header': boolean({ default: true, help: 'Whether a CSV file starts with the names of its columns.' }),
  'csv.null.text': custom(
    { parse: parseNullText },
    { default: '', help: 'What stands for NULL in CSV, unquoted: \\N or NULL. Left out, nothing does.' },
  ),
  'csv.escape.formulas': boolean({
    default: false,
    help: 'For files that are opened in a spreadsheet: puts an apostrophe before text that it would run as a formula.',
  }),
};

export type FormatSettings = ValuesOf<typeof formatSettings>;

const NO_CACHE = 'What is derived from a schema is kept for as long as the schema is.';

export const formatInert = { 'schema.cache.size': NO_CACHE, 'schemas.cache.config': NO_CACHE };

export const formatRefused = {
  'format.json.schema.enable': {
    why: 'A JSON file holds values only. To keep schemas, choose AvroFormat or ParquetFormat.',
    unless: ['false'],
  },
};

/** What is wrong with the settings, given the formats that are in use: of values, and perhaps of keys and headers. */
export function* formatProblems(settings: FormatSettings, used: readonly FormatName[]): Iterable<Problem> {
  if (used.includes('avro') && settings['avro.codec'] === 'bzip2')
    yield { key: 'avro.codec', message: 'bzip2 is not supported. Use deflate, snappy or zstandard.' };
  const container = used.find((name) => name === 'avro' || name === 'parquet');
  if (container && settings['s3.compression.type'] !== 'none') {
    yield {
      key: 's3.compression.type',
      message: `does not apply to ${CLASSES[container]}. Remove it, and set ${container}.codec.`,
    };
  }
  const isLite = used.includes('parquet') && settings['parquet.writer'] === 'parquetjs-lite';
  if (isLite && (settings['parquet.codec'] === 'zstd' || settings['parquet.codec'] === 'brotli')) {
    yield {
      key: 'parquet.codec',
      message: `parquetjs-lite cannot write ${settings['parquet.codec']}. Use snappy, gzip or none.`,
    };
  }
}
