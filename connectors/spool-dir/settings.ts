import {
  boolean,
  choice,
  custom,
  defineConfig,
  duration,
  integer,
  list,
  logicalType,
  type Problem,
  splitList,
  string,
  type ValuesOf,
  wholeMatch,
} from '../../core/sdk/index.js';
import {
  csvRules,
  csvSettings,
  keyRule,
  schemaSettings,
  textSettings,
} from '../file-source/format/settings.js';

const ORDERS = [
  'NameAsc',
  'NameDesc',
  'LengthAsc',
  'LengthDesc',
  'LastModifiedAsc',
  'LastModifiedDesc',
] as const;
export type Order = (typeof ORDERS)[number];

function parseOrders(text: string): Order[] {
  const order = choice(ORDERS, { help: '' });
  return splitList(text).map((each) => order.parse(each));
}

function parseExtension(text: string): string {
  if (/^[^/\\]*\.[^/\\]+$/.test(text)) return text;
  throw new Error(`"${text}" is not an extension such as .PROCESSING.`);
}

const folderSettings = {
  topic: string({ help: 'The topic that gets the records.' }),
  'input.path': string({ help: 'The folder that files are put in.' }),
  'input.file.pattern': custom(
    { parse: (text) => wholeMatch(text) },
    { help: "A regular expression that a file's whole name must match." },
  ),
  'input.path.walk.recursively': boolean({
    default: false,
    help: 'Whether folders in input.path are read too.',
  }),
  'finished.path': string({ optional: true, help: 'The folder for files that have been read.' }),
  'error.path': string({ help: 'The folder for files that could not be read to their end.' }),
  'cleanup.policy': choice(['NONE', 'DELETE', 'MOVE', 'MOVEBYDATE'], {
    default: 'MOVE',
    help: 'What becomes of a file once its records are durable.',
  }),
  'cleanup.policy.maintain.relative.path': boolean({
    default: false,
    help: 'Whether a folder in input.path stays when its last file has gone.',
  }),
  'halt.on.error': boolean({
    default: true,
    help: 'Whether the task fails after moving a file to error.path.',
  }),
  'file.minimum.age.ms': duration({
    default: 1000,
    help: 'How long a file must be unchanged before it is read. Set it above the longest pause of its writer.',
  }),
  'files.sort.attributes': custom(
    { type: 'LIST', parse: parseOrders },
    { optional: true, help: `The order of reading, by any of ${ORDERS.join(', ')}. Unset, it is NameAsc.` },
  ),
  'processing.file.extension': custom(
    { parse: parseExtension },
    {
      default: '.PROCESSING',
      help: 'The end of the name of the empty file that shows which file is being read.',
    },
  ),
  'batch.size': integer({ default: 1000, min: 1, help: 'The most records in a batch.' }),
  'empty.poll.wait.ms': duration({ default: 500, min: 1, help: 'The wait after a look that finds no file.' }),
  'task.partitioner': choice(['ByName'], { default: 'ByName', help: 'How files are spread over tasks.' }),
  'timestamp.mode': choice(['PROCESS_TIME', 'FILE_TIME', 'FIELD'], {
    default: 'PROCESS_TIME',
    help: "Whether a record's timestamp is when it was read, when its file was written, or timestamp.field.",
  }),
  'timestamp.field': string({ optional: true, help: 'A Timestamp in value.schema that is not optional.' }),
  ...textSettings,
};

export type FolderSettings = ValuesOf<typeof folderSettings>;

const typedSettings = {
  ...folderSettings,
  ...schemaSettings,
  'schema.generation.enabled': boolean({
    default: false,
    help: "Whether, without value.schema, each of a file's fields becomes optional text.",
  }),
  'schema.generation.key.fields': list({ help: 'The fields of a generated key.' }),
  'schema.generation.key.name': string({
    default: 'com.github.jcustenborder.kafka.connect.model.Key',
    help: 'The name of a generated key schema.',
  }),
  'schema.generation.value.name': string({
    default: 'com.github.jcustenborder.kafka.connect.model.Value',
    help: 'The name of a generated value schema.',
  }),
};

export type TypedSettings = ValuesOf<typeof typedSettings>;

function* finishedRule(settings: FolderSettings): Iterable<Problem> {
  if (settings['cleanup.policy'].startsWith('MOVE') && settings['finished.path'] === undefined) {
    yield { key: 'finished.path', message: `is required with cleanup.policy=${settings['cleanup.policy']}.` };
  }
}

function* timestampRule(settings: FolderSettings & Partial<TypedSettings>): Iterable<Problem> {
  if (settings['timestamp.mode'] !== 'FIELD') return;
  const schema = settings['value.schema']?.fields.find(
    ({ name }) => name === settings['timestamp.field'],
  )?.schema;
  const type = schema && logicalType(schema);
  if (type?.kind === 'timestamp' && type.unit === 'millis' && !schema?.optional) return;
  yield {
    key: 'timestamp.field',
    message: 'must name a Timestamp in value.schema that is not optional, with timestamp.mode=FIELD.',
  };
}

function* schemaRule(settings: TypedSettings): Iterable<Problem> {
  if (settings['value.schema'] || settings['schema.generation.enabled']) return;
  yield { key: 'value.schema', message: 'is required, unless schema.generation.enabled=true.' };
}

const BY_WORKER = 'The worker numbers the tasks.';
const NO_NOTICES = 'It only applies to notifications, which are off.';
const inert = {
  'task.index': BY_WORKER,
  'task.count': BY_WORKER,
  'file.buffer.size.bytes': 'Files are read a megabyte at a time.',
  'files.notifications.*': NO_NOTICES,
};
const refused = {
  'files.notifications.enabled': { why: 'Watch finished.path, or the file.name header.', unless: ['false'] },
  'metadata.location': { why: 'Copy a header into a field with a transform.', unless: ['HEADERS'] },
};
const typedRules = [finishedRule, timestampRule, schemaRule, keyRule];

export const plainSpec = defineConfig(folderSettings, {
  inert,
  refused,
  rules: [finishedRule, timestampRule],
});

export const jsonSpec = defineConfig<typeof typedSettings>(typedSettings, {
  inert,
  refused,
  rules: typedRules,
});

const allCsvSettings = { ...typedSettings, ...csvSettings({ header: false, escape: '\\' }) };

export const csvSpec = defineConfig<typeof allCsvSettings>(allCsvSettings, {
  inert: { ...inert, 'csv.verify.reader': "It tunes Java's reader." },
  refused: {
    ...refused,
    'csv.strict.quotes': { why: 'It drops all text outside quotes. Remove it.', unless: ['false'] },
    'csv.ignore.quotations': {
      why: 'To read quotes as plain text, set csv.quote.char=0.',
      unless: ['false'],
    },
    'csv.keep.carriage.return': {
      why: 'Every kind of line end is read as one. Remove it.',
      unless: ['false'],
    },
  },
  rules: [...typedRules, csvRules],
});
