import {
  boolean,
  choice,
  custom,
  integer,
  parseDatePattern,
  parseZone,
  type Problem,
  type Setting,
  splitList,
  type ValuesOf,
} from '../../../core/sdk/index.js';
import { parseCharset, UTF_8 } from '../encoding.js';
import { parseStructSchema } from './schema-json.js';

const MIB = 1024 * 1024;

export const textSettings = {
  'file.charset': custom(
    { parse: parseCharset },
    {
      default: UTF_8,
      was: ['csv.file.charset'],
      help: 'The encoding of files that have no byte-order mark.',
    },
  ),
  'max.line.bytes': integer({
    default: 8 * MIB,
    min: 1,
    max: 64 * MIB,
    help: 'The most bytes in a line or record. A longer one is a bad record, and follows errors.tolerance.',
  }),
};

export const schemaSettings = {
  'value.schema': custom(
    { parse: parseStructSchema },
    { optional: true, help: "The fields and their types, in SpoolDir's schema JSON." },
  ),
  'key.schema': custom(
    { parse: parseStructSchema },
    { optional: true, help: 'The fields of value.schema that make the key, in the same form.' },
  ),
  'parser.timestamp.date.formats': custom(
    { type: 'LIST', parse: (text) => splitList(text).map((each) => parseDatePattern(each, 'java.text')) },
    {
      optional: true,
      help: 'SimpleDateFormat patterns, tried in order before the spellings that need none.',
    },
  ),
  'parser.timestamp.timezone': custom(
    { parse: parseZone },
    { optional: true, help: 'The zone of timestamps that name none. Unset, it is UTC.' },
  ),
  'parser.decimal.mark': choice(['point', 'comma'], {
    optional: true,
    help: 'What stands before the fraction of a number. Needed where one such as 1,234 could be read both ways.',
  }),
};

export type SchemaSettings = ValuesOf<typeof schemaSettings>;

/** Upstream takes only the code. The character itself is accepted too, and 0 means none. */
function parseCharacter(text: string): string {
  if (/^\d+$/.test(text) && Number(text) <= 0xffff && Number(text) !== 10 && Number(text) !== 13) {
    return Number(text) === 0 ? '' : String.fromCharCode(Number(text));
  }
  if (text === '\\t') return '\t';
  if (text.length === 1) return text;
  throw new Error(`"${text}" is neither one character nor its code, such as 44 for a comma or 9 for a tab.`);
}

const NULL_INDICATORS = ['NEITHER', 'EMPTY_SEPARATORS', 'EMPTY_QUOTES', 'BOTH'] as const;

type CsvDeclarations = Readonly<{
  'csv.first.row.as.header': Setting<boolean>;
  'csv.skip.lines': Setting<number>;
  'csv.separator.char': Setting<string | undefined>;
  'csv.quote.char': Setting<string>;
  'csv.escape.char': Setting<string>;
  'csv.rfc.4180.parser.enabled': Setting<boolean>;
  'csv.ignore.leading.whitespace': Setting<boolean>;
  'csv.case.sensitive.field.names': Setting<boolean>;
  'csv.null.field.indicator': Setting<(typeof NULL_INDICATORS)[number]>;
}>;

export function csvSettings(defaults: { header: boolean; escape: string }): CsvDeclarations {
  const character = { parse: parseCharacter };
  return {
    'csv.first.row.as.header': boolean({
      default: defaults.header,
      help: 'Whether a row names the columns. Otherwise they are in the order of value.schema.',
    }),
    'csv.skip.lines': integer({ default: 0, min: 0, help: 'Lines to pass over at the start of each file.' }),
    'csv.separator.char': custom(character, {
      optional: true,
      help: 'The separator, or its code. Unset, each file shows whether it is a comma, semicolon, tab or bar.',
    }),
    'csv.quote.char': custom(character, { default: '"', help: 'The quote, or its code; 0 for none.' }),
    'csv.escape.char': custom(character, {
      default: defaults.escape,
      help: 'The character that makes a quote, a separator or itself plain text, or its code; 0 for none.',
    }),
    'csv.rfc.4180.parser.enabled': boolean({
      default: false,
      help: 'Whether csv.escape.char is plain text, as it is in what spreadsheets save.',
    }),
    'csv.ignore.leading.whitespace': boolean({
      default: true,
      help: 'Whether a quote still opens a field after spaces.',
    }),
    'csv.case.sensitive.field.names': boolean({
      default: false,
      help: 'Whether the header must match the letter case of value.schema.',
    }),
    'csv.null.field.indicator': choice(NULL_INDICATORS, {
      default: 'NEITHER',
      help: 'Which empty text fields are null: those with no quotes, those with quotes, both or neither.',
    }),
  };
}

export type CsvSettings = SchemaSettings & ValuesOf<CsvDeclarations>;

export function* keyRule(settings: SchemaSettings): Iterable<Problem> {
  for (const { name, schema } of settings['key.schema']?.fields ?? []) {
    const source = settings['value.schema']?.fields.find((field) => field.name === name)?.schema;
    if (source?.type !== schema.type || source.name !== schema.name) {
      yield { key: 'key.schema', message: `"${name}" must also be in value.schema, with the same type.` };
    }
  }
}

export function* csvRules(settings: CsvSettings): Iterable<Problem> {
  const separator = settings['csv.separator.char'];
  if (separator && [settings['csv.quote.char'], settings['csv.escape.char']].includes(separator)) {
    yield { key: 'csv.separator.char', message: 'must differ from csv.quote.char and csv.escape.char.' };
  }
}
