import {
  boolean,
  choice,
  custom,
  duration,
  family,
  integer,
  list,
  type Problem,
  secret,
  string,
  type ValuesOf,
} from '../../core/sdk/index.js';
import { hashRule, lengthRule } from './masks.js';
import {
  type NamePattern,
  type Operation,
  parseKeyColumns,
  parsePrefix,
  parseSkipped,
  patterns,
} from './setting-syntax.js';
import { SNAPSHOT_MODES } from './snapshot-mode.js';

const ADJUSTMENTS = ['none', 'avro', 'avro_unicode'] as const;
const prefix = {
  was: ['database.server.name'],
  help: 'Starts the name of each topic, and names the stored position.',
};
const keyColumns = {
  default: [],
  help: 'Keys other than the primary key, as table:column,column;table:column.',
};
const skipped = {
  optional: true,
  help: 'Operations that make no event: any of c, u, d and t, or none. Left out, t.',
} as const;
const whenBased = (help: string) =>
  boolean({ default: false, help: `Under snapshot.mode=configuration_based: ${help}` });

/** The keys that the Postgres and MySQL connectors share. Each adds its own, and `time.precision.mode` with its default. */
export const captureSettings = {
  'topic.prefix': custom({ parse: parsePrefix }, prefix),
  'topic.delimiter': custom(
    { parse: parsePrefix },
    { default: '.', help: "Joins the parts of a topic's name." },
  ),
  'database.hostname': string({ help: "The server's address." }),
  'database.user': string({ help: 'The login.' }),
  'database.password': secret({ optional: true, help: 'Its password.' }),

  'table.include.list': patterns('Capture only tables whose full name matches one of these patterns.', [
    'table.whitelist',
  ]),
  'table.exclude.list': patterns('Capture no table whose full name matches one of these.', [
    'table.blacklist',
  ]),
  'table.ignore.builtin': boolean({ default: true, help: "Leave the server's own tables out." }),
  'column.include.list': patterns('Values hold only columns whose full name matches one of these.', [
    'column.whitelist',
  ]),
  'column.exclude.list': patterns('Values hold no column whose full name matches one of these.', [
    'column.blacklist',
  ]),
  'message.key.columns': custom<readonly NamePattern[], typeof keyColumns>(
    { parse: parseKeyColumns },
    keyColumns,
  ),

  'column.truncate.to.<n>.chars': family(/^column\.truncate\.to\.(\d+)\.chars$/, lengthRule, {
    help: 'Columns whose text or bytes are cut to that length.',
  }),
  'column.mask.with.<n>.chars': family(/^column\.mask\.with\.(\d+)\.chars$/, lengthRule, {
    help: 'Text columns that are replaced by that many asterisks.',
  }),
  'column.mask.hash.[v2.]<algorithm>.with.salt.<salt>': family(
    /^column\.mask\.hash\.(v2\.|)([^.]+)\.with\.salt\.(.+)$/,
    hashRule,
    {
      help: 'Text columns that are replaced by a salted hash.',
    },
  ),
  'column.propagate.source.type': patterns(
    "Columns whose schema carries the database's type, length and scale.",
  ),
  'datatype.propagate.source.type': patterns('The same, for columns whose namespace.table.TYPE matches.'),

  'decimal.handling.mode': choice(['precise', 'double', 'string'], {
    default: 'precise',
    help: 'How decimals are carried.',
  }),
  'binary.handling.mode': choice(['bytes', 'base64', 'base64-url-safe', 'hex'], {
    default: 'bytes',
    help: 'How binary columns are carried.',
  }),
  'schema.name.adjustment.mode': choice(ADJUSTMENTS, {
    default: 'none',
    help: "Whether schemas' names are made valid for Avro.",
  }),
  'field.name.adjustment.mode': choice(ADJUSTMENTS, {
    optional: true,
    help: "Whether fields' names are made valid for Avro. Left out, none.",
  }),
  'sanitize.field.names': boolean({
    default: false,
    help: 'The older way to say field.name.adjustment.mode=avro.',
  }),
  'include.schema.comments': boolean({ default: false, help: "Put each column's comment in its schema." }),

  'tombstones.on.delete': boolean({
    default: true,
    help: 'Follow each delete with a tombstone, so that compaction can drop the key.',
  }),
  'skipped.operations': custom<readonly Operation[], typeof skipped>(
    { type: 'LIST', parse: parseSkipped },
    skipped,
  ),
  'truncate.handling.mode': choice(['skip', 'include'], {
    optional: true,
    help: 'The older way to leave t in or out of skipped.operations.',
  }),
  'skip.messages.without.change': boolean({
    default: false,
    help: 'Make no event for an update that changes no captured column.',
  }),
  'extended.headers.enabled': boolean({
    default: true,
    help: "Give each event Debezium's __debezium.context headers.",
  }),
  'provide.transaction.metadata': boolean({
    default: false,
    help: "Write each transaction's BEGIN and END, and number its events.",
  }),
  'topic.transaction': string({ default: 'transaction', help: 'The topic for those, after the prefix.' }),
  'transaction.topic': string({
    optional: true,
    help: 'The older way: its whole name, in which ${database.server.name} is the prefix.',
  }),
  'heartbeat.interval.ms': duration({
    default: 0,
    help: 'How often to write a heartbeat event. 0 writes none; the position advances all the same.',
  }),
  'topic.heartbeat.prefix': custom(
    { parse: parsePrefix },
    {
      default: '__debezium-heartbeat',
      was: ['heartbeat.topics.prefix'],
      help: "Goes before the prefix in the heartbeat topic's name.",
    },
  ),
  'heartbeat.action.query': string({
    optional: true,
    help: 'A statement to run on the database at each heartbeat.',
  }),
  'max.batch.size': integer({
    default: 2048,
    min: 1,
    help: 'The most events in a batch. Batches are bounded in bytes too.',
  }),

  'snapshot.mode': choice(SNAPSHOT_MODES, { default: 'initial', help: 'When the tables are read whole.' }),
  'snapshot.mode.configuration.based.snapshot.data': whenBased('read the tables on the first start.'),
  'snapshot.mode.configuration.based.start.stream': whenBased('stream changes.'),
  'snapshot.mode.configuration.based.snapshot.on.data.error': whenBased(
    'read the tables again when the position is lost.',
  ),
  'snapshot.include.collection.list': patterns(
    'Of the captured tables, the first snapshot reads only these.',
  ),
  'snapshot.select.statement.overrides': list({
    help: 'Tables that the first snapshot reads with a statement of their own.',
  }),
  'snapshot.select.statement.overrides.<table>': family(
    /^snapshot\.select\.statement\.overrides\.(.+)$/,
    (statement, table = '') => ({ table, statement }),
    { help: 'That statement.' },
  ),
  'snapshot.delay.ms': duration({ default: 0, help: 'A wait before the first snapshot.' }),
  'snapshot.lock.timeout.ms': duration({
    default: 10_000,
    min: -1,
    help: 'How long a snapshot waits for a lock before it is tried again.',
  }),
  'incremental.snapshot.chunk.size': integer({
    default: 1024,
    min: 1,
    help: 'Rows read at a time by a snapshot that runs beside the stream.',
  }),
  'signal.data.collection': string({
    optional: true,
    help: 'The full name of a table (id, type, data) whose new rows are commands.',
  }),
  'signal.enabled.channels': list({
    default: ['source'],
    help: 'Without source in this list, the signal table is not obeyed. No other channel is read.',
  }),
};

export type CaptureSettings = ValuesOf<typeof captureSettings>;

/** A rule: an include list and its exclude list are not both given. */
export function eitherList<K extends string>(kind: K) {
  return function* (
    settings: Readonly<Record<`${K}.${'include' | 'exclude'}.list`, readonly unknown[]>>,
  ): Iterable<Problem> {
    if (settings[`${kind}.include.list`].length > 0 && settings[`${kind}.exclude.list`].length > 0)
      yield { key: `${kind}.exclude.list`, message: `cannot be given with ${kind}.include.list. Keep one.` };
  };
}

export const captureRules = [
  eitherList('table'),
  eitherList('column'),
  function* (settings: CaptureSettings): Iterable<Problem> {
    for (const table of settings['snapshot.select.statement.overrides']) {
      if (settings['snapshot.select.statement.overrides.<table>'].some((each) => each.table === table))
        continue;
      yield {
        key: `snapshot.select.statement.overrides.${table}`,
        message: 'is required: the table is listed in snapshot.select.statement.overrides.',
      };
    }
  },
];

export function skippedOperations(settings: CaptureSettings): ReadonlySet<Operation> {
  const operations = new Set<Operation>(settings['skipped.operations'] ?? ['t']);
  if (settings['truncate.handling.mode'] === 'include') operations.delete('t');
  if (settings['truncate.handling.mode'] === 'skip') operations.add('t');
  return operations;
}
