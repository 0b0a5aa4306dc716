import {
  choice,
  custom,
  defineConfig,
  duration,
  integer,
  Pattern,
  type Problem,
  type SettingsOf,
  string,
} from '../../core/sdk/index.js';
import { csvRules, csvSettings, keyRule, schemaSettings, textSettings } from './format/settings.js';

const csv = csvSettings({ header: true, escape: '' });
const PARSER_KEYS = [
  'parser.timestamp.date.formats',
  'parser.timestamp.timezone',
  'parser.decimal.mark',
] as const;

export const spec = defineConfig(
  {
    file: string({
      help: 'The file, folder or glob to follow. Standard input cannot be read, because no position in it survives a restart.',
    }),
    topic: string({ help: 'The topic that gets the records.' }),
    'batch.size': integer({ default: 2000, min: 1, help: 'The most records in a batch.' }),
    format: choice(['lines', 'json', 'csv'], {
      default: 'lines',
      help: 'Whether a line is a string, a JSON value or a row of CSV.',
    }),
    'multiline.start.pattern': custom(
      { parse: (text) => new Pattern(text) },
      {
        optional: true,
        help: 'A line in which this regular expression is found starts a record; any other continues one.',
      },
    ),
    'multiline.timeout.ms': duration({
      default: 2000,
      help: 'How long a file must be unchanged before its last multi-line record counts as whole.',
    }),
    'file.complete.after.ms': duration({
      optional: true,
      help: 'How long a file must be unchanged before a last line with no newline counts as whole. Unset, it waits.',
    }),
    'file.scan.interval.ms': duration({
      default: 500,
      min: 1,
      help: 'The wait between looks at the files of a folder or glob.',
    }),
    ...textSettings,
    ...schemaSettings,
    ...csv,
  },
  {
    rules: [
      keyRule,
      csvRules,
      function* (settings): Iterable<Problem> {
        if (settings.format === 'lines' && settings['value.schema'])
          yield { key: 'value.schema', message: 'needs format=csv or format=json.' };
        if (settings.format !== 'lines' && settings['multiline.start.pattern'])
          yield { key: 'multiline.start.pattern', message: 'needs format=lines.' };
        const values = new Map<string, unknown>(Object.entries(settings));
        for (const [key, { absent }] of settings.format === 'csv' ? [] : Object.entries(csv)) {
          if (values.get(key) !== absent?.value) yield { key, message: 'needs format=csv.' };
        }
        for (const key of settings['value.schema'] ? [] : PARSER_KEYS) {
          if (settings[key] !== undefined)
            yield { key, message: 'needs value.schema, which gives the types.' };
        }
      },
    ],
  },
);

export type Settings = SettingsOf<typeof spec>;
