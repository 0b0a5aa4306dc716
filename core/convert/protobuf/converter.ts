import { boolean, defineConfig, defineConverter } from '../../sdk/index.js';
import { Place } from '../place.js';
import { CONVERTER_CLASSES } from '../registry/format.js';
import { REGISTRY_INERT, REGISTRY_REFUSED } from '../registry/other-keys.js';
import * as registry from '../registry/settings.js';

const NO_REFERENCES = 'Schemas made from records import only well-known types, which are never registered.';

const config = defineConfig(
  {
    ...registry.REGISTRY_SETTINGS,
    'optional.for.nullables': boolean({
      optional: true,
      help: 'Whether optional fields are marked "optional", so that a null is not read as zero. Left out, true when this converter registers the schema and uses no wrappers.',
    }),
    'wrapper.for.nullables': boolean({
      default: false,
      help: 'Whether optional fields are wrappers such as google.protobuf.StringValue.',
    }),
    'wrapper.for.raw.primitives': boolean({
      default: true,
      help: 'Whether a key or value that is a wrapper is read as what it wraps.',
    }),
    'optional.for.proto2': boolean({
      default: true,
      help: 'Whether an absent optional field of proto2 is read as null, rather than as its default.',
    }),
    'enhanced.protobuf.schema.support': boolean({
      default: false,
      help: 'Whether the names of schemas that are read include their package.',
    }),
    'int.for.enums': boolean({
      default: false,
      help: 'Whether enums are read as numbers, rather than names.',
    }),
    'generate.index.for.unions': boolean({
      default: true,
      help: 'Whether the field of a oneof is named with its index, as in choice_0.',
    }),
    'scrub.invalid.names': registry.SCRUB_NAMES,
    'ignore.default.for.nullables': registry.IGNORE_DEFAULTS,
  },
  {
    inert: {
      ...REGISTRY_INERT,
      'derive.type': 'No Java classes are made or read.',
      'reference.*': NO_REFERENCES,
    },
    refused: {
      ...REGISTRY_REFUSED,
      'skip.known.types': { why: NO_REFERENCES, unless: ['true'] },
      'generate.struct.for.nulls': { why: 'An absent message is read as null.', unless: ['false'] },
      'flatten.unions': { why: 'A oneof is read as a struct. Use the Flatten transform.', unless: ['false'] },
    },
    rules: [(settings) => registry.registryRules(settings)],
  },
);

export const protobufConverter = defineConverter({
  classes: [CONVERTER_CLASSES.PROTOBUF],
  config,
  async create(settings, role, context) {
    const { protobufFormat } = await import('./format.js');
    const { registryConverter } = await import('../registry/converter.js');
    const root = new Place(registry.nullRules(role, settings['ignore.default.for.nullables']));
    const { 'optional.for.nullables': optional, 'wrapper.for.nullables': wrappers } = settings;
    const options = {
      // A schema that is only looked up must be the one that Kafka Connect registered.
      markOptional: optional ?? (!wrappers && settings['auto.register.schemas']),
      allOptional: optional !== true && !wrappers,
      wrappers,
      unwrapRoot: settings['wrapper.for.raw.primitives'],
      proto2Nulls: settings['optional.for.proto2'],
      enhanced: settings['enhanced.protobuf.schema.support'],
      enumNumbers: settings['int.for.enums'],
      indexUnions: settings['generate.index.for.unions'],
      scrubNames: settings['scrub.invalid.names'],
    };
    return registryConverter(protobufFormat(options, root, context.log), settings, root, context);
  },
});
