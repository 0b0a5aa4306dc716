import {
  adjustName,
  boolean,
  choice,
  custom,
  defineConfig,
  defineConverter,
  splitList,
  string,
} from '../../sdk/index.js';
import { avroConverter } from '../avro/converter.js';
import { ROLE_KEY } from '../inert.js';
import { jsonConverter } from '../json/converter.js';
import { Place } from '../place.js';
import { baseOf, parseUrls } from '../registry/urls.js';
import { cloudEventsCodec } from './cloud-events-codec.js';
import { createNested, nestedProblems, plainKeys, secretKeys, type NestedKeys } from './nested.js';

const FROM_HEADERS = { why: "Converters do not see a record's headers.", unless: ['false'] };
const GENERATED = 'value,id:generate,type:generate';

/** `traceparent` and `dataSchemaName` come from headers only under keys of their own, which are refused. */
function parseMetadataSource(text: string): string {
  const parts = splitList(text.toLowerCase()).filter(
    (part) => !/^(traceparent|dataschemaname):(header|generate)$/.test(part),
  );
  if (parts.sort().join() === splitList(GENERATED).sort().join()) return text;
  throw new Error(`must be ${GENERATED}. ${FROM_HEADERS.why}`);
}

const config = defineConfig(
  {
    'serializer.type': choice(['json', 'avro'], { default: 'json', help: 'The format of the event.' }),
    'data.serializer.type': choice(['json', 'avro'], {
      default: 'json',
      help: "The format of the event's data.",
    }),
    'extension.attributes.enable': boolean({
      default: true,
      help: "Whether the change's operation, source and transaction are attributes of the event.",
    }),
    'schema.cloudevents.name': string({ optional: true, help: "The name of the event's Avro schema." }),
    'schema.name.adjustment.mode': choice(['avro', 'avro_unicode', 'none'], {
      default: 'avro',
      help: 'What stands in that name for a character that Avro does not allow: _, its code, or itself.',
    }),
    'metadata.source': custom(
      { parse: parseMetadataSource },
      { default: GENERATED, help: 'Where attributes come from.' },
    ),
    'json.<key>': plainKeys('json.', 'A key of JsonConverter, such as json.schemas.enable.'),
    'avro.<key>': plainKeys('avro.', 'A key of AvroConverter, such as avro.schema.registry.url.'),
    'avro.<secret>': secretKeys('avro.'),
  },
  {
    inert: { ...ROLE_KEY, 'schemas.enable': 'Set json.schemas.enable instead.' },
    refused: {
      'opentelemetry.tracing.attributes.enable': FROM_HEADERS,
      'schema.data.name.source.header.enable': FROM_HEADERS,
    },
    rules: [
      (settings) => nestedProblems(jsonConverter, 'json.', settings['json.<key>']),
      (settings) =>
        nestedProblems(avroConverter, 'avro.', [...settings['avro.<key>'], ...settings['avro.<secret>']]),
      (settings) =>
        settings['avro.<key>']
          .filter(([key]) => key === 'apicurio.registry.url')
          .map(([key]) => ({
            key: `avro.${key}`,
            message: "is not supported. Give Apicurio's /apis/ccompat/v7 in avro.schema.registry.url.",
          })),
      (settings) =>
        settings['serializer.type'] === 'avro' && settings['data.serializer.type'] === 'json'
          ? [{ key: 'data.serializer.type', message: 'must be avro when serializer.type is.' }]
          : [],
    ],
  },
);

export const cloudEventsConverter = defineConverter({
  classes: ['io.debezium.converters.CloudEventsConverter'],
  config,
  async create(settings, role, context) {
    const eventIsAvro = settings['serializer.type'] === 'avro';
    const dataIsAvro = settings['data.serializer.type'] === 'avro';
    const json = settings['json.<key>'];
    const plainJson: NestedKeys = [...json, ['schemas.enable', 'false']];
    const avro = [...settings['avro.<key>'], ...settings['avro.<secret>']];
    const data = await (dataIsAvro
      ? createNested(avroConverter, 'avro.', avro, role, context)
      : createNested(jsonConverter, 'json.', json, role, context));
    const urls = parseUrls(new Map(avro).get('schema.registry.url') ?? '');
    const parts = {
      eventIsAvro,
      dataIsAvro,
      data,
      event: eventIsAvro ? data : await createNested(jsonConverter, 'json.', plainJson, role, context),
      extensions: settings['extension.attributes.enable'],
      schemaUrl: `${urls.length > 0 ? urls.map(baseOf).join() : '/registry'}/schemas/ids/`,
      schemaName: (server: string, database: string) =>
        adjustName(
          settings['schema.cloudevents.name'] ?? `${server}.${database}.CloudEvents.Envelope`,
          settings['schema.name.adjustment.mode'],
          'schema',
        ),
    };
    return cloudEventsCodec(parts, new Place({ role, replaceNull: false }), context.log);
  },
});
