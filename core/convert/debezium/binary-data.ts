import {
  BadRecordError,
  custom,
  defineConfig,
  defineConverter,
  type ConverterDefinition,
  type Schema,
} from '../../sdk/index.js';
import { describeValue } from '../describe.js';
import { SCHEMALESS_KEYS } from '../inert.js';
import { simpleName } from '../registry/names.js';
import { createNested, nestedProblems, plainKeys, secretKeys } from './nested.js';

const DELEGATE = 'delegate.converter.type';
const PREFIX = `${DELEGATE}.`;
const OPTIONAL_BYTES: Schema = { type: 'bytes', optional: true };

/** Passes bytes on as they are, as an outbox needs, and hands all else, such as heartbeats, to one of `delegates`. */
export function binaryDataConverter(delegates: readonly ConverterDefinition[]): ConverterDefinition {
  function findDelegate(name: string): ConverterDefinition {
    const found = delegates.find(({ classes: [own] }) => own === name || simpleName(own) === name);
    if (found) return found;
    throw new Error(
      `"${name}" is not one of ${delegates.map(({ classes }) => simpleName(classes[0])).join(', ')}.`,
    );
  }

  const config = defineConfig(
    {
      [DELEGATE]: custom(
        { parse: findDelegate },
        { optional: true, help: 'The converter for whatever is not bytes.' },
      ),
      'delegate.converter.type.<key>': plainKeys(PREFIX, 'A key of that converter.'),
      'delegate.converter.type.<secret>': secretKeys(PREFIX),
    },
    {
      inert: SCHEMALESS_KEYS,
      rules: [
        (settings) => {
          const keys = [
            ...settings['delegate.converter.type.<key>'],
            ...settings['delegate.converter.type.<secret>'],
          ];
          if (settings[DELEGATE]) return nestedProblems(settings[DELEGATE], PREFIX, keys);
          return keys.length > 0
            ? [{ key: DELEGATE, message: 'is required, since keys of that converter are given.' }]
            : [];
        },
      ],
    },
  );

  return defineConverter({
    classes: [
      'io.debezium.converters.BinaryDataConverter',
      'io.debezium.converters.ByteArrayConverter',
      'io.debezium.converters.ByteBufferConverter',
    ],
    roles: ['key', 'value', 'header'],
    config,
    async create(settings, role, context) {
      const keys = [
        ...settings['delegate.converter.type.<key>'],
        ...settings['delegate.converter.type.<secret>'],
      ];
      const delegate =
        settings[DELEGATE] && (await createNested(settings[DELEGATE], PREFIX, keys, role, context));
      return {
        serialize(topic, schema, value) {
          if (value instanceof Uint8Array) return value;
          if (value === null && (!delegate || schema === null || schema.type === 'bytes')) return null;
          if (delegate) return delegate.serialize(topic, schema, value);
          throw new BadRecordError(
            `The ${role} is ${describeValue(value)}, not bytes. Set ${role}.converter.${DELEGATE} to a converter for it.`,
          );
        },
        deserialize: (_topic, bytes) => ({ schema: OPTIONAL_BYTES, value: bytes }),
        reuseMemory: () => delegate?.reuseMemory?.(),
      };
    },
  });
}
