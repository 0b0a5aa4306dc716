import { boolean, defineConfig, defineConverter } from '../../sdk/index.js';
import { DECIMAL_FORMAT } from '../json/converter.js';
import { Place } from '../place.js';
import { CONVERTER_CLASSES } from '../registry/format.js';
import { REGISTRY_INERT, REGISTRY_REFUSED } from '../registry/other-keys.js';
import * as registry from '../registry/settings.js';

const JAVA_ONLY = 'It concerns Java objects, not Connect data.';

const config = defineConfig(
  {
    ...registry.REGISTRY_SETTINGS,
    'decimal.format': DECIMAL_FORMAT,
    'object.additional.properties': boolean({
      default: true,
      help: 'Whether the schemas that are registered allow properties that they do not name.',
    }),
    'use.optional.for.nonrequired': boolean({
      default: false,
      help: 'Whether a property that is not in "required" is read as optional.',
    }),
    'json.fail.invalid.schema': boolean({
      default: false,
      help: 'Whether each record is validated against its schema, when written and when read.',
    }),
    'ignore.default.for.nullables': registry.IGNORE_DEFAULTS,
  },
  {
    inert: {
      ...REGISTRY_INERT,
      'json.fail.unknown.properties': JAVA_ONLY,
      'json.write.dates.iso8601': JAVA_ONLY,
      'json.schema.spec.version': JAVA_ONLY,
      'json.oneof.for.nullables': JAVA_ONLY,
      'json.schema.scan.packages': JAVA_ONLY,
      'json.key.type': JAVA_ONLY,
      'json.value.type': JAVA_ONLY,
      'type.property': JAVA_ONLY,
      'ignore.modern.dialects': 'Types are read in the same way from every draft.',
    },
    refused: {
      ...REGISTRY_REFUSED,
      'json.indent.output': { why: 'JSON is written with no spaces.', unless: ['false'] },
    },
    rules: [(settings) => registry.registryRules(settings)],
  },
);

export const jsonSchemaConverter = defineConverter({
  classes: [CONVERTER_CLASSES.JSON],
  config,
  async create(settings, role, context) {
    const { jsonSchemaFormat } = await import('./format.js');
    const { registryConverter } = await import('../registry/converter.js');
    const optionalUnlessRequired = settings['use.optional.for.nonrequired'];
    const root = new Place({
      ...registry.nullRules(role, settings['ignore.default.for.nullables']),
      numericDecimals: settings['decimal.format'] === 'NUMERIC',
      nullCure: optionalUnlessRequired
        ? undefined
        : `If the JSON Schema does not, set ${role}.converter.use.optional.for.nonrequired=true.`,
    });
    const options = {
      openObjects: settings['object.additional.properties'],
      optionalUnlessRequired,
      validate: settings['json.fail.invalid.schema'],
    };
    return registryConverter(jsonSchemaFormat(options, root, context.log), settings, root, context);
  },
});
