import {
  boolean,
  choice,
  custom,
  defineConfig,
  duration,
  integer,
  list,
  parseZone,
  Pattern,
  type Problem,
  type SettingsOf,
  string,
} from '../../../core/sdk/index.js';
import { folderProblem } from './names.js';
import { timePrinter } from './time-format.js';

const PARTITIONER_PACKAGE =
  /^(?:io\.confluent\.connect\.(?:storage|hdfs3?)\.partitioner|com\.canelmas\.kafka\.connect)\./i;

const partitioners = choice(
  [
    'DefaultPartitioner',
    'FieldPartitioner',
    'TimeBasedPartitioner',
    'DailyPartitioner',
    'HourlyPartitioner',
    'FieldAndTimeBasedPartitioner',
  ],
  {
    default: 'DefaultPartitioner',
    help: "Chooses each record's folder. Confluent's package may come first.",
  },
);

const extractors = choice(['Wallclock', 'Record', 'RecordField'], {
  default: 'Wallclock',
  help: "The time that chooses a folder and that rotate.interval.ms measures: the clock's, the record's or a field's.",
});
const EXTRACTOR_CLASS = /^io\.confluent\.[\w.]+\.TimeBasedPartitioner\$(\w+)TimestampExtractor$/;

export const TOPIC_VARIABLE = /\$\{(topic|\d+)\}/g;

function parseTopicsDir(text: string): string {
  const parts = text.split('/').filter((part) => part !== '' && part !== '.');
  if (parts.includes('..') || /[\\\0]/.test(text)) {
    throw new Error(`"${text}" must be a folder inside store.url, with no "..", backslash or NUL.`);
  }
  const variable = /\$\{[^}]*\}/.exec(text.replace(TOPIC_VARIABLE, ''));
  if (variable) throw new Error(`${variable[0]} is not supported: only \${topic} and \${1} and so on are.`);
  return parts.join('/');
}

function parseFolder(text: string): string {
  const problem = folderProblem(text);
  if (problem) throw new Error(problem);
  return text;
}

function parseTimeFormat(text: string): string {
  const pattern = text.replace(/^\/+|\/+$/g, '');
  parseFolder(timePrinter(pattern, parseZone('UTC'), 'en')(0));
  return pattern;
}

function parseTimeZone(name: string): string {
  parseZone(name);
  return name;
}

function parseDelimiter(text: string): string {
  if (/^[+_.,=@~#-]{1,4}$/.test(text)) return text;
  throw new Error(`"${text}" must be at most four of these characters: + _ . , = @ ~ # -`);
}

/** The keys that say where files go and what they are called. */
export const layoutConfig = defineConfig(
  {
    'topics.dir': custom(
      { parse: parseTopicsDir },
      {
        default: 'topics',
        help: "The folder in the store that holds the topics' folders; / for none. It may hold ${topic}.",
      },
    ),
    'topic.capture.groups.regex': custom(
      { parse: (text) => new Pattern(text) },
      {
        optional: true,
        help: "Matches each topic's whole name; its groups are ${1} and so on in topics.dir.",
      },
    ),
    'run.folder.format': custom(
      { parse: parseTimeFormat },
      {
        optional: true,
        help: "Gives each --once run a folder, named from its start as in path.format, with _SUCCESS once it is whole: 'run'=YYYY-MM-dd.",
      },
    ),
    'partitioner.class': {
      ...partitioners,
      // Upstream's full names are values too.
      choices: undefined,
      help: `${partitioners.choices?.join(', ')}. ${partitioners.help}`,
      parse: (text: string) => partitioners.parse(text.replace(PARTITIONER_PACKAGE, '')),
    },
    'partition.field.name': list({
      help: 'The fields whose values name the folders, with dots for a nested one.',
    }),
    'partition.field.format.path': boolean({
      default: true,
      help: "Whether a field's folder is called name=value, rather than by the value alone.",
    }),
    'partition.duration.ms': duration({
      default: -1,
      min: -1,
      help: 'The span of time in each folder of a time-based partitioner.',
    }),
    'path.format': custom(
      { parse: parseTimeFormat },
      { optional: true, help: "Names those folders, as a Joda pattern: 'year'=YYYY/'month'=MM/'day'=dd." },
    ),
    locale: string({
      default: 'en',
      help: 'The language of months and weekdays in path.format, such as de.',
    }),
    timezone: custom(
      { parse: parseTimeZone },
      { default: 'UTC', help: 'The time zone of folders and of rotate.schedule.interval.ms.' },
    ),
    'timestamp.extractor': {
      ...extractors,
      parse: (text: string) => extractors.parse(text.replace(EXTRACTOR_CLASS, '$1')),
    },
    'timestamp.field': string({
      default: 'timestamp',
      help: 'The field that RecordField reads, with dots for a nested one.',
    }),
    's3.schema.partition.affix.type': choice(['NONE', 'PREFIX', 'SUFFIX'], {
      default: 'NONE',
      help: "Adds a folder schema_name=NAME above (PREFIX) or below (SUFFIX) the partitioner's.",
    }),
    'tombstone.encoded.partition': custom(
      { parse: parseFolder },
      { default: 'tombstone', help: 'The folder of tombstones, under behavior.on.null.values=write.' },
    ),
    'file.delim': custom(
      { parse: parseDelimiter },
      { default: '+', help: 'Joins the parts of a file name.' },
    ),
    'filename.offset.zero.pad.width': integer({
      default: 10,
      min: 0,
      max: 40,
      help: 'The least number of digits of each offset in a file name.',
    }),
  },
  {
    refused: {
      'directory.delim': { why: 'Folders are always separated by /. Remove this key.', unless: ['/'] },
    },
    rules: [
      function* (settings): Iterable<Problem> {
        const name = settings['partitioner.class'];
        if (name.startsWith('Field') && settings['partition.field.name'].length === 0)
          yield { key: 'partition.field.name', message: `is required by ${name}.` };
      },
      function* (settings): Iterable<Problem> {
        const name = settings['partitioner.class'];
        if (!name.includes('TimeBased')) return;
        if (settings['partition.duration.ms'] <= 0)
          yield { key: 'partition.duration.ms', message: `must be above 0 for ${name}: 3600000 is an hour.` };
        if (settings['path.format'] === undefined)
          yield {
            key: 'path.format',
            message: `is required by ${name}, such as 'day'=YYYY-MM-dd/'hour'=HH.`,
          };
      },
      function* (settings): Iterable<Problem> {
        const group = /\$\{\d+\}/.exec(settings['topics.dir']);
        const pattern = settings['topic.capture.groups.regex'];
        if (group && !pattern)
          yield { key: 'topics.dir', message: `${group[0]} needs topic.capture.groups.regex.` };
        for (const [variable, name] of settings['topics.dir'].matchAll(TOPIC_VARIABLE)) {
          if (name !== 'topic' && pattern?.replacementProblem(`$${name}`))
            yield { key: 'topics.dir', message: `${variable} is not a group of topic.capture.groups.regex.` };
        }
      },
    ],
  },
);

export type LayoutSettings = SettingsOf<typeof layoutConfig>;
