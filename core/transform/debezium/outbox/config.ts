import {
  boolean,
  choice,
  custom,
  defineConfig,
  type SettingsOf,
  splitList,
  string,
  wholeMatch,
} from '../../../sdk/index.js';
import { patternSyntax, replacementProblems } from '../rewrite.js';

const PLACES = ['header', 'envelope', 'partition'] as const;

export interface Placement {
  readonly column: string;
  readonly place: (typeof PLACES)[number];
  readonly name: string;
}

function parsePlacements(text: string): readonly Placement[] {
  return splitList(text).map((item) => {
    const [column = '', given, name = column, ...rest] = item.split(':').map((part) => part.trim());
    const place = PLACES.find((each) => each === given?.toLowerCase());
    if (place && column !== '' && name !== '' && rest.length === 0) return { column, place, name };
    throw new Error(
      `"${item}" is not column:place or column:place:name, with a place of ${PLACES.join(', ')}.`,
    );
  });
}

export const spec = defineConfig(
  {
    'table.field.event.id': string({ default: 'id', help: 'The column that becomes the header "id".' }),
    'table.field.event.key': string({
      optional: true,
      help: 'The column that becomes the key: aggregateid if unset.',
    }),
    'table.field.event.payload.id': string({
      optional: true,
      help: 'Older key: the column for the key where that of table.field.event.key is unset or null.',
    }),
    'table.field.event.payload': string({ default: 'payload', help: 'The column that becomes the value.' }),
    'table.field.event.timestamp': string({
      optional: true,
      help: "A timestamp column for the record's timestamp, which is otherwise the event's ts_ms.",
    }),
    'table.field.event.schema.version': string({
      optional: true,
      help: "An integer column for the version of the value's schema, where columns are placed in an envelope.",
    }),
    'table.fields.additional.placement': custom(
      { type: 'LIST', parse: parsePlacements },
      {
        optional: true,
        help: 'More columns to pass on, each as column:header, envelope or partition, then :name.',
      },
    ),
    'table.fields.additional.error.on.missing': boolean({
      default: true,
      help: 'Whether a row that lacks one of those columns is a bad record.',
    }),
    'table.expand.json.payload': boolean({
      default: false,
      help: 'Turn a payload of JSON text into a struct.',
    }),
    'table.json.payload.null.behavior': choice(['ignore', 'optional_bytes'], {
      default: 'ignore',
      help: 'Whether a null in that JSON is left out, or kept as optional bytes.',
    }),
    'field.name.adjustment.mode': choice(['none', 'avro', 'avro_unicode'], {
      default: 'none',
      help: 'How the names in that JSON are made fit for Avro.',
    }),
    'table.op.invalid.behavior': choice(['warn', 'error', 'fatal'], {
      default: 'warn',
      was: ['debezium.op.invalid.behavior'],
      help: 'An update to the outbox is logged and dropped, or with fatal is a bad record.',
    }),
    'route.by.field': string({ default: 'aggregatetype', help: 'The column that chooses the topic.' }),
    'route.topic.regex': custom(patternSyntax, {
      default: wholeMatch('(?<routedByValue>.*)'),
      help: "Matched against that column's text. Text that does not match is itself the topic.",
    }),
    'route.topic.replacement': string({
      default: 'outbox.event.${routedByValue}',
      help: 'The topic, with the groups of route.topic.regex.',
    }),
    'route.tombstone.on.empty.payload': boolean({
      default: false,
      help: 'Whether a null or blank payload makes a tombstone.',
    }),
  },
  {
    inert: {
      'table.field.event.type':
        'Debezium does not read it either. Name the column in table.fields.additional.placement.',
      'tracing.*': 'No OpenTelemetry spans are made.',
    },
    rules: [
      (settings) =>
        replacementProblems(
          'route.topic.replacement',
          settings['route.topic.regex'],
          settings['route.topic.replacement'],
        ),
      function* ({ 'table.fields.additional.placement': placements = [] }) {
        const names = [
          'payload',
          ...placements.filter(({ place }) => place === 'envelope').map(({ name }) => name),
        ];
        const twice = names.find((name, at) => names.indexOf(name) < at);
        if (twice === undefined) return;
        yield {
          key: 'table.fields.additional.placement',
          message: `puts "${twice}" in the envelope twice. Give one another name.`,
        };
      },
    ],
  },
);

export type Settings = SettingsOf<typeof spec>;
