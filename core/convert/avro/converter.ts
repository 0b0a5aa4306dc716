import { boolean, defineConfig, defineConverter } from '../../sdk/index.js';
import { Place } from '../place.js';
import { CONVERTER_CLASSES } from '../registry/format.js';
import { REGISTRY_INERT, REGISTRY_REFUSED } from '../registry/other-keys.js';
import * as registry from '../registry/settings.js';

const JAVA_ONLY = 'It chooses the Java classes of values.';

const config = defineConfig(
  {
    ...registry.REGISTRY_SETTINGS,
    'enhanced.avro.schema.support': boolean({
      default: false,
      help: "Whether enums are written as enums, and a union's members keep their namespaces.",
    }),
    'connect.meta.data': boolean({
      default: true,
      help: 'Whether Avro schemas carry the names, versions, parameters and defaults of Connect schemas.',
    }),
    'scrub.invalid.names': registry.SCRUB_NAMES,
    'ignore.default.for.nullables': registry.IGNORE_DEFAULTS,
    'allow.optional.map.keys': boolean({
      default: false,
      help: 'Whether a map with optional string keys is an Avro map. A null key is then a bad record.',
    }),
    'flatten.singleton.union': boolean({
      default: true,
      was: ['flatten.singleton.unions'],
      help: 'Whether a union of one type is read as that type.',
    }),
  },
  {
    inert: {
      ...REGISTRY_INERT,
      'avro.use.logical.type.converters': JAVA_ONLY,
      'avro.reflection.allow.null': JAVA_ONLY,
      'avro.remove.java.properties': JAVA_ONLY,
    },
    refused: {
      ...REGISTRY_REFUSED,
      'discard.type.doc.default': { why: "A type's doc and default are always kept.", unless: ['false'] },
    },
    rules: [(settings) => registry.registryRules(settings)],
  },
);

export const avroConverter = defineConverter({
  classes: [CONVERTER_CLASSES.AVRO],
  config,
  async create(settings, role, context) {
    const { avroFormat } = await import('./format.js');
    const { registryConverter } = await import('../registry/converter.js');
    const root = new Place(registry.nullRules(role, settings['ignore.default.for.nullables']));
    const options = {
      enhanced: settings['enhanced.avro.schema.support'],
      metaData: settings['connect.meta.data'],
      scrubNames: settings['scrub.invalid.names'],
      optionalMapKeys: settings['allow.optional.map.keys'],
      flattenSingletons: settings['flatten.singleton.union'],
    };
    return registryConverter(avroFormat(options, root, context.log), settings, root, context);
  },
});
